"""The three scoring functions, on real vectors. A complex vector holds its real parts, then its imaginary.

Each model turns the known end of a triple and its relation into a *query*, and scores an answer by its
distance from the query or its dot product with it. So many answers are scored in one matrix product.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor

from kgx.core.arrays import Floats, Ints
from kgx.embeddings.link_prediction import Scorer


class Model(ABC):
    parts: ClassVar[int]  # real numbers in each dimension
    by_distance: ClassVar[bool]
    relation_rate: ClassVar[float]  # times the entities' rate: a relation takes part in every step

    @abstractmethod
    def query(self, known: Tensor, relations: Tensor) -> Tensor:
        """The query for the tail of (known, relation, ?)."""

    @abstractmethod
    def inverse(self, relations: Tensor) -> Tensor:
        """The relations that lead from tail to head: a head is asked for as the tail of these."""

    @abstractmethod
    def identity(self, like: Tensor) -> Tensor:
        """Relation vectors that leave an entity where it is."""

    def rigid(self, relations: Tensor) -> Tensor:
        """The nearest relation vectors that keep all distances between entities."""
        return relations

    def constrain(self, relations: Tensor) -> Tensor:
        """The nearest relation vectors that the model allows."""
        return relations

    @abstractmethod
    def first_relations(self, noise: Tensor) -> Tensor:
        """The relation vectors to start from, given standard normal noise."""

    def offsets(self, answers: Tensor) -> Tensor:
        """What to add to query · answer so that it ranks answers as the model's paper does.

        −‖q − a‖²/2 is q · a − ‖a‖²/2, and a term that is the same for every answer.
        """
        lengths: Tensor = torch.linalg.vector_norm(answers, dim=-1)
        return lengths.square() * (-0.5 if self.by_distance else 0)

    def scorer(self, entities: Tensor, relations: Tensor) -> Scorer:
        """Ranks every entity as an answer, for link prediction."""
        offsets, inverses = self.offsets(entities), self.inverse(relations)

        def scores(known: Ints, asked: Ints, for_tails: bool) -> Floats:
            rows, kinds = (torch.as_tensor(column, device=entities.device) for column in (known, asked))
            queries = self.query(entities[rows], (relations if for_tails else inverses)[kinds])
            return torch.addmm(offsets, queries, entities.T).cpu().numpy()

        return scores


class TransE(Model):
    """−‖h + r − t‖₂ (Bordes et al., 2013)."""

    parts, by_distance, relation_rate = 1, True, 0.3

    def query(self, known: Tensor, relations: Tensor) -> Tensor:
        return known + relations

    def inverse(self, relations: Tensor) -> Tensor:
        return -relations

    def identity(self, like: Tensor) -> Tensor:
        return torch.zeros_like(like)

    def first_relations(self, noise: Tensor) -> Tensor:
        return self.identity(noise)


class ComplEx(Model):
    """Re⟨h, r, conj t⟩ (Trouillon et al., 2016)."""

    parts, by_distance, relation_rate = 2, False, 0.05

    def query(self, known: Tensor, relations: Tensor) -> Tensor:
        (a, b), (c, d) = known.chunk(2, -1), relations.chunk(2, -1)
        return torch.cat([a * c - b * d, a * d + b * c], -1)

    def inverse(self, relations: Tensor) -> Tensor:
        real, imaginary = relations.chunk(2, -1)
        return torch.cat([real, -imaginary], -1)

    def identity(self, like: Tensor) -> Tensor:
        real, imaginary = like.chunk(2, -1)
        return torch.cat([torch.ones_like(real), torch.zeros_like(imaginary)], -1)

    def rigid(self, relations: Tensor) -> Tensor:
        return relations / torch.hypot(*relations.chunk(2, -1)).tile(2)

    def first_relations(self, noise: Tensor) -> Tensor:
        return self.rigid(noise)


class RotatE(ComplEx):
    """−‖h ∘ r − t‖₂, where every |rᵢ| is 1 (Sun et al., 2019)."""

    by_distance, relation_rate = True, 0.1

    def constrain(self, relations: Tensor) -> Tensor:
        return self.rigid(relations)


MODELS: dict[str, Model] = {"TransE": TransE(), "RotatE": RotatE(), "ComplEx": ComplEx()}
