"""A plain networkx reading of docs/methods.md. It shares no code with kgx, and makes no attempt at speed."""

import math
from statistics import fmean

import networkx as nx


def smooth(values):
    distinct = sorted(set(values))
    if len(distinct) == 1:
        return {distinct[0]: 1.0}
    averages = distinct[:1]
    for value in distinct[1:]:
        averages.append(0.7 * averages[-1] + 0.3 * value)
    return {
        v: (s - averages[0]) / (averages[-1] - averages[0]) for v, s in zip(distinct, averages, strict=True)
    }


class Plain:
    """Histories map item ids to times (None if unknown)."""

    def __init__(self, triples, hierarchy=()):
        self.graph, self.classes = nx.MultiGraph(), nx.DiGraph()
        for item, relation, attribute in triples:
            self.graph.add_edge(("item", item), ("attribute", attribute), key=relation)
        self.classes.add_edges_from((child, parent) for child, parent in hierarchy if child != parent)
        self.catalogue = [name for kind, name in self.graph if kind == "item"]

    def _next_to(self, *node):
        return {name for _, name in self.graph[node]} if node in self.graph else set()

    def relations(self, item, attribute):
        return set(self.graph.get_edge_data(("item", item), ("attribute", attribute), default={}))

    def children(self, attribute):
        return set(self.classes.predecessors(attribute)) if attribute in self.classes else set()

    def reached(self, item, levels=0):
        """What the item has or reaches, with the levels climbed."""
        heights = dict.fromkeys(self._next_to("item", item), 0)
        for level in range(1, levels + 1):
            for below in [a for a in heights if a in self.classes]:
                for parent in self.classes.successors(below):
                    heights.setdefault(parent, level)
        return heights

    def holders(self, attribute, levels=0):
        items = self._next_to("attribute", attribute)
        for child in self.children(attribute) if levels else ():
            items |= self.holders(child, levels - 1)
        return items

    def idf(self, attribute, levels=0):
        return math.log(len(self.catalogue) / max(len(self.holders(attribute, levels)), 1))

    def commonplace(self, attribute, levels=0):
        return len(self.holders(attribute, levels)) > len(self.catalogue) / 2

    def explod(self, attribute, history, items):
        def share(some):
            return sum(len(self.relations(item, attribute)) for item in some) / len(some)

        return (0.5 * share(history) + 0.5 * share(items)) * self.idf(attribute)

    def explod2(self, attribute, history, items):
        below = sum(self.explod(child, history, items) for child in self.children(attribute))
        return self.explod(attribute, history, items) + self.idf(attribute, 1) * below

    def pem(self, attribute, history, items):
        holders = self.holders(attribute, 2)
        lift = (len(holders & set(history)) / len(history)) / (len(holders) / len(self.catalogue))
        return lift * math.log(len(holders))

    def candidates(self, method, history, item):
        """By attribute, the history items that share it with `item` on a path of at most five nodes."""
        levels = {"explod2": 1, "pem": 2}.get(method, 0)
        found, own = {}, self.reached(item, levels)
        for other in history:
            for attribute, height in self.reached(other, levels).items():
                if attribute in own and own[attribute] + height <= 2:
                    found.setdefault(attribute, []).append(other)
        if method == "pem":
            found = {a: sharing for a, sharing in found.items() if self.holders(a)}

            def covers(attribute):
                return len(self.holders(attribute, 2) & set(history))

            found = {
                a: s for a, s in found.items() if all(covers(c) < covers(a) for c in self.children(a))
            } or found
        return {a: sharing for a, sharing in found.items() if not self.commonplace(a, levels)} or found

    def bridges(self, history, item):
        """Every (a, m, b) of a path h – a – m – b – item."""
        known = {attribute for other in history for attribute in self.reached(other)}
        found = [
            (a, m, b)
            for b in self.reached(item)
            for m in self.holders(b)
            for a in known & set(self.reached(m))
        ]
        return [(a, m, b) for a, m, b in found if not (self.commonplace(a) or self.commonplace(b))] or found

    def scores(self, method, history, items, item):
        """The score of every candidate, by its attributes."""
        score = getattr(self, method)
        if candidates := self.candidates(method, history, item):
            return {(a,): score(a, history, items) for a in candidates}
        pairs = {(a, b) for a, _, b in self.bridges(history, item)}
        return {pair: fmean(score(a, history, items) for a in pair) for pair in pairs}

    def popularity(self, attribute, item):
        def count(a, relation):
            return sum(relation in self.relations(holder, a) for holder in self.holders(a))

        relation = max(sorted(self.relations(item, attribute)), key=lambda r: count(attribute, r))
        pool = {}
        for ends in self.graph.edges(keys=True):
            if ends[2] == relation:
                name = min(ends[:2])[1]
                pool[name] = pool.get(name, 0) + 1
        return smooth(pool.values())[pool[attribute]]

    def class_popularity(self, attribute):
        pool = {b: len(self.holders(b, 1)) for b in self.classes if self.children(b) and self.holders(b, 1)}
        return smooth(pool.values())[pool[attribute]]

    def specificity(self, attribute, levels=0):
        return self.idf(attribute, levels) / math.log(len(self.catalogue))

    def metrics(self, history, rows):
        """`rows` are (item, cited items, attributes, the middle item of a bridge or None)."""
        recency, lir, floored, sep, specificity = recencies(history), [], [], [], []
        for item, cited, attributes, middle in rows:
            if not cited:
                for values in (lir, floored, sep, specificity):
                    values.append(0)
                continue
            if timed := [recency[other] for other in cited if other in recency]:
                lir.append(fmean(timed))
                floored.append(fmean(map(math.floor, timed)))
            key = attributes[-1]
            broader = len(attributes) == 1 and not all(self.relations(other, key) for other in [item, *cited])
            nexts = [item] if len(attributes) == 1 else [middle, item]
            sep.append(
                self.class_popularity(key) if broader else fmean(map(self.popularity, attributes, nexts))
            )
            specificity.append(self.specificity(key, int(broader)))
        citations = [other for row in rows for other in row[1]]
        return {
            "lir": fmean(lir) if recency and lir else math.nan,
            "lir_published": fmean(floored) if recency and lir else math.nan,
            "sep": fmean(sep),
            "specificity": fmean(specificity),
            "etd": len({row[2][-1] for row in rows if row[2]}) / len(rows),
            "etd_published": len({a for row in rows for a in row[2]}) / len(rows),
            "coverage": fmean(bool(row[1]) for row in rows),
            "lid": len(set(citations)) / len(citations) if citations else math.nan,
        }


def recencies(history):
    times = {item: time for item, time in history.items() if time is not None}
    if len(set(times.values())) < 2:
        return {}
    smoothed = smooth(times.values())
    return {item: smoothed[time] for item, time in times.items()}


def latest(history, items):
    """The three most recent; of equal times, and among those with none, the lower id."""
    return sorted(items, key=lambda item: (history[item] is None, -(history[item] or 0), len(item), item))[:3]


def history_of(dataset, user):
    own = dataset.train.history(user)
    return {
        dataset.items.ids[i]: None if math.isnan(t) else t
        for i, t in zip(own.items, own.times.tolist(), strict=True)
    }
