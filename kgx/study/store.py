"""Studies on disk: a folder that the researcher names, or a name in the store. None is ever overwritten."""

import io
import shutil
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from kgx import paths
from kgx.data import limits
from kgx.data.store import check_name
from kgx.errors import KgxError
from kgx.files import check_free, trying_to, write_file
from kgx.study import handouts, key
from kgx.study.forms import forms, survey
from kgx.study.model import Study

Files = Iterable[tuple[str, bytes]]


def participants_files(study: Study) -> Iterator[tuple[str, bytes]]:
    for name, content in handouts.files(survey(study), forms(study)):
        yield f"participants/{name}", content


def write(study: Study, folder: str | Path) -> None:
    """Write the participants' files and the key into a folder that is new or empty."""
    _write_whole(Path(folder), chain(participants_files(study), key.files(study)))


def zipped(files: Files) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in files:
            entry = zipfile.ZipInfo(name)  # with no time, so that the same study gives the same bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(
                entry, file, zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            )
    return content.getvalue()


def _write_whole(folder: Path, files: Files) -> None:
    """Fill a hidden folder, and move it into place. An empty folder stays, since a shell may be in it."""
    check_free(folder)
    existed = folder.exists()
    draft = (folder if existed else folder.parent) / f".{uuid.uuid4().hex}.part"
    try:
        with trying_to(f"write {folder}"):
            for name, content in files:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                if name == key.STUDY_FILE:  # the one file that the others can't bring back
                    write_file(draft / name, content)
                else:
                    (draft / name).write_bytes(content)
            if not existed:
                draft.rename(folder)  # fails, and harms nothing, if another study just took the name
            elif list(folder.iterdir()) != [draft]:
                raise KgxError(f"Something else was written to {folder} meanwhile. Name another folder.")
            else:
                for entry in sorted(draft.iterdir()):
                    entry.rename(folder / entry.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read(source: str | Path) -> Study:
    """The study in a folder, in its study.json, in the zip of its key, or of this name in the store."""
    path = Path(source)
    if not path.is_file() and not (path / key.STUDY_FILE).is_file() and str(source) in stored():
        return read_stored(str(source))
    file = path / key.STUDY_FILE if path.is_dir() else path
    if not file.is_file():
        names = ", ".join(stored()) or "none"
        raise KgxError(
            f"There is no study at {source}. Name the folder with study.json, or a stored study: {names}."
        )
    if file.suffix.lower() != ".zip":
        return Study.from_bytes(limits.read_bytes(file), file.name)
    with limits.reading(file), zipfile.ZipFile(file) as archive:
        for member in limits.members(archive, file):
            if Path(member.filename).name == key.STUDY_FILE:
                return Study.from_bytes(archive.read(member), file.name)
    raise KgxError(
        f"{file.name} has no {key.STUDY_FILE}. That is in the key, not among the participants' files."
    )


def own_files(source: str | Path) -> list[Path]:
    """The files of the study at `source` that nothing may write over."""
    return [Path(source), Path(source) / key.STUDY_FILE, Path(source) / "key.csv"]


def _root() -> Path:
    return paths.home() / "studies"


def stored() -> list[str]:
    folders = (file.parent.name for file in _root().glob(f"*/{key.STUDY_FILE}"))
    return sorted((name for name in folders if not name.startswith(".")), key=str.casefold)


def save(study: Study, name: str) -> None:
    """Keep the study in the store. Its other files can be written from it at any time."""
    if check_name(name).casefold() in map(str.casefold, stored()):
        raise KgxError(f"There is already a study named {name}. Choose another name.")
    _write_whole(_root() / name, [(key.STUDY_FILE, study.to_bytes())])


def stored_file(name: str) -> Path:
    if name not in stored():
        raise KgxError(f"There is no stored study {name!r}. Stored: {', '.join(stored()) or 'none'}.")
    return _root() / name / key.STUDY_FILE


def read_stored(name: str) -> Study:
    return Study.from_bytes(limits.read_bytes(stored_file(name)), f"The study {name}")


def delete(name: str) -> None:
    file = stored_file(name)
    with trying_to(f"delete {name}"):
        file.unlink()
    with suppress(OSError):  # anything else in the folder was put there by its owner, and stays
        file.parent.rmdir()
