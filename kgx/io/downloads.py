"""Downloading the papers' four datasets."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import requests

from kgx import progress
from kgx.core.dataset import Dataset
from kgx.errors import KgxError
from kgx.io import manifest, store, web
from kgx.io.folders import describe, stored_datasets
from kgx.io.loading import open_folder
from kgx.io.manifest import Kind, Manifest
from kgx.io.pins import Pin, checksum, pins
from kgx.io.tables import limits
from kgx.storage import cache
from kgx.storage.files import atomic_write, write_file

BASE_VARIABLE = "KGX_DOWNLOAD_BASE"
_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18
_RETRIES: dict[str, Any] = {"total": 2, "backoff_factor": 0.25, "status_forcelist": (429, 500, 502, 503, 504)}

_ZANON = "Split and Wikidata graph: Zanon, Rocha and Manzato (andlzanon/lod-personalized-recommender, MIT)."
_KGAT = "Split and Freebase graph: Wang, He, Cao, Liu and Chua, KGAT (KDD 2019), who ask to be cited."


@dataclass(frozen=True)
class Offer:
    title: str
    about: str
    megabytes: int  # estimated from the files' numbers of rows
    terms: str
    credit: str
    kind: Kind


OFFERS = {
    "movielens": Offer(
        "MovieLens",
        "610 users, 100,521 ratings of films, and 295,787 Wikidata triples.",
        25,
        "For research. No commercial use without GroupLens's permission; publications must acknowledge the "
        "data, and must not imply endorsement. The full terms come with it, in README.txt.",
        f"Harper and Konstan, The MovieLens Datasets: History and Context (ACM TiiS, 2015). {_ZANON}",
        "film",
    ),
    "lastfm": Offer(
        "Last.fm",
        "1,875 users, 83,017 records of listening to artists, and 134,197 Wikidata triples.",
        20,
        "For non-commercial use only. The full terms come with it, in readme.txt.",
        f"Last.fm, and Cantador, Brusilovsky and Kuflik, HetRec 2011. {_ZANON}",
        "artist",
    ),
    "kgat-amazon-book": Offer(
        "Amazon-Book (KGAT)",
        "70,679 users, 847,733 interactions with books, and 2,557,746 Freebase triples. No times.",
        20,
        "Published for research by KGAT's authors. The terms of the Amazon review data apply.",
        _KGAT,
        "book",
    ),
    "kgat-last-fm": Offer(
        "Last-FM (KGAT)",
        "3,034,796 records of listening to tracks, with a Freebase graph. No times.",
        30,
        "Published for research by KGAT's authors. The terms of the Last.fm listening data apply.",
        _KGAT,
        "item",
    ),
}


def offer(name: str) -> Offer:
    if name not in OFFERS:
        raise KgxError(f"There is no download {name!r}. Choose from: {', '.join(OFFERS)}.")
    return OFFERS[name]


def check_is_download(name: str) -> None:
    """Refuse a stored dataset that has a download's name, but not its files."""
    folder = stored_datasets() / name
    for pin in pins():
        if pin.dataset == name and not _is_pinned(pin, folder / pin.name):
            raise KgxError(
                f"The dataset named {name} that is here is not this download: its {pin.name} is missing or differs. "
                "Delete it to make way for the download, or import it again under another name."
            )


def _is_pinned(pin: Pin, path: Path) -> bool:
    if not path.is_file():
        return False
    # Both times, since on Windows `st_ctime_ns` is that of the file's creation.
    state = (path, path.stat().st_mtime_ns, path.stat().st_ctime_ns)
    return cache.remember("results", state, lambda: checksum(path)) == pin.git_blob_sha1


def download(name: str, base: str | None = None) -> Dataset:
    """Fetch, verify and read every file, and only then list the dataset. `base` stands in for GitHub."""
    kind = offer(name).kind
    base = base or os.environ.get(BASE_VARIABLE) or _GITHUB
    if not base.startswith(("https://", "http://")):
        raise KgxError(f"The URL to download from must start with https:// or http://; it is {base!r}.")
    wanted = [pin for pin in pins() if pin.dataset == name]
    with store.new_dataset(name) as draft:
        for done, pin in enumerate(wanted):
            with atomic_write(draft / pin.name) as file:
                try:
                    _fetch(pin.url(base), file, pin.name, done, len(wanted))
                except requests.RequestException as error:
                    problem = f"Could not download {pin.name}: {web.reason(error)}."
                    raise KgxError(f"{problem}\n{_manual_steps(wanted, base)}") from None
            _verify(pin, draft / pin.name)
        endings = {pin.name: manifest.ending_of(draft / pin.name) for pin in wanted}
        write_file(draft / manifest.NAME, Manifest(kind=kind, endings=endings).to_bytes())
        return open_folder(describe(draft))


def _fetch(url: str, file: IO[bytes], name: str, done: int, n_files: int) -> None:
    def pause(seconds: float) -> None:
        web.wait_until(time.time() + seconds, f"Waiting to ask for {name} again", done / n_files)

    with (
        web.session(pause, **_RETRIES) as session,
        session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as answer,
    ):
        answer.raise_for_status()
        limits.check_size(name, expected := answer.raw.length_remaining or 0)
        for chunk in answer.iter_content(_CHUNK_BYTES):
            file.write(chunk)
            limits.check_size(name, file.tell())
            share = answer.raw.tell() / expected if expected else 0
            progress.report(f"Downloading {name}", (done + share) / n_files)


def _verify(pin: Pin, path: Path) -> None:
    if (found := checksum(path)) != pin.git_blob_sha1:
        raise KgxError(
            f"{pin.name} is not the published file: its checksum is {found}, not {pin.git_blob_sha1}. "
            "Nothing was kept. Try again; a proxy or a sign-in page may have answered in the server's place."
        )


def _manual_steps(wanted: list[Pin], base: str) -> str:
    urls = "".join(f"\n  {pin.url(base)}" for pin in wanted)
    return (
        "Nothing was kept. Try again, or download these files elsewhere and put them, under their own names, "
        f"in {stored_datasets() / wanted[0].dataset}:{urls}"
    )
