"""Orientation: an optional step of ours, which the first paper lacks, that leans paths to rare attributes.

Moving all entities by one translation (TransE) or one rotation (RotatE, ComplEx) changes no triple's score.
But it changes how far each relation's vector points along a typical user's, and that is much of a path's
cosine. Left to the random start, one seed explains most films by their genre, and the next by awards.

So the move is chosen on purpose. For each relation, take the typical path through it, less its two items:
the mean attribute and twice the relation. Its length along the mean item is made to rise with the
specificity of the relation's attributes, at the slope `rarity`.
"""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.linalg import vector_norm

from kgx.core.arrays import Floats, Ints
from kgx.core.graph import KnowledgeGraph
from kgx.embeddings.models import Model

_STEPS = 100
_FIRST_STEP = 0.05  # how far it moves the mean item, as a share of that one's length


def oriented(model: Model, graph: KnowledgeGraph, table: Floats, rarity: float) -> Floats:
    """The same table with every entity that has a vector moved."""
    facts, counts = graph.facts, graph.relation_counts
    if np.count_nonzero(counts) < 2:
        return table

    def mean_by_relation(rows: Ints) -> Tensor:
        shares = csr_array((1 / counts[facts.relations], (facts.relations, rows)), (len(counts), len(table)))
        return torch.as_tensor(shares @ table)

    specificities = graph.reach().specificity[facts.attributes]
    wanted = torch.as_tensor(
        rarity * np.bincount(facts.relations, specificities, len(counts)) / np.maximum(counts, 1)
    )
    weights = torch.as_tensor(counts**0.5 / (counts**0.5).sum())
    item = torch.as_tensor(counts / counts.sum()) @ mean_by_relation(graph.item_entities[facts.items])
    attributes, relations = (
        mean_by_relation(facts.attributes),
        torch.as_tensor(table[graph.n_entities :]).double(),
    )

    move = model.identity(item)
    for step in range(_STEPS):
        user = model.query(item, move.requires_grad_())
        along = (
            (model.query(attributes, move) + 2 * relations) @ user / (vector_norm(user) * vector_norm(item))
        )
        errors = along - wanted
        (slope,) = torch.autograd.grad(weights @ (errors - weights @ errors).square(), move)
        with torch.no_grad():
            effect = vector_norm(model.query(item, move + slope) - user) / vector_norm(item)
            if not effect > 0:
                break
            move = model.rigid(move - slope * _FIRST_STEP * (1 - step / _STEPS) / effect)

    entities = np.unique(graph.triples[:, [0, 2]])
    table = table.copy()
    table[entities] = model.query(torch.as_tensor(table[entities]), move.detach().float()).numpy()
    return table
