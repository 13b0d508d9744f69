"""PEARLM's decoding: which tokens the graph allows next, the Transformer in NumPy, and the beam search."""

from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Bools, Floats, Ints, expand, row_starts
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.walks import Askers, Steps, Walks, best_within
from kgx.storage.cache import Record

EPSILON = 1e-5  # of layer normalisation


class Branches:
    """The edges that one hop may take, by node and then by relation. A branch is one node's edges of one relation."""

    def __init__(self, edges: Edges, allowed: Bools) -> None:
        keys = edges.heads[allowed].astype(np.int64) * edges.n_relations + edges.relations[allowed]
        order = np.argsort(keys, kind="stable")
        self._keys, first = np.unique(keys[order], return_index=True)
        self._n_relations = edges.n_relations
        heads, self.relations = np.divmod(self._keys, edges.n_relations)  # of each branch
        self.of_node = row_starts(heads, edges.n_nodes)  # where each node's branches begin
        self.starts = np.append(first, len(keys))  # where each branch's tails begin
        self.tails = edges.tails[allowed][order]

    @classmethod
    def of_later_hops(cls, edges: Edges, n_items: int) -> tuple["Branches", "Branches"]:
        """The second hop leaves an item, and the third arrives at one."""
        return cls(edges, edges.heads < n_items), cls(edges, edges.tails < n_items)

    def find(self, nodes: Ints, relations: Ints) -> Ints:
        return self._keys.searchsorted(nodes.astype(np.int64) * self._n_relations + relations)


class Context(NamedTuple):
    """What the Transformer holds after the tokens so far, for each sequence."""

    outputs: Floats  # a token's logit is its vector times this
    memory: list[Floats]  # for each layer: sequences by positions by keys and values

    def log_probabilities(self, table: Floats, sequences: Ints, tokens: Ints) -> Floats:
        """That each of these tokens comes next in its sequence, among all the tokens of the table."""
        logits = self.outputs @ table.T
        logits -= logits.max(axis=1, keepdims=True)
        chosen = logits.take(sequences * len(table) + tokens)
        return np.asarray(chosen - np.log(np.exp(logits, out=logits).sum(axis=1))[sequences])


class Transformer:
    """A GPT-2 decoder, which reads one token at a time. `networks.language` has the same in torch."""

    def __init__(self, arrays: Record, heads: int) -> None:
        self._arrays, self._heads = arrays, heads

    def start(self, vectors: Floats) -> Context:
        nothing = np.zeros((len(vectors), 0, 2 * vectors.shape[1]), np.float32)
        empty = Context(vectors, [nothing] * len(self._arrays["attend"]))
        return self.read(empty, np.arange(len(vectors)), vectors)

    def read(self, context: Context, rows: Ints, vectors: Floats) -> Context:
        """These sequences, each with one more token, given by its vector."""
        (count, size), position, memory = vectors.shape, context.memory[0].shape[1], []
        hidden, by_head = vectors + self._arrays["positions"][position], (self._heads, size // self._heads)
        for layer, before in enumerate(context.memory):
            mixed = self._dense("attend", layer, self._norm(2 * layer, hidden))
            memory.append(np.concatenate([before[rows], mixed[:, None, size:]], axis=1))
            held = memory[-1].reshape(count, position + 1, 2, *by_head)
            scores = np.einsum("nhd,nthd->tnh", mixed[:, :size].reshape(count, *by_head), held[:, :, 0])
            weights = np.exp((scores - scores.max(axis=0)) / by_head[1] ** 0.5)
            seen = np.einsum("tnh,nthd->nhd", weights / weights.sum(axis=0), held[:, :, 1])
            hidden = hidden + self._dense("merge", layer, seen.reshape(count, size))
            wide = self._dense("widen", layer, self._norm(2 * layer + 1, hidden))
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
            hidden = hidden + self._dense("narrow", layer, wide)
        return Context(self._norm(-1, hidden), memory)

    def _dense(self, name: str, layer: int, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self._arrays[name][layer] + self._arrays[f"{name}_bias"][layer])

    def _norm(self, number: int, hidden: Floats) -> Floats:
        centred = hidden - hidden.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + EPSILON)
        return np.asarray(scaled * self._arrays["gains"][number] + self._arrays["shifts"][number])


class ConstrainedSearch:
    """Beam search over tokens, in which only those that follow a real edge may come next.

    The last token is not cut to the beam: every item that can end one of its sequences is a candidate.
    """

    def __init__(self, arrays: Record, edges: Edges, heads: int, beam: int) -> None:
        self.edges, self._beam, self._transformer = edges, beam, Transformer(arrays, heads)
        self._nodes = np.vstack([arrays["entity_vectors"], arrays["user_vectors"]])
        self._items, self._relations = self._nodes[: len(arrays["item_counts"])], arrays["relation_vectors"]
        self._hops = Branches.of_later_hops(edges, len(self._items))
        self.width = beam * edges.n_nodes

    def __call__(self, askers: Askers) -> Walks:
        walks, read = Walks.starting(askers), self._transformer.read
        interacts = self._relations[np.full(len(walks), self.edges.interacts)]
        context = read(self._transformer.start(askers.vectors), walks.owners, interacts)
        steps = walks.first_steps(self.edges)
        sequences = steps.walks  # the row of `context` that each step goes on from
        logarithms = context.log_probabilities(self._items, sequences, steps.nodes)
        for branches, table in zip(self._hops, (self._nodes, self._items), strict=True):
            kept = self._best(walks, steps.walks, logarithms)
            walks = walks.extended(steps.take(kept), logarithms[kept])
            context = read(context, sequences[kept], self._nodes[walks.last.nodes])

            rows, options = expand(branches.of_node, walks.last.nodes)
            logarithms = context.log_probabilities(self._relations, rows, branches.relations[options])
            kept = self._best(walks, rows, logarithms)
            rows, options, of_relation = rows[kept], options[kept], logarithms[kept]
            context = read(context, rows, self._relations[branches.relations[options]])

            sequences, places = expand(branches.starts, options)
            nodes = branches.tails[places]
            is_other = nodes != askers.nodes[walks.owners[rows]][sequences]
            sequences, nodes = sequences[is_other], nodes[is_other]
            steps = Steps(rows[sequences], branches.relations[options][sequences], nodes)
            logarithms = of_relation[sequences] + context.log_probabilities(table, sequences, nodes)
        return walks.extended(steps, logarithms)

    def _best(self, walks: Walks, rows: Ints, logarithms: Floats) -> Ints:
        """Of these ways to go on from walks, those that stay in their asker's beam."""
        return best_within(walks.owners[rows], walks.log_probabilities[rows] + logarithms, self._beam)
