"""Opening a dataset's tables, with an account of what becomes of each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from kgx import progress
from kgx.core.accounts import Account
from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.folders import READING, Folder
from kgx.io.layouts import amazon, feedback
from kgx.io.manifest import Manifest
from kgx.io.raw import Raw
from kgx.io.recognition import TITLES, Source
from kgx.io.settings import DataSettings
from kgx.io.tables import columns, limits, typed_files
from kgx.io.tables.columns import PARTS, Columns
from kgx.io.tables.reading import Table, read_table

# GroupLens's older releases, HetRec and Book-Crossing were published in Latin-1, under these names.
# A name alone can't say which encoding to use: MovieLens 10M's movies.dat is UTF-8, and 1M's is not.
_LATIN_1 = re.compile(r"u\.item|(movies|tags|bookmarks|movie_[a-z]+)\.dat|bx.(book.ratings|books|users)\.csv")
_NUMBERED = ("kgcn", "kgglm", "hetrec")  # layouts whose tables join by numbers


@dataclass(frozen=True)
class DataTable(Table):
    account: Account = field(default_factory=lambda: Account(""))


def open_table(
    source: Source,
    role: str,
    stated: Manifest,
    encoding: str,
    chosen: Mapping[str, str],
    wanted: Columns | None = None,
    literal_quotes: bool = False,
    limit: int | None = None,
) -> Table:
    """A table read for this role. The import form's preview uses this too, so both guess alike."""
    wanted = wanted or _columns(stated)[role]
    sheet = source.sheet or next(iter(_sheets(source, wanted)), None)
    quotes = "text" if literal_quotes else "csv" if stated.verbatim else "backslash"
    options = {"limit": limit, "sheet": sheet, "quotes": quotes, "nested": not stated.verbatim}
    try:
        table = read_table(source.path, wanted, encoding, chosen, **options)
    except limits.EncodingError:
        if encoding != "utf-8" or not _LATIN_1.fullmatch(limits.unpacked_name(source.path.name)):
            raise
        table = read_table(source.path, wanted, "latin-1", chosen, **options)
    table = replace(table, name=source.name)
    table = table.unguarded() if stated.guarded else table
    if role in PARTS and not stated.verbatim:
        table = table if chosen.keys() & {"user", "item"} else amazon.in_order(table)
        table = table if "rating" in chosen else feedback.with_rating_column(table)
    return table


def _columns(stated: Manifest) -> Mapping[str, Columns]:
    return columns.VERBATIM if stated.verbatim else columns.BY_ROLE


def _sheets(source: Source, wanted: Columns) -> list[str]:
    """The sheets of a workbook that was given whole, best first."""
    is_workbook = not source.sheet and limits.ending(source.path) == ".xlsx"
    return list(typed_files.sheets(source.path, wanted)) if is_workbook else []


def _with_whole_numbers(table: Table) -> Table:
    """The table, with `12` for `12.0` in the columns that were saved as floats."""
    columns = (table.frame[header] for header in table.columns.values())
    whole = {
        str(cells.name): cells.str.removesuffix(".0")
        for cells in columns
        if cells.head(5).str.endswith(".0").any() and cells.str.fullmatch(r"([0-9]+\.0)?").all()
    }
    return replace(table, frame=table.frame.assign(**whole)) if whole else table


class Reader:
    """One reading of a folder. A layout takes its tables from here, and puts what it finds in `raw`."""

    def __init__(self, folder: Folder, settings: DataSettings) -> None:
        self.folder, self.settings, self.raw = folder, settings, Raw()
        self.verbatim, self.title = folder.manifest.verbatim, TITLES[folder.layout]
        self.fact_columns: set[str] = set()  # the headers that the user could have chosen as facts
        self._accounts: dict[tuple[str, Source], Account] = {}
        self._other_sheets: dict[str, Account] = {}
        self._sizes = {entry: entry[1].path.stat().st_size for entry in folder.sources}

    def sources(self, role: str) -> list[Source]:
        return list(self.folder.tables.get(role, ()))

    def account(self, role: str, source: Source) -> Account:
        """The account of a table that is about to be read."""
        progress.report(READING, self._share_begun())
        return self._accounts.setdefault((role, source), Account(source.name, role))

    def _share_begun(self) -> float:
        """The share of all the files' bytes that is in the tables begun so far."""
        return sum(self._sizes.get(entry, 0) for entry in self._accounts) / (sum(self._sizes.values()) or 1)

    def tables(
        self, role: str, wanted: Columns | None = None, literal_quotes: bool = False
    ) -> list[DataTable]:
        return [self.table(role, source, wanted, literal_quotes) for source in self.sources(role)]

    def table(
        self,
        role: str,
        source: Source,
        wanted: Columns | None = None,
        literal_quotes: bool = False,
        strict: bool = True,
    ) -> DataTable:
        """A table with its account, which lists the wanted columns as used and the others as not read."""
        before = self._share_begun()
        account, chosen = self.account(role, source), self.folder.chosen(role, source)
        encoding, wanted = self.settings.encoding, wanted or _columns(self.folder.manifest)[role]
        # Cutting a table into cells is about half of the work on it.
        with progress.part(before, before + (self._share_begun() - before) / 2):
            table = open_table(source, role, self.folder.manifest, encoding, chosen, wanted, literal_quotes)
        if strict:
            table.require(wanted)
        if self.folder.layout in _NUMBERED:
            table = _with_whole_numbers(table)
        for header in table.headless:
            account.skip(header, "no header")
        for header in table.other_columns:
            account.skip(header, "not needed" if table.has_header else "no header")
        for column, header in table.columns.items():
            account.use(header, column)
        for name in (f"{source.name}/{sheet}" for sheet in _sheets(source, wanted)[1:]):
            self._other_sheets[name] = Account(name, remark="another sheet of its workbook was read")
        return DataTable(**vars(table), account=account)

    def text(self, role: str, source: Source) -> str:
        self.account(role, source)
        return limits.read_text(source.path, self.settings.encoding)

    def accounts(self) -> list[Account]:
        unused = f"the {self.title} layout has no use for it"
        read = [
            self._accounts.get(entry) or Account(entry[1].name, remark=unused)
            for entry in self.folder.sources
        ]
        if self.verbatim:
            self.title += " (verbatim)"
        return [*read, *self._other_sheets.values()]

    @cached_property
    def used_items(self) -> set[str]:
        """The ids of the items in the interactions, once those are read."""
        return joining.distinct(self.raw.interactions["item"]) - {""}

    @cached_property
    def used_spellings(self) -> set[str]:
        return joining.spellings(self.used_items)

    def check_ids(self, table: Table, column: str) -> None:
        """Refuse ids that a spreadsheet turned into 9.78014E+12."""
        ids = table[column]
        if not self.verbatim and ids.str.contains("E+", regex=False).any():
            for line, id_ in ids[ids.str.fullmatch(joining.ROUNDED)].head(1).items():
                raise KgxError(f"{table.name}, line {line}, has the id {id_!r}. {joining.ROUNDING}")
