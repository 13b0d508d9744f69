"""A static site to go with a paper: which users it shows, and the folder that it is written to."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import numpy as np
from pydantic import StringConstraints

from kgx import progress
from kgx.core.version import VERSION
from kgx.errors import KgxError, Remedy
from kgx.experiments import paper
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.io import downloads
from kgx.storage.files import read_file, trying_to, write_file
from kgx.storage.fingerprint import fingerprint
from kgx.storage.store import Versioned
from kgx.talks.content import Data
from kgx.talks.site_content import compare_content, compared_metrics, user_content
from kgx.talks.web_page import plotly_script, web_page
from kgx.views.state import QUICK_EXPLAINERS
from kgx.views.view import MAX_K, sampled
from kgx.workspace import Workspace

SAMPLE = 20
_SECOND_RECOMMENDER = "userknn"  # like the default one, it is quick to fit and quick to ask again

_MANIFEST = "kgx-site.json"

Users = int | Literal["all"] | Sequence[str] | None


class _Manifest(Data, Versioned):
    """Marks a folder as a site of kgx's, and lists the files that a new site may replace."""

    description = "the list of a site's files"

    format: Literal["kgx-site"] = "kgx-site"
    version: Literal[1] = 1
    files: list[Annotated[str, StringConstraints(pattern=r"^(index\.html|data/[a-z0-9-]+\.js)$")]]


@dataclass(frozen=True)
class Site:
    """A site that is planned, and not yet written."""

    workspace: Workspace
    experiment: Experiment
    users: list[str]  #: The ids of the users whom it shows.
    title: str
    credit: str

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        *,
        recommenders: Sequence[str] | None = None,
        explainers: Sequence[str] | None = None,
        users: Users = None,
        k: int = 5,
        title: str = "",
        credit: str = "",
    ) -> "Site":
        """Plan a site, with the options of `kgx publish`.

        `users` is a number to draw at random, "all", or ids. By default it is 20, and at most half of them.
        """
        if k > MAX_K:
            raise KgxError(f"A site's lists have at most {MAX_K} items.")
        recommenders = recommenders or [workspace.default_recommender(), _SECOND_RECOMMENDER]
        spec = sampled(workspace).spec.choosing(recommenders=recommenders)
        sources = spec.recommenders or []
        spec = spec.choosing(explainers=explainers or usual_explainers(Workspace.of(spec), sources))
        workspace = Workspace.of(spec)
        probes = any(map(workspace.components.serves_new_histories, sources))
        experiment = Experiment(spec.changed(k=k, faithfulness=probes))
        if unexplained := set(sources) - {name for name, _ in experiment.pairs}:
            raise KgxError(f"None of these explainers applies to {', '.join(sorted(unexplained))}.")
        title = title or f"Explained recommendations on {workspace.dataset.name}"
        return cls(
            workspace, experiment, _chosen(workspace, sources, users), title, credit or _credit(workspace)
        )

    def disclosure(self) -> str:
        """Whose data the site holds, and what of it."""
        data = self.workspace.dataset
        everyone = len(data.active_users)
        whose = (
            f"{len(self.users):,} of the {everyone:,}" if len(self.users) < everyone else f"all {everyone:,}"
        )
        return (
            f"The site holds, for {whose} users of {data.name}: their ids, their lists and which of those items "
            "are in their test data, the length and tastes of their histories, and the history items that the "
            "explanations cite, with dates. Anyone else appears only in counts, means and tests."
        )

    def write(self, folder: str | Path) -> None:
        """Write the site into a new or empty folder, or in place of an earlier site. Other files there stay."""
        folder = Path(folder)
        old = own_files(folder)
        with TemporaryDirectory() as scratch:  # an earlier site stays whole until the new one is
            new = []
            for name, content in self._files():
                write_file(Path(scratch, name), content)
                new.append(name)
            if taken := [name for name in new if name not in old and (folder / name).exists()]:
                raise KgxError(
                    f"{folder / taken[0]} was not written by kgx, and would be lost. Move it first."
                )
            write_file(folder / _MANIFEST, _Manifest(files=sorted({*old, *new})).to_bytes())
            for name in new:
                write_file(folder / name, read_file(Path(scratch, name)))
        with trying_to(f"clear the earlier site from {folder}"):
            for name in set(old) - set(new):
                (folder / name).unlink(missing_ok=True)
        write_file(folder / _MANIFEST, _Manifest(files=new).to_bytes())

    def _files(self) -> Iterator[tuple[str, bytes]]:
        """Each file's name and content, with the page last."""
        workspace, experiment = self.workspace, self.experiment
        grid, addresses = Grid.run(experiment).complete(), []

        def script(name: str, value: object) -> tuple[str, bytes]:
            # Browsers let a page in a folder load scripts, but not fetch JSON.
            text = json.dumps(value, separators=(",", ":"))
            # With a digest of the content, or a browser may keep the earlier one.
            addresses.append(f"data/{name}.js?{fingerprint(text)[:8]}")
            return f"data/{name}.js", f"kgxReceive({text});".encode()

        for number, user in enumerate(self.users):
            progress.report("Explaining the site's users", number / len(self.users))
            yield script(f"user-{number + 1}", user_content(workspace, experiment.pairs, user, experiment.k))
        yield script("compare", compare_content(grid, self.users))
        yield "data/plotly.js", read_file(plotly_script())
        setup = {
            "users": list(zip(self.users, addresses, strict=False)),
            "recommenders": [(name, grid.title(name)) for name in experiment.recommenders],
            "explainers": [(name, grid.title(name)) for name in experiment.explainers],
            "defaultExplainer": workspace.components.default_explainer(experiment.recommenders[0]),
            "metrics": [(name, grid.describe(name).title) for name in compared_metrics(grid)],
            "compare": addresses[-1],
        }
        about = {"site": self, "notice": workspace.dataset.notice, "version": VERSION, "setup": setup}
        yield (
            "index.html",
            web_page("site.html", ["compare.css", "site.css"], ["site.js"], title=self.title, **about),
        )


