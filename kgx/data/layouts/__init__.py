"""One reader per layout. Each turns a folder's files into a `Raw`."""

from pkgutil import resolve_name

from kgx import progress
from kgx.arrays import Record
from kgx.data.assembly import assemble
from kgx.data.folders import Folder
from kgx.data.raw import Raw
from kgx.data.settings import DataSettings


def parse_folder(folder: Folder, settings: DataSettings) -> Record:
    task = "Reading the dataset"
    progress.report(task, 0)
    raw: Raw = resolve_name(f"{__name__}.{folder.layout}:read")(folder, settings)
    raw.kind = folder.manifest.kind or raw.kind
    progress.report(task, 0.6)
    record = assemble(raw, settings.threshold)
    progress.report(task, 1)
    return record
