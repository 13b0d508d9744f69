"""The page state: what a URL asks a page to show, with every default filled in.

Pages draw it, and saved views, `kgx prepare` and snapshots follow it, so that all agree with the screen.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from kgx.core.escaping import join_ids
from kgx.core.groups import group_columns
from kgx.errors import KgxError
from kgx.experiments.experiment import Experiment
from kgx.experiments.paper import PAPER_MODELS
from kgx.explainers import DEFAULT_EXPLAINERS
from kgx.pipeline.components import MAX_SEED
from kgx.pipeline.spec import RunSpec
from kgx.recommenders import DEFAULT_RECOMMENDER, default_recommender
from kgx.views import bounds
from kgx.views.parameters import (
    LIST_PAGES,
    RERANKING_PAGES,
    Changes,
    Parameters,
    changed,
    names,
    on_page,
    whole_number,
)
from kgx.views.view import MAX_K, View, browsed_users, sampled
from kgx.workspace import Workspace

_MOST_REPEATS, _MOST_SHARED_REPEATS = 10, 2  # of seeds, and of folds: each repeat trains every model again
QUICK_EXPLAINERS = ("explod", "explod2", "pem", "balanced", "faithful")  # these train nothing
_FEW_EXPLAINERS = ("paths", "pem", "balanced")  # for a recommender that is slow to ask about necessity
_STUDY_EXPLAINERS = ("explod2", "pem")  # the first ExpLOD often says just what PEM says

# The parameters that name algorithms: one each, and several each.
_ONE = ("recommender", "explainer", "against", "traced", "embedding", "tune", "train")
_SEVERAL = ("recommenders", "explainers", "compared", "shown", "embeddings")


class Menu(NamedTuple):
    """A page's choice of several algorithms."""

    parameter: str
    offered: list[str]
    chosen: list[str]
    left_out: list[str]  # asked for, but unknown or not applicable


