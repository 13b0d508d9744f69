"""One reader per layout. Each has a `read` that fills a `Reader`'s `Raw` from a folder's files."""

from dataclasses import asdict
from pkgutil import resolve_name

from kgx import progress
from kgx.errors import KgxError, from_setting
from kgx.io.assembly import assemble
from kgx.io.folders import Folder
from kgx.io.layouts import native
from kgx.io.layouts.reader import Reader
from kgx.io.settings import DataSettings
from kgx.storage.cache import Record


def parse_folder(folder: Folder, settings: DataSettings) -> Record:
    task = "Reading the dataset"
    progress.report(task, 0)
    reader = Reader(folder, settings)
    with from_setting("encoding", "data.encoding"):
        resolve_name(f"{__name__}.{folder.layout}:read")(reader)
        native.add_users(reader)
    accounts = reader.accounts()
    if unknown := folder.manifest.facts.keys() - reader.fact_columns:
        known = ", ".join(sorted(reader.fact_columns)) or "none"
        raise KgxError(f"{min(unknown)!r} is not a column that could hold facts. Those are: {known}.")
    reader.raw.kind = folder.manifest.kind or reader.raw.kind
    progress.report(task, 0.6)
    record = assemble(reader.raw, settings.threshold, reader.verbatim)
    progress.report(task, 1)
    return record | {"layout": reader.title, "accounts": list(map(asdict, accounts))}
