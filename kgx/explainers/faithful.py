"""The recommender's own reasons, told through the graph."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path as FilePath
from typing import NamedTuple

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import INTERACTED, Edge, Explanation, Kind, Node, Path, Reason
from kgx.core.interactions import History
from kgx.core.paths import fact_edge
from kgx.explainers.base import Explainer, ExplainerSettings
from kgx.explainers.influence import RIVALS, influence
from kgx.explainers.salience import BUILT_IN, Weights, fact_salience
from kgx.settings import file_setting

_CANDIDATES = 16  # the most influential history items, among which it chooses
_ATTRIBUTES = 8  # the best attributes, of which it tries every pair
_ROUNDING = 1e-7  # what single precision leaves of a difference between equal scores
_PEOPLE = -1  # in place of an attribute: other people who have both items
_SPECIFIC = 0.45  # an attribute with this specificity or more is as good as any
_ANY_REASON = 0.3  # what influence is worth under the least salient reason, against 1 under the most
# What a further item, or a second reason, must add to be worth its words.
_CITATION, _SECOND_REASON = (0.08, 0.06)
_OF_PEOPLE = 0.6  # the salience of other people's choices, if all who have the one item have the other
_FEW_PEOPLE = 3  # so few of them count half
_LEAST_OF_PEOPLE = 0.15  # "9 of the 133 people" is no reason


class FaithfulSettings(ExplainerSettings):
    citations: int = Field(3, ge=1, le=3, description="The most history items that an explanation cites.")
    facts: float = Field(
        0.25, ge=0, le=2, description="The reward for giving a fact, and not only other people's choices."
    )
    variety: float = Field(
        0.3, ge=0, le=2, description="The cost of an attribute that the list has used already."
    )
    least_salience: float = Field(
        0.33, ge=0, le=1, description="A fact that is less salient than this is no reason."
    )
    rivals: int = Field(
        RIVALS, ge=1, le=50, description="How many items below the list an item's lead is measured from."
    )
    salience: str = file_setting(
        description="Your own weights of relations, laid over those of salience.toml."
    )


class _Options(NamedTuple):
    """Every way to explain one item: a row for each choice of one or two reasons."""

    items: Ints  # the candidates: history items, the most influential first
    shares: Floats  # each one's influence, as a share of the best possible
    reasons: Ints  # options by 2: attributes or `_PEOPLE`; the same twice for a single reason
    cited: Ints  # options by citations: places among the candidates, or -1
    told_by: Ints  # options by citations: the reason that each is cited under
    salience: Floats  # options by citations: that reason's
    values: Floats


class Faithful(Explainer[FaithfulSettings]):
    """Cites the history items that matter most to the recommender, by the facts that a person would accept.

    A history item's influence is how much the recommended item's lead over the first items outside the list
    shrinks when the model is asked without it. The score sums the cited items' shares of the best possible
    influence, each weighed by its reason's salience, plus a reward for a fact, less a cost for one already given.
    """

    title = "Faithful"
    settings_type = FaithfulSettings
    asks_recommender = True
    input_files = (BUILT_IN,)

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        pushes = influence(self.recommender, history, items, self.settings.rivals).pushes
        found, used = [], set[int]()
        for place, (item, own) in enumerate(zip(items.tolist(), pushes.T, strict=True)):
            options = self._options(history, item, own)
            if not options and np.allclose(own, 0, atol=_ROUNDING):
                # It ties with its rivals and has no lead to explain, so what counts is its score alone.
                on_score = influence(self.recommender, history, items, rivals=0).pushes[:, place]
                options = self._options(history, item, on_score)
            found.append(list(self._best(item, options, used, limit)) if options else [])
            used |= {node.number for best in found[-1][:1] for node in best.attributes}
        return found

    def explain(self, history: History, items: Ints) -> list[Explanation]:
        found = super().explain(history, items)
        if (
            all(one.paths for one in found)
            or influence(self.recommender, history, items, self.settings.rivals).pushes.any()
        ):
            return found
        return [Explanation(one.item, reason=Reason.HISTORY_PLAYED_NO_PART) for one in found]

    def why_not(self, history: History, item: int) -> Reason:
        return Reason.NO_INFLUENCE

    @cached_property
    def _salience(self) -> Floats:
        """For each fact. A common attribute, such as "drama", says little under any relation."""
        weights = Weights.read(FilePath(self.settings.salience) if self.settings.salience else None)
        telling = np.minimum(self.graph.reach().specificity / _SPECIFIC, 1)
        return np.asarray(fact_salience(self.graph, weights) * telling[self.graph.facts.attributes])

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        """Each pair of an item and an attribute that could be a reason, as rising keys, and its most salient fact."""
        facts, salience = self.graph.facts, self._salience
        usable = np.flatnonzero((salience >= self.settings.least_salience) & (salience > 0))
        keys = facts.items[usable].astype(np.int64) * len(self.graph.attributes) + facts.attributes[usable]
        order = np.lexsort((-salience[usable], keys))
        first = order[np.diff(keys[order], prepend=-1) > 0]
        return np.append(keys[first], [np.iinfo(np.int64).max]), np.append(usable[first], [-1])

    def _facts(self, items: Ints, attributes: Ints) -> Ints:
        """The fact that joins each item to each attribute, or -1. The two arrays broadcast."""
        (keys, facts), wanted = self._links, items.astype(np.int64) * len(self.graph.attributes) + attributes
        places = keys.searchsorted(wanted)
        return np.where(keys[places] == wanted, facts[places], -1)

    def _options(self, history: History, item: int, pushes: Floats) -> _Options | None:
        most = self.settings.citations
        places = np.lexsort((history.items, -pushes))[:_CANDIDATES]
        places = places[pushes[places] > 0]
        if not len(places):
            return None
        items, shares = history.items[places], pushes[places] / pushes[places[:most]].sum()
        reasons, salience = self._reasons(item, items)
        gains = np.where(salience > 0, shares * (_ANY_REASON + (1 - _ANY_REASON) * salience), 0)
        # Where influence is spread so thinly that no item is worth citing, the best one is cited all the same.
        gains = np.maximum(gains - min(_CITATION, 0.99 * gains.max()), 0)
        best = np.argsort(-gains.sum(axis=1), kind="stable")[: _ATTRIBUTES + 1]
        best = best[gains[best].any(axis=1)]
        if not len(best):
            return None
        first, second = (best[side] for side in np.triu_indices(len(best)))
        # Each item goes under the better of the two reasons, and the items that gain most are cited.
        under = np.where(gains[first] >= gains[second], first[:, None], second[:, None])
        gained = np.maximum(gains[first], gains[second])
        cited, rows = np.argsort(-gained, axis=1, kind="stable")[:, :most], np.arange(len(first))[:, None]
        gained, under = gained[rows, cited], under[rows, cited]
        is_cited, of_fact = gained > 0, reasons[under] != _PEOPLE
        values = gained.sum(axis=1) - _SECOND_REASON * (first != second)
        values += self.settings.facts * (salience[under, cited] * is_cited * of_fact).max(axis=1) ** 0.5
        uses_both = ((under == first[:, None]) & is_cited).any(axis=1) & (
            (under == second[:, None]) & is_cited
        ).any(axis=1)
        pairs = np.column_stack([reasons[first], reasons[second]])
        columns = (pairs, np.where(is_cited, cited, -1), reasons[under], salience[under, cited], values)
        return _Options(items, shares, *(column[uses_both] for column in columns))

    def _reasons(self, item: int, candidates: Ints) -> tuple[Ints, Floats]:
        """The item's attributes and `_PEOPLE`, and those by the candidates: the salience of each link, or 0."""
        keys, facts = self._links
        size = len(self.graph.attributes)
        own = facts[slice(*keys.searchsorted([item * size, (item + 1) * size]))]
        attributes = self.graph.facts.attributes[own]
        theirs = self._facts(candidates, attributes[:, None])
        salience = (
            np.minimum(self._salience[theirs], self._salience[own, None]) * (theirs >= 0)
            if len(own)
            else theirs
        )
        # Other people are a reason in so far as they make the item likelier than it is for anyone.
        train = self.dataset.train
        has = np.zeros(train.shape[0], np.float32)
        has[train.users_of(item)] = 1
        both = np.array([has[train.users_of(other)].sum() for other in candidates.tolist()])
        share, usual = both / np.maximum(train.item_counts[candidates], 1), has.mean()
        excess = np.maximum(share - usual, 0) / (1 - usual or 1)
        people = np.where(
            (share >= _LEAST_OF_PEOPLE) & (excess > 0), _OF_PEOPLE * excess * both / (both + _FEW_PEOPLE), 0
        )
        if not (people.any() or salience.any()):
            people = 1e-6 * share  # a weak count is still true, and better than no reason
        return np.append(attributes, [_PEOPLE]), np.vstack([salience, people])

    def _best(self, item: int, options: _Options, used: set[int], limit: int) -> Iterator[Explanation]:
        repeats = np.array([len(used.intersection(pair)) for pair in options.reasons.tolist()])
        values = options.values - self.settings.variety * repeats
        for row in np.argsort(-values.round(9), kind="stable")[:limit].tolist():
            kept = options.cited[row] >= 0
            cited, reasons = options.cited[row][kept], options.told_by[row][kept].tolist()
            # Facts first, and the items of one reason together, the most influential first.
            order = sorted(
                range(len(cited)),
                key=lambda at: (reasons[at] == _PEOPLE, reasons.index(reasons[at]), cited[at]),
            )
            paths = tuple(self._path(int(options.items[cited[at]]), reasons[at], item) for at in order)
            terms = (
                ("share of influence", float(options.shares[cited].sum())),
                ("salience", float(options.salience[row][kept].mean())),
                ("already given", float(repeats[row])),
            )
            yield Explanation(item, paths, float(values[row]), terms)

    def _path(self, start: int, reason: int, item: int) -> Path:
        first, last = Node(Kind.HISTORY, start), Node(Kind.ITEM, item)
        if reason == _PEOPLE:  # the path names one of them, and the sentence counts them all
            witness = int(self.dataset.train.users_of_both(start, item)[0])
            return Path((first, Node(Kind.USER, witness), last), (Edge(INTERACTED), Edge(INTERACTED)))
        facts = self._facts(np.array([start, item]), np.array(reason)).tolist()
        return Path(
            (first, Node(Kind.ATTRIBUTE, reason), last), tuple(fact_edge(self.graph, fact) for fact in facts)
        )
