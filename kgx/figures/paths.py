"""A list's explanations as one diagram: history on the left, recommendations on the right."""

from datetime import UTC, datetime, timedelta
from math import isnan

from kgx.data.dataset import Dataset
from kgx.data.interactions import History
from kgx.explainers.explained import ExplainedList
from kgx.explainers.explanation import BROADER, INTERACTED, UNVERIFIED, Edge, Explanation, Kind, Node, Path
from kgx.explainers.sentences import Wording
from kgx.figures.diagram import Box, Diagram, Link, Role, arrange

_MIDDLE, _LAST = 2, 4
_ROLES: dict[Kind, Role] = {
    Kind.HISTORY: "history",
    Kind.ITEM: "item",
    Kind.ATTRIBUTE: "attribute",
    Kind.USER: "user",
}


def date_text(seconds: float) -> str:
    """The day of a timestamp, or the bare number if it is no date."""
    if not 1e7 < abs(seconds) < 1e10:
        return f"time {seconds:g}"
    day = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return f"{day.day} {day:%b %Y}"


def path_diagram(explained: ExplainedList, only: str | None = None) -> Diagram:
    """The paths of the whole list, or of `only` one item. Nodes and links know which items they serve."""
    builder = _Builder(explained.dataset, explained.wording, explained.history)
    for rank, (item, found) in enumerate(zip(explained.item_ids, explained.explanations, strict=True), 1):
        if only in (None, item):
            builder.add(found, rank)
    builder.scale_weights()
    headings = (builder.words.history, "in common", "recommended") if builder.links and only is None else ()
    return arrange(list(builder.boxes.values()), list(builder.links.values()), headings)


def _columns(path: Path) -> list[int]:
    """History items stay on the left, so a path through two of them zigzags and needs no more room."""
    inner = path.nodes[1:-1]
    if any(node.kind is Kind.HISTORY for node in inner):
        return [0, *(0 if node.kind is Kind.HISTORY else _MIDDLE for node in inner), _LAST]
    centre = inner.index(path.shared_class) if path.shared_class else len(inner) // 2
    start = min(max(_MIDDLE - centre, 1), max(_LAST - len(inner), 1))
    return [0, *(min(start + step, _LAST - 1) for step in range(len(inner))), _LAST]


class _Builder:
    def __init__(self, dataset: Dataset, wording: Wording, history: History) -> None:
        self.dataset, self.wording, self.history = dataset, wording, history
        self.words = wording.kind(dataset)
        self.boxes: dict[object, Box] = {}
        self.links: dict[object, Link] = {}
        self._weighted: set[Link] = set()

    def add(self, found: Explanation, rank: int) -> None:
        pick = self.dataset.items.ids[found.item]
        end = self._box(Node(Kind.ITEM, found.item), _LAST, "recommended", pick)
        end.mark = str(rank)
        for path in found.paths:
            boxes = [
                self._box(node, column, "class" if node == path.shared_class else _ROLES[node.kind], pick)
                for node, column in zip(path.nodes[:-1], _columns(path), strict=False)
            ]
            boxes.append(end)
            # From the recommended item backwards, so that its relation becomes the attribute's caption.
            for step in reversed(range(len(path.edges))):
                self._link(boxes[step], boxes[step + 1], path.edges[step], pick)

    def scale_weights(self) -> None:
        """Thickness by attention, against the strongest edge on show."""
        strongest = max((link.weight for link in self._weighted), default=0) or 1
        for link in self._weighted:
            link.weight = round(0.4 + 2.2 * (link.weight / strongest) ** 0.5, 2)

    def _box(self, node: Node, column: int, role: Role, pick: str) -> Box:
        # An attribute on both sides of its class is drawn twice, so that every path runs left to right.
        key = (node, column)
        if key not in self.boxes:
            label = self.wording.label(self.dataset, node)
            self.boxes[key] = Box(f"n{len(self.boxes)}", role, label, column, self._about(node, label, role))
            self.boxes[key].caption = "another user" if role == "user" else ""
        box = self.boxes[key]
        if pick not in box.picks:
            box.picks.append(pick)
        return box

    def _link(self, source: Box, target: Box, edge: Edge, pick: str) -> None:
        left, right = sorted((source, target), key=lambda box: box.column)
        key = (left, right, edge.relation)
        if key not in self.links:
            label = self.wording.relation(self.dataset, edge)
            link = self.links[key] = Link(
                left.id, right.id, label, dashed=edge.relation in (BROADER, UNVERIFIED)
            )
            shape = next((box for box in (source, target) if box.role in ("attribute", "class")), None)
            if shape and edge.relation >= 0:
                shape.caption = shape.caption or label
            link.labelled = edge.relation not in (BROADER, INTERACTED) and not (
                shape and shape.caption == label
            )
            link.tooltip = f"{source.label} — {label} — {target.label}"
            if edge.relation >= 0:
                link.tooltip += (
                    f"\n{self.dataset.graph.relation_counts[edge.relation]:,} facts of this kind in the graph"
                )
            if edge.weights:
                along, against = edge.weights
                link.tooltip += (
                    f"\nAttention to {target.label}: {along:.3g}\nAttention to {source.label}: {against:.3g}"
                )
                link.weight = along
                self._weighted.add(link)
        if pick not in self.links[key].picks:
            self.links[key].picks.append(pick)

    def _about(self, node: Node, label: str, role: Role) -> str:
        data, plural = self.dataset, self.words.plural
        if node.number < 0:
            return f"{label}\nNot in this dataset"
        if node.kind is Kind.USER:
            return f"{label}\n{data.train.user_counts[node.number]:,} {plural}"
        if node.kind is Kind.ATTRIBUTE:
            reach = data.graph.reach(1 if role == "class" else 0)
            own = reach.count(self.history.items)[node.number]
            here = f"{own:,} of the {len(self.history):,} {plural} in this history"
            return f"{label}\n{here}\n{reach.df[node.number]:,} of all {data.graph.n_described:,}"
        facts = data.graph.facts.starts[node.number + 1] - data.graph.facts.starts[node.number]
        lines = [label, f"{data.train.item_counts[node.number]:,} users · {facts:,} facts"]
        times = self.history.times[self.history.items == node.number].tolist()
        lines += [
            f"{self.words.history.capitalize()}: {date_text(time)}" for time in times if not isnan(time)
        ]
        if role == "item":
            lines.append("Not in this history")
        return "\n".join(lines)
