"""A dataset's distributions, and the neighbourhood of one of its nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from kgx.core.accounts import Account
from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.explanation import BROADER, Edge, Kind, Node
from kgx.core.paths import edges_between
from kgx.figures import theme
from kgx.figures.diagram import Box, Diagram, Link, Role, arrange
from kgx.figures.table import Column, Table
from kgx.io.dataset_statistics import Statistics
from kgx.text.phrasebook import count_of
from kgx.text.sentences import Wording

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

_ATTRIBUTES, _NEIGHBOURS, _ITEMS, _CLASSES = 8, 7, 10, 4  # how many of each fit on a screen


def distributions(summary: Statistics, things: str) -> dict[str, tuple[float, go.Figure]]:
    """The median and the chart of each of a dataset's distributions, by title. `things` names its items."""
    charts = {
        "History length": (summary.history_lengths, things, "users", theme.HISTORY),
        "Item popularity": (summary.item_popularity, "users", things, theme.HISTORY),
        "Item degree": (summary.item_degrees, "facts", things, theme.ATTRIBUTE),
        "Attribute degree": (summary.attribute_degrees, things, "attributes", theme.ATTRIBUTE),
    }
    return {
        title: (float(np.median(chart[0])), distribution(*chart))
        for title, chart in charts.items()
        if len(chart[0])
    }


