"""One reader per layout. Each has a `read` that fills a `Reader`'s `Raw` from a folder's files."""

from dataclasses import asdict
from pkgutil import resolve_name

from kgx import progress
from kgx.errors import KgxError, from_setting
from kgx.io import joining
from kgx.io.assembly import assemble
from kgx.io.folders import READING, Folder
from kgx.io.layouts.reader import Reader
from kgx.io.settings import DataSettings
from kgx.storage.cache import Record

# MovieLens's user tables have no header.
_MOVIELENS_USERS = {
    "u.user": ("age", "gender", "occupation", "zip"),
    "users.dat": ("gender", "age", "occupation", "zip"),
}


def parse_folder(folder: Folder, settings: DataSettings) -> Record:
    reader = Reader(folder, settings)
    with from_setting("encoding", "data.encoding"), progress.part(0, 0.7, READING):
        resolve_name(f"{__name__}.{folder.layout}:read")(reader)
        _add_users(reader)
    accounts = reader.accounts()
    if unknown := folder.manifest.facts.keys() - reader.fact_columns:
        known = ", ".join(sorted(reader.fact_columns)) or "none"
        raise KgxError(f"{min(unknown)!r} is not a column that could hold facts. Those are: {known}.")
    reader.raw.kind = folder.manifest.kind or reader.raw.kind
    with progress.part(0.7, 1):
        record = assemble(reader.raw, settings.threshold, reader.verbatim)
    return record | {"layout": reader.title, "accounts": list(map(asdict, accounts))}


def _add_users(reader: Reader) -> None:
    """Keep the table with a row for each user, so that users can be grouped. Every layout may have one."""
    for source in reader.sources("users"):
        table = reader.table("users", source, strict=False)
        if "user" not in table:
            table.account.skip_table("no column names a user")
            continue
        names = {header: header.partition(":")[0] or header for header in table.other_columns}
        published = _MOVIELENS_USERS.get(source.path.name.lower().removesuffix(".gz"), ())
        if not table.has_header and len(published) == len(names):
            names = dict(zip(names, published, strict=True))
        frame = table.frame[table["user"] != ""].drop_duplicates().set_index(table.columns["user"])
        users = joining.distinct(reader.raw.interactions["user"])
        if not frame.index.is_unique:
            table.account.skip_table(
                f"it has several rows for user {frame.index[frame.index.duplicated()][0]!r}"
            )
        elif users.isdisjoint(joining.spellings(frame.index.tolist())):
            table.account.skip_table(
                f"none of its users, such as {joining.examples(frame.index)}, has an interaction"
            )
        else:
            for header, name in names.items():
                table.account.use(header, "kept" if table.has_header else name)
            frame = frame.rename(columns=names)
            reader.raw.users = frame.loc[:, ~frame.columns.duplicated()]
