"""A plain reading of the embedding explainers, on ids: every candidate is listed and scored on its own."""

from collections import defaultdict

import numpy as np


def score(model, heads, relations, tails):
    """Of each triple, as the model's paper defines it; higher is more plausible."""
    queries = model.query(heads, relations)
    return -(queries - tails).norm(dim=-1) if model.by_distance else (queries * tails).sum(-1)


class PlainPaths:
    def __init__(self, triples, vectors, commonplace=0.5):
        self.vectors, self.facts, holders = vectors, defaultdict(list), defaultdict(set)
        for item, relation, attribute in triples:
            self.facts[item].append((relation, attribute))
            holders[attribute].add(item)
        self.catalogue = list(self.facts)
        self.common = {a for a, items in holders.items() if len(items) > commonplace * len(self.catalogue)}

    def steps(self, start, end):
        return [(r, a, s, end) for r, a in self.facts[start] for s, b in self.facts[end] if a == b]

    def candidates(self, history, item):
        """Tuples of item, relation, attribute, relation, item and so on."""
        last_steps = {h: self.steps(h, item) for h in history}
        if not any(last_steps.values()):
            last_steps |= {m: self.steps(m, item) for m in self.catalogue if m != item}
        paths = []
        for h in history:
            paths += [(h, *step) for step in last_steps[h]] or [
                (h, *first, *second)
                for middle, seconds in last_steps.items()
                if seconds
                for first in self.steps(h, middle)
                for second in seconds
            ]
        return [path for path in paths if not self.common & set(path[2::4])] or paths

    def cosines(self, history, item):
        user = sum(self.vectors["item"].get(h, 0) for h in history)
        found = {}
        for path in self.candidates(history, item):
            kinds = ("item", "relation", "attribute", "relation") * 3
            total = sum(self.vectors[kind][part] for kind, part in zip(kinds, path, strict=False))
            found[path] = total @ user / np.linalg.norm(total) / np.linalg.norm(user)
        return found


def as_ids(dataset, explanation):
    (path,) = explanation.paths
    parts = [path.nodes[0].id(dataset)]
    for edge, node in zip(path.edges, path.nodes[1:], strict=True):
        parts += [dataset.graph.relations.ids[edge.relation], node.id(dataset)]
    return tuple(parts)


def plain_copy(explainer):
    """The plain reading of a fitted explainer's graph and vectors."""
    data, vectors = explainer.dataset, explainer.vectors
    graph, facts = data.graph, data.graph.facts
    triples = [
        (data.items.ids[item], graph.relations.ids[relation], graph.attributes.ids[attribute])
        for item, relation, attribute in zip(facts.items, facts.relations, facts.attributes, strict=True)
    ]
    by_id = {
        "item": zip(data.items.ids, vectors.entities[graph.item_entities].astype(float), strict=True),
        "attribute": zip(graph.attributes.ids, vectors.entities.astype(float), strict=False),
        "relation": zip(graph.relations.ids, vectors.relations.astype(float), strict=True),
    }
    return PlainPaths(
        triples, {kind: dict(pairs) for kind, pairs in by_id.items()}, explainer.settings.commonplace
    )
