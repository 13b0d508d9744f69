"""Tables with a row for each user. They are kept with the dataset, so that users can be grouped."""

from kgx.io import joining
from kgx.io.layouts.reader import Reader

# MovieLens's files have no header.
_PUBLISHED = {
    "u.user": ("age", "gender", "occupation", "zip"),
    "users.dat": ("gender", "age", "occupation", "zip"),
}


def read(reader: Reader) -> None:
    for source in reader.sources("users"):
        table = reader.table("users", source, strict=False)
        if "user" not in table:
            table.account.pass_over("no column names a user")
            continue
        names = {header: header.partition(":")[0] or header for header in table.other_columns}
        published = _PUBLISHED.get(source.path.name.lower().removesuffix(".gz"), ())
        if not table.has_header and len(published) == len(names):
            names = dict(zip(names, published, strict=True))
        frame = table.frame[table["user"] != ""].drop_duplicates().set_index(table.columns["user"])
        users = joining.distinct(reader.raw.interactions["user"])
        if not frame.index.is_unique:
            table.account.pass_over(
                f"it has several rows for user {frame.index[frame.index.duplicated()][0]!r}"
            )
        elif users.isdisjoint(joining.spellings(frame.index.tolist())):
            table.account.pass_over(
                f"none of its users, such as {joining.examples(frame.index)}, has an interaction"
            )
        else:
            for header, name in names.items():
                table.account.use(header, "kept" if table.has_header else name)
            frame = frame.rename(columns=names)
            reader.raw.users = frame.loc[:, ~frame.columns.duplicated()]
