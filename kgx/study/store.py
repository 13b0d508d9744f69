"""Studies on disk: a folder that the researcher names, or a name in the store. None is ever overwritten."""

import io
import re
import shutil
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from kgx.errors import KgxError
from kgx.io.store import check_name
from kgx.io.tables import limits
from kgx.storage import files
from kgx.storage.files import trying_to, write_file
from kgx.storage.store import Store
from kgx.study import handouts, key
from kgx.study.forms import forms, survey
from kgx.study.model import Study

Files = Iterable[tuple[str, bytes]]

LIVE_ENDING = ".sqlite"

STUDIES = Store(
    "study",
    "studies",
    f"[!.]*/{key.STUDY_FILE}",
    lambda name: f"{name}/{key.STUDY_FILE}",
    lambda path: path.parent.name,
    Study.from_bytes,
)


def participants_files(study: Study) -> Iterator[tuple[str, bytes]]:
    """None where people pick their likes, since such a study is only served live."""
    if study.picking:
        return
    for name, content in handouts.files(survey(study), forms(study)):
        yield f"participants/{name}", content


def write(study: Study, folder: str | Path) -> None:
    """Write the participants' files and the key into a folder that is new or empty."""
    _write_whole(Path(folder), chain(participants_files(study), key.files(study)))


def zipped(contents: Files) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in contents:
            entry = zipfile.ZipInfo(name)  # with no time, so that the same study gives the same bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(
                entry, file, zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
            )
    return content.getvalue()


def check_free(folder: Path) -> None:
    """Refuse a folder that holds anything but what an interrupted writing of a study left there."""
    with trying_to(f"read {folder}"):
        if not folder.is_dir() or set(folder.iterdir()) != set(_partial_folders(folder, "")):
            files.check_free(folder)


def _partial_folders(folder: Path, prefix: str) -> list[Path]:
    pattern = re.compile(rf"{re.escape(prefix)}\.[0-9a-f]{{32}}\.part")
    return [entry for entry in folder.iterdir() if pattern.fullmatch(entry.name) and entry.is_dir()]


def _write_whole(folder: Path, contents: Files) -> None:
    """Fill a hidden folder, and move it into place. An empty folder stays, since a shell may be in it."""
    check_free(folder)
    existed = folder.exists()
    place, prefix = (folder, "") if existed else (folder.parent, f".{folder.name[:50]}")
    draft = place / f"{prefix}.{uuid.uuid4().hex}.part"
    try:
        with trying_to(f"write {folder}"):
            for name, content in contents:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                if name == key.STUDY_FILE:  # the one file that the others can't bring back
                    write_file(draft / name, content)
                else:
                    (draft / name).write_bytes(content)
            if not existed:
                files.move(draft, folder)  # fails, and harms nothing, if another study just took the name
            elif set(folder.iterdir()) != set(_partial_folders(folder, "")):
                raise KgxError(f"Something else was written to {folder} meanwhile. Name another folder.")
            else:
                for entry in sorted(draft.iterdir()):
                    files.move(entry, folder / entry.name)
            # They hold participants' likes. Only now is it certain that no other writer can still finish.
            for abandoned in _partial_folders(place, prefix):
                shutil.rmtree(abandoned, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read(source: str | Path) -> Study:
    """The study in a folder, in its study.json, in the zip of its key, or of this name in the store."""
    return read_file(locate(source))


def locate(source: str | Path) -> Path:
    """The file that `read` opens."""
    path = Path(source)
    if not path.is_file() and not (path / key.STUDY_FILE).is_file() and str(source) in STUDIES:
        return STUDIES.path(str(source))
    file = path / key.STUDY_FILE if path.is_dir() else path
    if not file.is_file():
        names = ", ".join(STUDIES.names()) or "none"
        raise KgxError(
            f"There is no study at {source}. Name the folder with study.json, or a stored study: {names}."
        )
    return file


def live_answers(source: str | Path) -> Path:
    """Where the study keeps the answers that it gets when it is served: beside its own file."""
    return locate(source).with_suffix(LIVE_ENDING)


def read_file(file: Path) -> Study:
    """The study in a study.json, or in the zip of its key."""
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
    return [Path(source), Path(source) / key.STUDY_FILE, Path(source) / "key.csv", live_answers(source)]


def save(study: Study, name: str) -> None:
    """Keep the study in the store. Its other files can be written from it at any time."""
    with STUDIES.lock():
        STUDIES.check_unused(check_name(name))
        _write_whole(STUDIES.path(name).parent, [(key.STUDY_FILE, study.to_bytes())])