def usual_explainers(workspace: Workspace, recommenders: Sequence[str]) -> list[str]:
    """Those that train nothing and apply to one of these recommenders, and any of these that explains itself."""
    applying = {name for source in recommenders for name in workspace.components.explainers(source)}
    return [name for name in (*QUICK_EXPLAINERS, "paths", *recommenders) if name in applying]


def own_files(folder: Path) -> list[str]:
    """The files of the site that is in the folder. A folder that holds anything but a site is refused."""
    with trying_to(f"read {folder}"):
        if (folder / _MANIFEST).is_file():
            return _Manifest.from_bytes(read_file(folder / _MANIFEST), str(folder / _MANIFEST)).files
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise KgxError(
                f"{folder} is neither empty nor a site of kgx's, so it is left alone. Name a new folder."
            )
    return []


def _chosen(workspace: Workspace, recommenders: Sequence[str], users: Users) -> list[str]:
    """The ids of the users to publish, in the dataset's order. Each has a list from every recommender."""
    data = workspace.dataset
    listed = reduce(np.intersect1d, map(workspace.pipeline.listed_users, recommenders))
    if users is None or isinstance(users, int):
        size = min(SAMPLE, max(len(listed) // 2, 1)) if users is None else max(users, 0)
        order = np.random.default_rng(workspace.spec.seed).permutation(listed)
        # On a large dataset, those whom Compare measures come first, so that its charts can show them.
        if (measured := workspace.pipeline.measured_lists(recommenders[0]).users) is not None:
            order = order[np.argsort(~np.isin(order, measured), kind="stable")]
        listed = np.sort(order[:size])
    elif users != "all":
        named = np.unique(
            [data.user_index(str(user)) for user in ([users] if isinstance(users, str) else users)]
        )
        if len(missing := np.setdiff1d(named, listed)):
            raise KgxError(f"User {data.users.ids[missing[0]]!r} has no list from one of these recommenders.")
        listed = named
    if not len(listed):
        raise KgxError(
            "There is no user to publish. Change ", Remedy("argument", "users"), " or the recommenders."
        )
    return [data.users.ids[user] for user in listed.tolist()]


def _credit(workspace: Workspace) -> str:
    """The credit and terms of a dataset that kgx knows by its content; empty for any other."""
    name = paper.origin(workspace.pipeline, "train")
    if workspace.spec.dataset in downloads.OFFERS:
        with suppress(KgxError):
            downloads.check_is_download(workspace.spec.dataset)
            name = workspace.spec.dataset
    if name is None:
        return "The demo that comes with kgx." * (workspace.spec.dataset == "demo")
    offer = downloads.OFFERS[name]
    return f"{offer.title}. {offer.credit} {offer.terms.partition(' The full terms')[0]}"
