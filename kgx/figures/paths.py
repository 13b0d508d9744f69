"""A list's explanations as one diagram: history on the left, recommendations on the right."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from math import isnan

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.explanation import (
    BROADER,
    INTERACTED,
    ITEM_KINDS,
    UNNAMED_ITEM,
    UNVERIFIED,
    Edge,
    Explanation,
    Kind,
    Node,
    Path,
)
from kgx.explainers.explained import ExplainedList
from kgx.figures.diagram import Box, Diagram, Link, Role, arrange
from kgx.text.phrasebook import count_of

_MIDDLE, _LAST = 2, 4
_THICKEST = 1.6  # times the strongest item's influence, which several paths together can exceed
_ROLES: dict[Kind, Role] = {
    Kind.HISTORY: "history",
    Kind.ITEM: "item",
    Kind.MISCITED: "item",
    Kind.ATTRIBUTE: "attribute",
    Kind.USER: "user",
}
_CAPTIONS = {Kind.USER: "another user", Kind.MISCITED: "not in this history"}


def date_text(seconds: float) -> str:
    """The day of a timestamp, or the bare number if it is no date."""
    if not 1e7 < abs(seconds) < 1e10:
        return f"time {seconds:g}"
    day = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return f"{day.day} {day:%b %Y}"


def path_diagram(
    explained: ExplainedList, only: str | None = None, first_rank: int = 1, mark_unverified: bool = True
) -> Diagram:
    """The paths of the whole list, or of `only` one item. Nodes and links know which items they serve."""
    builder = _Builder(explained)
    for rank, (item, found) in enumerate(zip(explained.item_ids, explained.explanations, strict=True), 1):
        if only in (None, item):
            builder.add(found, rank).mark = str(rank + first_rank - 1)
    builder.scale_weights()
    for link in builder.links.values():
        if not (link.fact or mark_unverified):
            link.dashed, link.labelled, link.label = False, False, ""
    boxes = list(builder.boxes.values())
    # An outside file may start a path at an item that the user never had.
    left = builder.words.history if all(box.role == "history" for box in boxes if not box.column) else "cited"
    headings = (left, "in common", "recommended") if builder.links and only is None else ()
    return arrange(boxes, list(builder.links.values()), headings)


def _columns(path: Path) -> list[int]:
    """History items stay on the left, so a path through two of them zigzags and needs no more room."""
    inner = path.nodes[1:-1]
    if any(node.kind is Kind.HISTORY for node in inner):
        return [0, *(0 if node.kind is Kind.HISTORY else _MIDDLE for node in inner), _LAST]
    centre = inner.index(path.shared_class) if path.shared_class else len(inner) // 2
    start = min(max(_MIDDLE - centre, 1), max(_LAST - len(inner), 1))
    return [0, *(min(start + step, _LAST - 1) for step in range(len(inner))), _LAST]


class _Builder:
    def __init__(self, explained: ExplainedList) -> None:
        self.dataset, self.wording = explained.dataset, explained.wording
        self.history, self.counted, self.influence = explained.history, explained.counted, explained.influence
        self.words = self.wording.kind(self.dataset)
        self.nodes: dict[Box, Node] = {}
        self.boxes: dict[object, Box] = {}
        self.links: dict[object, Link] = {}
        self._weighted: set[Link] = set()
        self._influences: dict[Link, float] = {}

    def add(self, found: Explanation, rank: int) -> Box:
        """Add the paths of the item at this place in the list, from 1, and return its box."""
        pick = self.dataset.items.ids[found.item]
        end = self._box(Node(Kind.ITEM, found.item), _LAST, "recommended", pick)
        shares: dict[Link, float] = {}
        for path in found.paths:
            boxes = [
                self._crowd(path, step, column, pick)
                or self._box(node, column, "class" if node == path.shared_class else _ROLES[node.kind], pick)
                for step, (node, column) in enumerate(zip(path.nodes[:-1], _columns(path), strict=False))
            ]
            boxes.append(end)
            # From the recommended item backwards, so that its relation becomes the attribute's caption.
            for step in reversed(range(len(path.edges))):
                link = self._link(boxes[step], boxes[step + 1], path.edges[step], pick)
                if self.influence and path.nodes[0].kind is Kind.HISTORY and not path.edges[step].weights:
                    share = float(
                        self.influence.shares(rank - 1)[self.history.items == path.nodes[0].number][0]
                    )
                    shares[link] = shares.get(link, 0) + share
                    if not step:
                        link.tooltip += f"\nInfluence on {end.label}: {share:+.0%} of the strongest item's"
        for link, share in shares.items():  # of a link that serves several items, the most
            self._influences[link] = max(self._influences.get(link, 0), share)
        return end

    def scale_weights(self) -> None:
        """Thickness by influence, or else by attention against the strongest edge on show."""
        for link, share in self._influences.items():
            link.weight = round(0.4 + 2.2 * min(share, _THICKEST), 2)
        strongest = max((link.weight for link in self._weighted), default=0) or 1
        for link in self._weighted:
            link.weight = round(0.4 + 2.2 * (link.weight / strongest) ** 0.5, 2)

    def _crowd(self, path: Path, step: int, column: int, pick: str) -> Box | None:
        """A box for all who have both items, in place of the one user on the path. Attention is to that one."""
        node, edges = path.nodes[step], path.edges[step - 1 : step + 1]
        if node.kind is not Kind.USER or any(edge.weights or edge.relation != INTERACTED for edge in edges):
            return None
        start, end = path.nodes[step - 1], path.nodes[step + 1]
        if (key := (start, end, column)) not in self.boxes:
            label, one = self.wording.crowd(self.dataset, start, end), self.wording.label(self.dataset, node)
            self.boxes[key] = Box(
                f"n{len(self.boxes)}", "user", label, column, f"{label}\nOne of them is user {one}"
            )
            self.nodes[self.boxes[key]] = node
        self.boxes[key].picks += [pick] * (pick not in self.boxes[key].picks)
        return self.boxes[key]

    def _box(self, node: Node, column: int, role: Role, pick: str) -> Box:
        # An attribute on both sides of its class is drawn twice, so that every path runs left to right.
        key = (node, column)
        if key not in self.boxes:
            label = self.wording.label(self.dataset, node)
            self.boxes[key] = Box(f"n{len(self.boxes)}", role, label, column, self._about(node, label, role))
            self.boxes[key].caption = _CAPTIONS.get(node.kind, "")
            self.nodes[self.boxes[key]] = node
        box = self.boxes[key]
        if pick not in box.picks:
            box.picks.append(pick)
        return box

    def _link(self, source: Box, target: Box, edge: Edge, pick: str) -> Link:
        """Join two boxes that follow each other on a path."""
        left, right = sorted((source, target), key=lambda box: box.column)
        head, relation, tail = self._fact(source, target, edge)
        key = (left, right, edge.relation, head)
        if key not in self.links:
            miscited = Kind.MISCITED in (self.nodes[source].kind, self.nodes[target].kind)
            dashed = miscited or edge.relation in (BROADER, UNVERIFIED)
            link = self.links[key] = Link(left.id, right.id, dashed=dashed)
            self._label(link, source, target, edge)
            if edge.relation == UNVERIFIED:
                link.tooltip = f"The link between {source.label} and {target.label} is {relation}"
            else:
                link.fact, link.tooltip = (
                    (head.id, relation, tail.id),
                    f"{head.label} → {relation} → {tail.label}",
                )
            if edge.relation >= 0:
                facts = count_of(self._triple_counts[edge.relation], "fact", "facts")
                link.tooltip += f"\n{facts} of this kind in the graph"
            if edge.weights:
                along, against = edge.weights
                link.tooltip += (
                    f"\nAttention to {target.label}: {along:.3g}\nAttention to {source.label}: {against:.3g}"
                )
                link.weight = along
                self._weighted.add(link)
        if pick not in self.links[key].picks:
            self.links[key].picks.append(pick)
        return self.links[key]

    def _fact(self, source: Box, target: Box, edge: Edge) -> tuple[Box, str, Box]:
        """The edge as head, relation and tail, whichever way the path walks along it."""
        relation, towards_item = self.wording.direction(self.dataset, edge)
        if edge.relation == BROADER:
            along = not edge.reversed
        elif edge.relation == INTERACTED:
            along = source.role == "user"
        else:
            leaves_item = self.nodes[source].kind in ITEM_KINDS or self.nodes[target].kind not in ITEM_KINDS
            along = leaves_item != towards_item
        return (source, relation, target) if along else (target, relation, source)

    def _label(self, link: Link, source: Box, target: Box, edge: Edge) -> None:
        """Word the link, and make its relation the caption of an attribute that has none yet."""
        shape = next((box for box in (source, target) if box.role in ("attribute", "class")), None)
        if not shape and source.role == "history":
            # The label stands over the history item, so it says what that is to the other item.
            edge = edge._replace(reversed=not edge.reversed)
        link.label = self.wording.relation(self.dataset, edge)
        if shape and edge.relation >= 0:
            shape.caption = shape.caption or link.label
        link.labelled = edge.relation not in (BROADER, INTERACTED) and not (
            shape and shape.caption == link.label
        )

    @cached_property
    def _triple_counts(self) -> Ints:
        """By relation. `relation_counts` would count a triple between two items once for each."""
        return np.bincount(self.dataset.graph.triples[:, 1], minlength=len(self.dataset.graph.relations))

    def _about(self, node: Node, label: str, role: Role) -> str:
        data, words = self.dataset, self.words
        if node.number < 0:
            return label if node == UNNAMED_ITEM else f"{label}\nNot in this dataset"
        if node.kind is Kind.USER:
            return f"{label}\n{count_of(data.train.user_counts[node.number], words.noun, words.plural)} in training"
        if node.kind is Kind.ATTRIBUTE:
            return "\n".join([label, *self._attribute_counts(node.number)])
        users = count_of(data.train.item_counts[node.number], "user", "users")
        facts = count_of(
            data.graph.facts.starts[node.number + 1] - data.graph.facts.starts[node.number], "fact", "facts"
        )
        lines = [label, f"{users} in training · {facts}"]
        times = self.history.times[self.history.items == node.number].tolist()
        lines += [f"{words.history.capitalize()}: {date_text(time)}" for time in times if not isnan(time)]
        if role == "item" and not times:
            lines.append("Not in this history")
        return "\n".join(lines)

    def _attribute_counts(self, attribute: int) -> list[str]:
        """How many items have it, as the explainer counted them."""
        graph, words = self.dataset.graph, self.words
        own, df = self.counted.count(self.history.items)[attribute], self.counted.df[attribute]
        described = count_of(graph.n_described, words.noun, words.plural)
        lines = [
            f"{own:,} of the {count_of(len(self.history), words.noun, words.plural)} in this history",
            f"{df:,} of all {described}" + " with facts" * (graph.n_described < graph.n_items),
        ]
        return lines + ["Its narrower kinds are counted too"] * bool(df > graph.reach().df[attribute])
