"""Finding the files of answers in what a researcher hands over: files, folders and zips."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from kgx import progress
from kgx.errors import KgxError
from kgx.io.importing import safe_name
from kgx.io.tables import limits
from kgx.io.tables.limits import ending
from kgx.study.model import MAX_PARTICIPANTS

ENDINGS = (".json", ".csv", ".tsv", ".xlsx")
_MOST_FILES = 2 * MAX_PARTICIPANTS  # in one zip; some people answer twice


class Gathered(NamedTuple):
    files: dict[str, Path]  # by a name that tells each from the others
    others: list[str]  # what else the folders and zips hold


def answer_files(sources: Iterable[str | Path]) -> list[Path]:
    """These files, and the files of answers and zips anywhere in these folders."""
    return [path for source in map(Path, sources) for _, path, is_read in _listed(source) if is_read]


def _listed(source: Path) -> list[tuple[str, Path, bool]]:
    """Each file's name, its path and whether it is to be read."""
    if not source.is_dir():
        return [(source.name, source, True)]
    found = [
        (file.relative_to(source).as_posix(), file, ending(file) in ENDINGS or _is_zip(file))
        for file in sorted(source.rglob("[!.~]*"))
        if file.is_file()
    ]
    if not any(is_read for _, _, is_read in found):
        raise _no_answers(source)
    return found


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _no_answers(source: object) -> KgxError:
    return KgxError(f"{source} holds no files of answers, which end with {', '.join(ENDINGS)}.")


def _unpacked(file: Path, scratch: Path) -> list[tuple[str, Path, bool]]:
    """Like `_listed`, for a zip. Each file gets a folder of its own, since names may repeat."""
    with limits.reading(file), zipfile.ZipFile(file) as archive:
        members = limits.members(archive, file, _MOST_FILES)
        found = []
        for done, member in enumerate(members):
            progress.report("Unpacking answers", done / len(members))
            path = scratch / str(done) / safe_name(member.filename)
            if is_read := path.suffix.lower() in ENDINGS or (len(members) == 1 and path.suffix == ".txt"):
                path.parent.mkdir(parents=True)
                with archive.open(member) as packed, path.open("wb") as target:
                    shutil.copyfileobj(packed, target)
            found.append((member.filename, path, is_read))
    if not any(is_read for _, _, is_read in found):
        raise _no_answers(file.name)
    return found


@contextmanager
def gathered(sources: Iterable[str | Path]) -> Iterator[Gathered]:
    """The files in these sources, with zips unpacked for as long as they are read."""
    listed = {entry[1]: entry for source in map(Path, sources) for entry in _listed(source)}
    with TemporaryDirectory() as scratch:
        found, seen = Gathered({}, []), Counter[str]()
        for number, (file, entry) in enumerate(listed.items()):
            for name, path, is_read in (
                _unpacked(file, Path(scratch, str(number))) if _is_zip(file) else [entry]
            ):
                seen[name] += 1
                label = name if seen[name] == 1 else f"{name} (file {seen[name]} of that name)"
                if is_read:
                    found.files[label] = path
                else:
                    found.others.append(label)
        yield found
