"""Turning a choice of attribute and items into paths whose edges are the graph's own triples."""

from collections.abc import Sequence

import numpy as np

from kgx.core.explanation import BROADER, UNVERIFIED, Edge, Kind, Node, Path
from kgx.core.graph import KnowledgeGraph

MAX_CLIMB = 2  # levels of hierarchy on one path, both sides together: a path has at most five nodes

_UP, _DOWN, _UNVERIFIED = Edge(BROADER), Edge(BROADER, reversed=True), Edge(UNVERIFIED)


def fact_edge(graph: KnowledgeGraph, position: int) -> Edge:
    """The edge for one row of `graph.facts`."""
    return Edge(int(graph.facts.relations[position]), bool(graph.facts.reversed[position]))


def edges_between(graph: KnowledgeGraph, item: int, attribute: int) -> list[Edge]:
    """Parallel edges, the rarest relation first: "directed" says more than "acted in"."""
    positions = graph.facts_between(item, attribute) if min(item, attribute) >= 0 else ()
    edges = [fact_edge(graph, position) for position in positions]
    return sorted(edges, key=lambda edge: graph.relation_counts[edge.relation]) if len(edges) > 1 else edges


def edges_between_attributes(graph: KnowledgeGraph, first: int, second: int) -> list[Edge]:
    """The steps of the hierarchy and the triples that join two attributes."""
    edges = [_UP] * bool(graph.parents[first, second]) + [_DOWN] * bool(graph.parents[second, first])
    for head, tail in ((first, second), (second, first)):
        own = graph.triples[slice(*graph.triple_starts[head : head + 2])]
        edges += [Edge(relation, head != first) for relation in own[own[:, 2] == tail, 1].tolist()]
    return edges


def climb(graph: KnowledgeGraph, item: int, attribute: int) -> tuple[list[Edge], list[Node]]:
    """The shortest way from an item up to `attribute`: its first step's edges, and the attributes below it."""
    if (edges := edges_between(graph, item, attribute)) or min(item, attribute) < 0:
        return edges, []
    children = graph.children.indices[graph.children.indptr[attribute] : graph.children.indptr[attribute + 1]]
    for levels in range(MAX_CLIMB):
        reach = graph.reach(levels)
        reached = np.intersect1d(children, reach.attributes_of(item), assume_unique=True)
        if len(reached):
            child = int(reached[reach.df[reached].argmin()])
            edges, below = climb(graph, item, child)
            return edges, [*below, Node(Kind.ATTRIBUTE, child)]
    return [], []


def shared_paths(graph: KnowledgeGraph, cited: Sequence[Node], shared: Node, item: int) -> tuple[Path, ...]:
    """A path from each cited item, through the attribute or class that it shares with `item`."""
    endings, descent = climb(graph, item, shared.number)
    ascents = [climb(graph, node.number, shared.number) for node in cited]
    # Of parallel edges, take the relation that most of the items have, so that they read as one statement.
    last = max(endings, key=lambda edge: sum(edge in edges for edges, _ in ascents), default=_UNVERIFIED)
    tail = (shared, *descent[::-1], Node(Kind.ITEM, item))
    tail_edges = (_DOWN,) * len(descent) + (last,)
    paths = []
    for node, (edges, ascent) in zip(cited, ascents, strict=True):
        first = last if last in edges else edges[0] if edges else _UNVERIFIED
        paths.append(Path((node, *ascent, *tail), (first, *(_UP,) * len(ascent), *tail_edges)))
    return tuple(paths)


def alternating_path(graph: KnowledgeGraph, nodes: Sequence[Node]) -> Path:
    """The path through items and attributes in turn, such as h – a – m – b – item."""
    edges: list[Edge] = []
    for before, attribute, after in zip(nodes[::2], nodes[1::2], nodes[2::2], strict=False):
        into, out = (
            edges_between(graph, n.number, attribute.number) or [_UNVERIFIED] for n in (before, after)
        )
        both = next((edge for edge in into if edge in out), None)
        edges += [both or into[0], both or out[0]]
    return Path(tuple(nodes), tuple(edges))