def distribution(values: Ints, measure: str, counted: str, colour: str) -> go.Figure:
    """How many of the `counted` have 1, 2–3, 4–7, ... of the `measure`: bins that suit a long tail."""
    import plotly.graph_objects as go

    powers, counts = np.unique(np.frexp(values)[1] - 1, return_counts=True)
    ranges = [f"{2**power:,}–{2 ** (power + 1) - 1:,}" if power else "1" for power in powers.tolist()]
    hover = f"%{{y:,}} {theme.plain(counted)} with %{{customdata}} {theme.plain(measure)}<extra></extra>"
    bars = go.Bar(
        x=powers + 0.5, y=counts, width=0.92, customdata=ranges, marker_color=colour, hovertemplate=hover
    )
    ticks = np.arange(powers[0], powers[-1] + 2, (powers[-1] - powers[0]) // 6 + 1)
    marks = {"tickvals": ticks, "ticktext": [f"{2**tick:,}" for tick in ticks.tolist()], "tickangle": 0}
    return theme.styled(
        go.Figure(bars),
        height=200,
        margin={"t": 8},
        xaxis={
            "title": theme.plain(measure),
            "fixedrange": True,
            "range": [powers[0] - 0.2, powers[-1] + 1.2],
            **marks,
        },
        yaxis={"title": theme.plain(counted), "fixedrange": True},
    )


def pick_of(dataset: Dataset, node: Node) -> str:
    """The node as it stands in the URL."""
    if node.kind is Kind.ATTRIBUTE:
        return f"attribute:{dataset.graph.attributes.ids[node.number]}"
    return f"item:{dataset.items.ids[node.number]}"


def node_of(dataset: Dataset, pick: str) -> Node | None:
    kind, _, id_ = pick.partition(":")
    index = (dataset.graph.attributes if kind == "attribute" else dataset.items).find(id_)
    return None if index is None else Node(Kind.ATTRIBUTE if kind == "attribute" else Kind.ITEM, index)


def about(dataset: Dataset, wording: Wording, node: Node) -> str:
    """The node's counts, in a few words."""
    graph = dataset.graph
    if node.kind is not Kind.ATTRIBUTE:
        facts = graph.facts.starts[node.number + 1] - graph.facts.starts[node.number]
        parts = [dataset.train, dataset.test, *[dataset.validation] * dataset.validation_is_apart]
        training, *held_out = (int(part.item_counts[node.number]) for part in parts)
        users = count_of(training + sum(held_out), "user") + f" ({training:,} in training)" * any(held_out)
        return f"{users} · {count_of(facts, 'fact')}"
    n_items, n_below = graph.reach().df[node.number], len(_row(graph.children, node.number))
    words = [count_of(n_items, dataset.kind, wording.kind(dataset).plural)] if n_items or not n_below else []
    return " · ".join(words + ([f"{n_below:,} narrower"] if n_below else []))


def _row(matrix: csr_array, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _best(candidates: Ints, merit: Ints | Floats, limit: int) -> list[int]:
    return [int(index) for index in candidates[np.argsort(-merit[candidates], kind="stable")[:limit]]]


def neighbourhood(dataset: Dataset, wording: Wording, node: Node) -> Diagram:
    """An item with its most telling attributes and the items that share most of them, or an attribute
    with its most used items and its classes."""
    sketch, graph = _Sketch(dataset, wording), dataset.graph
    reach, popularity = graph.reach(), dataset.train.item_counts
    if node.kind is Kind.ATTRIBUTE:
        centre = sketch.box(node, "attribute", 1)
        for item in _best(reach.items_with(node.number), popularity, _ITEMS):
            sketch.join(sketch.box(Node(Kind.ITEM, item), "history", 0), centre)
        for matrix, column, caption in ((graph.children, 0, "narrower"), (graph.parents, 2, "broader")):
            for other in _best(_row(matrix, node.number), reach.df, _CLASSES):
                box = sketch.box(Node(Kind.ATTRIBUTE, other), "class", column)
                box.caption = caption
                narrow, broad = (box, centre) if caption == "narrower" else (centre, box)
                label = wording.relation(dataset, Edge(BROADER))
                tooltip, fact = f"{narrow.label} → {label} → {broad.label}", (narrow.id, label, broad.id)
                sketch.links.append(Link(box.id, centre.id, label, tooltip, dashed=True, fact=fact))
        return sketch.arranged()

    centre, shown = sketch.box(node, "history", 0), _telling_attributes(dataset, node.number)
    boxes = {attribute: sketch.box(Node(Kind.ATTRIBUTE, attribute), "attribute", 1) for attribute in shown}
    likeness = np.zeros(graph.n_items)
    for attribute, box in boxes.items():
        sketch.join(centre, box)
        likeness[reach.items_with(attribute)] += reach.idf[attribute] + 1e-3
    likeness[node.number] = 0
    merit = likeness + 1e-4 * popularity / max(popularity.max(), 1)
    for item in _best(np.flatnonzero(likeness), merit, _NEIGHBOURS):
        neighbour = sketch.box(Node(Kind.ITEM, item), "item", 2)
        for box in boxes.values():
            sketch.join(neighbour, box)
    return sketch.arranged()


def _telling_attributes(dataset: Dataset, item: int) -> list[int]:
    """A varied few: each further attribute of one relation counts for less."""
    graph, popularity = dataset.graph, dataset.train.item_counts
    facts, reach = graph.facts, graph.reach()
    rows = slice(facts.starts[item], facts.starts[item + 1])
    attributes, relations = facts.attributes[rows], facts.relations[rows]
    # Neither "English" nor an extra with one credit says much. The best are rare, yet lead to known items.
    merits = reach.idf[attributes] * np.log1p(reach.by_attribute[attributes] @ popularity - popularity[item])
    taken: Counter[int] = Counter()
    turns = []
    for at in np.argsort(-merits, kind="stable").tolist():
        taken[relations[at]] += 1
        turns.append((merits[at] / taken[relations[at]] ** 0.5, int(attributes[at])))
    turns.sort(key=lambda turn: -turn[0])
    return list(dict.fromkeys(attribute for _, attribute in turns))[:_ATTRIBUTES]


class _Sketch:
    def __init__(self, dataset: Dataset, wording: Wording) -> None:
        self.dataset, self.wording = dataset, wording
        self.nodes: dict[Box, Node] = {}
        self.links: list[Link] = []

    def box(self, node: Node, role: Role, column: int) -> Box:
        label = self.wording.label(self.dataset, node)
        tooltip = f"{label}\n{about(self.dataset, self.wording, node)}"
        box = Box(f"n{len(self.nodes)}", role, label, column, tooltip, picks=[pick_of(self.dataset, node)])
        self.nodes[box] = node
        return box

    def join(self, item: Box, attribute: Box) -> None:
        """Link the two by each fact that joins them."""
        edges = edges_between(self.dataset.graph, self.nodes[item].number, self.nodes[attribute].number)
        labels = [self.wording.relation(self.dataset, edge) for edge in edges]
        attribute.caption = attribute.caption or ", ".join(labels)
        labelled = item.role == "history" and ", ".join(labels) != attribute.caption
        facts = []
        for edge in edges:
            relation, towards_item = self.wording.direction(self.dataset, edge)
            facts.append((attribute, relation, item) if towards_item else (item, relation, attribute))
        # Parallel links lie on top of each other, so each tells of all.
        tooltip = "\n".join(f"{head.label} → {relation} → {tail.label}" for head, relation, tail in facts)
        for label, (head, relation, tail) in zip(labels, facts, strict=True):
            fact = (head.id, relation, tail.id)
            self.links.append(Link(item.id, attribute.id, label, tooltip, labelled, fact=fact))

    def arranged(self) -> Diagram:
        return arrange(list(self.nodes), self.links)


def facts_table(dataset: Dataset, node: Node) -> pd.DataFrame:
    """Every fact of the node, as the files state it."""
    import pandas as pd

    graph, facts = dataset.graph, dataset.graph.facts
    if node.kind is Kind.ATTRIBUTE:
        rows = np.flatnonzero(facts.attributes == node.number)
        others, vocabulary, counts = facts.items[rows], dataset.items, dataset.train.item_counts
        names = ("Item", "Users")
    else:
        rows = np.arange(facts.starts[node.number], facts.starts[node.number + 1])
        others, vocabulary, counts = facts.attributes[rows], graph.attributes, graph.reach().df
        names = ("Attribute", "Items with it")
    relations = zip(facts.relations[rows].tolist(), facts.reversed[rows].tolist(), strict=True)
    table = {
        names[0]: [vocabulary.labels[other] for other in others.tolist()],
        "Relation": [
            graph.relations.ids[kind] + " (towards the item)" * backwards for kind, backwards in relations
        ],
        names[1]: counts[others],
        "Id": [vocabulary.ids[other] for other in others.tolist()],
    }
    frame = pd.DataFrame(table).sort_values(names[1], ascending=False, kind="stable")
    return frame.drop(columns="Id") if frame["Id"].equals(frame[names[0]]) else frame


def files_table(accounts: Sequence[Account]) -> Table:
    """What each file or sheet was read as, and which of its columns were used."""
    columns = {
        "File or sheet": [account.name for account in accounts],
        "Read as": [account.title for account in accounts],
        "Columns": list(map(_columns_used, accounts)),
        "Remarks": [" ".join(_remarks(account)) for account in accounts],
    }
    filled = {heading: texts for heading, texts in columns.items() if any(texts)}
    return Table("files", list(map(Column, filled)), list(zip(*filled.values(), strict=True)))


def _columns_used(account: Account) -> str:
    return ", ".join(headers if headers == use else f"{headers} (as {use})" for use, headers in account.uses)


def _remarks(account: Account) -> list[str]:
    own = [f"{account.remark[:1].upper()}{account.remark[1:]}."] if account.remark else []
    return [*own, *(f"Not read: {headers} ({reason})." for reason, headers in account.reasons)]