class PageState:
    """One page under these query parameters. `start` is the dataset, with the settings that they change.

    On a shared server, what goes beyond the settings of `start` is refused. Making a state reads no data.
    """

    def __init__(self, start: RunSpec, page: str, parameters: Parameters, is_shared: bool = False) -> None:
        self.start, self.page, self.is_shared = start, page, is_shared
        self.most_repeats = _MOST_SHARED_REPEATS if is_shared else _MOST_REPEATS
        self.parameters = on_page(parameters, page)
        self.workspace = Workspace.of(self._read_spec())
        self.ignores_reranking = page not in RERANKING_PAGES and bool(
            self.workspace.pipeline.reranking.weight
        )
        if self.ignores_reranking:
            self.workspace = self.workspace.without_reranking()
        self.spec, self.components = self.workspace.spec, self.workspace.components
        if is_shared:
            bounds.check(self.spec, start)
        # The default recommender depends on the data's size. A page that must draw before reading sets a guess.
        self.assumed_default: str | None = None

    @property
    def recommender(self) -> str:
        if (asked := self.parameters.get("recommender", "")) in self.components.recommenders():
            return asked
        return self.assumed_default or default_recommender(self.workspace.dataset)

    @property
    def explainer(self) -> str:
        asked, offered = self.parameters.get("explainer", ""), self.components.explainers(self.recommender)
        return asked if asked in offered else self.components.default_explainer(self.recommender)

    def changed(self, changes: Changes) -> Self:
        return type(self)(self.start, self.page, changed(self.parameters, changes), self.is_shared)

    def _read_spec(self) -> RunSpec:
        spec = self._read_variants()
        components = Workspace.of(spec).components
        owners = components.owners()
        settings = {
            key: value
            for key, value in self.parameters.items()
            if key.rpartition(".")[0] in owners
            and not components.names_a_file(key)  # a URL never names a file
        }
        if "fold" in self.parameters:  # a user who was clicked in a cross-validated comparison
            settings |= {"data.split": "kfold", "data.folds": str(self.repeats("folds"))}
            settings["data.fold"] = str(whole_number(self.parameters, "fold", 1, 1, self.repeats("folds")))
        seed = whole_number(self.parameters, "seed", spec.seed, 0, MAX_SEED)
        return spec.changed(settings=settings, seed=seed, k=whole_number(self.parameters, "k", 5, 1, MAX_K))

    def _read_variants(self) -> RunSpec:
        """`start` with the URL's variants. Those defined where they are chosen move to `variants`."""
        spec = self.start.choosing(recommenders=names(self.parameters, "variants"))
        for parameter in (*_ONE, *_SEVERAL):
            if "=" in (text := self.parameters.get(parameter, "")):
                spec = spec.choosing(
                    recommenders=[text] if parameter in _ONE else names(self.parameters, parameter)
                )
                bare = spec.recommenders or []
                self.parameters[parameter] = bare[0] if parameter in _ONE else join_ids(bare)
        own = {name: method for name, method in spec.variants.items() if name not in self.start.variants}
        if own:
            self.parameters["variants"] = join_ids(f"{name}={method}" for name, method in own.items())
        spec = self.start
        for name, method in own.items():
            spec = spec.with_variant(name, method, {})  # which starts from the algorithm's settings at launch
        return spec

    def _several(self, parameter: str, offered: list[str], default: Sequence[str]) -> Menu:
        chosen = [name for name in names(self.parameters, parameter, default) if name in offered]
        left_out = [name for name in names(self.parameters, parameter) if name not in offered]
        return Menu(parameter, offered, chosen, left_out)

    def substitution(self, role: str) -> str:
        """Why the `recommender` or `explainer` is not the one that the URL names; empty if it is."""
        used, title = self.recommender if role == "recommender" else self.explainer, self.components.title
        if (asked := self.parameters.get(role, used)) == used:
            return ""
        if role == "explainer" and asked in self.components.explainers():
            return f"{title(asked)} can't explain {title(self.recommender)}, so this is {title(used)}."
        return f"There is no {role} {asked!r} here, so this is {title(used)}."

    def checked(self) -> Self:
        """Itself, unless the URL names an unknown algorithm. For callers that can't show a warning."""
        if self.page in LIST_PAGES:
            self.components.recommender(self.parameters.get("recommender", self.recommender))
            self.components.explainer(self.parameters.get("explainer", self.explainer))
        for name in (name for menu in self.menus() for name in menu.left_out):
            if name not in (known := [*self.components.recommenders(), *self.components.explainers()]):
                raise KgxError(f"There is no algorithm {name!r}. Choose from: {', '.join(known)}.")
        return self

    def recommenders(self) -> Menu:
        """Those of Compare, or of Models, which opens with those that need no training."""
        offered = self.components.recommenders()
        if self.page == "models":
            # PageRank needs no training, but walks the whole graph for each user.
            is_small = default_recommender(self.workspace.dataset) == DEFAULT_RECOMMENDER
            ready = [name for name in self.fitted() if is_small or name != "pagerank"]
            return self._several("shown", offered, ready)
        return self._several(
            "recommenders", offered, [self.recommender, *self.spec.lists, *self.spec.explanations]
        )

    def fitted(self) -> list[str]:
        """The recommenders that need no training."""

        def is_fitted(name: str) -> bool:
            try:
                return (fit := self.workspace.pipeline.recommender(name)).component.is_file or fit.is_stored()
            except Exception:  # a broken plug-in says why once it is chosen
                return False

        return list(filter(is_fitted, self.components.recommenders()))

    def explainers(self) -> Menu:
        """Those of Compare, Study, Models or Side by side."""
        offered = self.components.explainers(self.recommender)
        if self.page == "compare":
            sources, every = self.recommenders().chosen, self.components.explainers()
            offered = [name for name in every if any(self.components.applies(r, name) for r in sources)]
            is_slow = "slow" in map(self.components.asking_speed, sources)
            usual = [name for name in (_FEW_EXPLAINERS if is_slow else QUICK_EXPLAINERS) if name in offered]
            return self._several("explainers", offered, [*usual, *self.spec.explanations])
        if self.page == "study":
            return self._several("compared", offered, _STUDY_EXPLAINERS)
        if self.page == "models":
            return self._several("embeddings", offered, PAPER_MODELS)
        first = [
            name
            for name in dict.fromkeys([self.explainer, *DEFAULT_EXPLAINERS, "pem", "explod"])
            if name in offered
        ][:3]
        return self._several("explainers", offered, first)

    def view(self) -> View:
        """One person's list. An empty `user` is a new person."""
        first = self.workspace.dataset.users.ids[browsed_users(self.workspace, self.recommender)[0]]
        user = self.parameters.get("user", first) or None
        view = View(
            self.workspace,
            self.recommender,
            self.explainer,
            self.spec.k,
            user,
            hides_removed=self.parameters.get("hide") == "true",
        )
        return view.edited(names(self.parameters, "add"), names(self.parameters, "remove"))

    def views(self) -> list[View]:
        """The explained lists that the page shows."""
        if self.page not in LIST_PAGES:
            return []
        view = self.view()
        explainers = [self.explainer] if self.page == "explore" else self.explainers().chosen
        return [replace(view, explainer=name) for name in explainers]

    def repeats(self, parameter: str) -> int:
        """How many `seeds` or `folds` Compare runs."""
        return whole_number(self.parameters, parameter, 1, 1, self.most_repeats)

    def can_probe(self) -> bool:
        """Whether Compare can measure faithfulness, which asks a recommender again."""
        sources = self.recommenders().chosen
        return bool(self.explainers().chosen) and any(map(self.components.serves_new_histories, sources))

    def probes(self) -> bool:
        return self.parameters.get("faithfulness") != "false" and self.can_probe()

    def experiment(self) -> Experiment:
        """What Compare runs."""
        chosen: dict[str, Any] = {
            menu.parameter: menu.chosen for menu in (self.recommenders(), self.explainers())
        }
        seeds, folds = self.repeats("seeds"), self.repeats("folds")
        spec = sampled(self.workspace).spec.changed(**chosen, faithfulness=self.probes())
        by = self.parameters.get("by")
        by = by if by in group_columns(self.workspace.dataset) else None
        return Experiment(spec.changed(seeds=seeds, folds=folds if folds > 1 else None, by=by))

    def spelt_out(self) -> dict[str, str]:
        """Parameters that show the same again, on a server with other defaults and launch settings too."""
        settings = self.components.shareable_settings()
        if "fold" in self.parameters:
            settings = {
                key: settings[key] for key in settings if key not in ("data.split", "data.folds", "data.fold")
            }
        spelt: dict[str, str | Sequence[str] | None] = {"seed": str(self.spec.seed), "tour": None}
        spelt["variants"] = [f"{name}={method}" for name, method in self.spec.variants.items()] or None
        if self.page in (*LIST_PAGES, "study"):
            spelt |= {"recommender": self.recommender, "explainer": self.explainer}
        if self.page in LIST_PAGES:
            spelt["user"] = self.view().user or ""
        spelt |= {menu.parameter: menu.chosen for menu in self.menus()}
        return settings | changed(self.parameters | changed({}, spelt), {"tour": None, "present": None})

    def menus(self) -> list[Menu]:
        """The page's choices of several algorithms."""
        if self.page in ("compare", "models"):
            return [self.explainers(), self.recommenders()]
        return [self.explainers()] if self.page in ("side_by_side", "study") else []

    def adding_variant(self, name: str, method: str) -> Changes:
        """The changes that add a variant, with the settings that its algorithm has now, and put it on show."""
        if name in (*self.components.owners(), *self.components.recommenders()):
            raise KgxError(f"The name {name!r} is taken. Give the variant another.")
        if "=" in name:
            raise KgxError("A variant's name can't have = in it.")
        changes: dict[str, str | list[str]] = {
            "variants": [*names(self.parameters, "variants"), f"{name}={method}"]
        }
        for key, value in self.parameters.items():
            if key.rpartition(".")[0] == method:
                changes[name + key.removeprefix(method)] = value
        if menus := [menu for menu in self.menus() if method in menu.offered]:
            changes[menus[0].parameter] = [*menus[0].chosen, name]
        else:
            changes["recommender" if method in self.components.recommenders() else "explainer"] = name
        self.changed(changes)  # refuses a bad name, or one variant too many
        return changes

    def showing_import(self, name: str, explains: bool) -> Changes:
        """The changes that put a newly imported file on show, also in menus where a choice was made already."""
        changes: dict[str, str | list[str]] = {}
        for role in ("recommender", "explainer")[: 1 + explains]:
            changes[role] = name
            if (menu := f"{role}s") in self.parameters:
                changes[menu] = [*names(self.parameters, menu), name]
        return changes

    def removing_variant(self, name: str) -> Changes:
        """The changes that remove a variant, with its settings, from wherever it is chosen."""
        changes: dict[str, list[str] | None] = {}
        for key, value in self.parameters.items():
            if key.rpartition(".")[0] == name or (key in _ONE and value == name):
                changes[key] = None
            elif key in (*_SEVERAL, "variants"):
                gone = (name, f"{name}={self.spec.variants[name]}")
                changes[key] = [other for other in names(self.parameters, key) if other not in gone] or None
        return changes
