"""Knowledge-aware attention over the edges of a graph."""

import numpy as np
import torch
from torch import Tensor

from kgx.core.arrays import row_starts
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.networks.sparse import Pairs


class EdgeAttention:
    """π(h,r,t) = α (W_r e_t)ᵀ tanh(W_r e_h + e_r) + (1 − α) (W_r e_h)ᵀ tanh(W_r e_t + e_r)

    A node is projected once for each relation it has, not once for each edge.
    """

    def __init__(self, edges: Edges, device: torch.device) -> None:
        self.pairs = Pairs(edges.heads, edges.tails, (edges.n_nodes, edges.n_nodes), device)
        self._relations: list[tuple[int, Tensor, Tensor, Tensor, Pairs]] = []
        cuts = row_starts(edges.relations, edges.n_relations)[1:-1]
        for relation, own in enumerate(np.split(np.argsort(edges.relations, kind="stable"), cuts)):
            if len(own):
                heads, rows = np.unique(edges.heads[own], return_inverse=True)
                tails, columns = np.unique(edges.tails[own], return_inverse=True)
                places = [torch.as_tensor(array, device=device) for array in (own, heads, tails)]
                pairs = Pairs(rows, columns, (len(heads), len(tails)), device)
                self._relations.append((relation, places[0], places[1], places[2], pairs))

    @torch.no_grad()
    def weights(self, nodes: Tensor, projections: Tensor, relations: Tensor, alpha: float) -> Tensor:
        """π, softmaxed over the edges of each head."""
        scores = nodes.new_zeros(len(self.pairs.rows))
        for relation, own, head_nodes, tail_nodes, pairs in self._relations:
            heads, tails = (
                nodes.index_select(0, ends) @ projections[relation] for ends in (head_nodes, tail_nodes)
            )
            score = alpha * pairs.dots(torch.tanh(heads + relations[relation]), tails)
            if alpha < 1:
                score += (1 - alpha) * pairs.dots(heads, torch.tanh(tails + relations[relation]))
            scores[own] = score
        powers = (scores - self._over_head("max", scores)).exp()
        return powers / self._over_head("sum", powers)

    def _over_head(self, reduction: str, values: Tensor) -> Tensor:
        return torch.segment_reduce(values, reduction, offsets=self.pairs.starts).index_select(
            0, self.pairs.rows
        )
