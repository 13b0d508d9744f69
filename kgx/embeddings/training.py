"""The one training loop, for TransE, RotatE and ComplEx.

Three things make it fast.

- Triples are dealt into small groups, and each is asked for in both directions among all the entities of
  its group. Those negatives are already at hand, and one batched matrix product scores them.
- They come up in proportion to their degree, so the softmax takes the logarithm of that off their scores.
  It then estimates the softmax over all entities, with little noise.
- Row-wise AdaGrad touches only the entities of the batch.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from kgx.core.arrays import Ints
from kgx.embeddings.link_prediction import LinkPrediction, measure
from kgx.embeddings.models import MODELS, Model
from kgx.embeddings.orientation import oriented
from kgx.embeddings.settings import TrainingSettings
from kgx.embeddings.split import Split
from kgx.embeddings.vectors import Vectors, is_usable
from kgx.storage.cache import Record
from kgx.training.device import torch_device
from kgx.training.early_stopping import Watch

VALIDATION_TRIPLES = 500  # ranked against every entity after each epoch

_FIRST_LENGTH = 0.1  # of an entity's random vector


def train(name: str, split: Split, settings: TrainingSettings, seed: int) -> Record:
    """The `table` of the best epoch's vectors, the learning `curve`, and how training ended."""
    rng = np.random.default_rng([seed, 1])  # not the stream that the split drew from
    settings = settings.suited_to(len(split.train))
    watch = Watch(name, settings, LinkPrediction(split, split.validation[:VALIDATION_TRIPLES]))
    group = min(max(settings.negatives // 2, 2), len(split.train))
    groups, groups_per_batch = math.ceil(len(split.train) / group), max(settings.batch_size // group, 1)
    with torch_device(settings.device, settings.threads) as device:
        learner = Learner(MODELS[name], split, settings, rng, device)
        while not watch.finished:
            # The last group is filled up from the first, so that every triple is seen in every epoch.
            order = np.resize(rng.permutation(len(split.train)), (groups, group))
            batches = torch.split(torch.as_tensor(split.train[order], device=device), groups_per_batch)
            for batch in batches:
                watch.step(learner.step(batch), len(batches))
            entities, relations = learner.entities.values, learner.relations.values
            if watch.epoch(learner.model.scorer(entities, relations)):
                table = split.table(entities.cpu().numpy(), relations.cpu().numpy())
        watch.check(is_usable(table))
        if settings.is_oriented:
            table = oriented(learner.model, split.graph, table, settings.rarity)
    return {"table": table, "device": device.type, **watch.outcome()}


def assess(name: str, vectors: Vectors, split: Split, triples: Ints, settings: TrainingSettings) -> Record:
    """How well trained vectors predict these held-out triples."""
    with torch_device(settings.device, settings.threads) as device:
        parts = (vectors.entities[split.entities], vectors.relations)
        scorer = MODELS[name].scorer(*(torch.tensor(part, device=device) for part in parts))
        return measure(split, triples, scorer, name)


class Rows:
    """Vectors under row-wise AdaGrad: each row has one step size, which shrinks as its gradients add up."""

    def __init__(self, values: Tensor, rate: float) -> None:
        self.values, self._rate = values, rate
        self._squares = values.new_full((len(values),), 1e-10)

    def descend(self, rows: Tensor, gradients: Tensor) -> None:
        """A row may come more than once. The gradients are used up."""
        self._squares.index_add_(
            0, rows, torch.linalg.vector_norm(gradients, dim=1).square() / gradients.shape[1]
        )
        steps = -self._rate * self._squares[rows].rsqrt()
        self.values.index_add_(0, rows, gradients.mul_(steps[:, None]))


class Learner:
    def __init__(
        self,
        model: Model,
        split: Split,
        settings: TrainingSettings,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        def noise(rows: int) -> Tensor:
            return torch.as_tensor(rng.standard_normal((rows, self._width), np.float32), device=device)

        self.model, self._width, self._penalty = model, settings.size * model.parts, settings.regularisation
        self.entities = Rows(
            noise(len(split.entities)) * (_FIRST_LENGTH / self._width**0.5), settings.learning_rate
        )
        self.relations = Rows(
            model.first_relations(noise(split.n_relations)), settings.learning_rate * model.relation_rate
        )
        degrees = np.bincount(split.train[:, [0, 2]].ravel())
        self._log_degrees = torch.as_tensor(np.log(degrees), dtype=torch.float32, device=device)

    def step(self, batch: Tensor) -> float:
        """Learn from groups of triples, and return their mean loss."""
        model = self.model
        heads, kinds, tails = batch.unbind(-1)
        ends = torch.cat([tails, heads], 1)
        answers = embedding(ends, self.entities.values)  # groups × their entities × width
        relations = embedding(kinds, self.relations.values)
        # Query i asks for answer i: first from each head for its tail, then the other way.
        known = answers.roll(heads.shape[1], 1).requires_grad_()
        relations.requires_grad_()
        queries = model.query(known, torch.cat([relations, model.inverse(relations)], 1))

        with torch.no_grad():
            offsets = model.offsets(answers) - self._log_degrees[ends]
            log_chances = torch.baddbmm(offsets[:, None], queries, answers.mT).log_softmax(-1)
            loss = -log_chances.diagonal(dim1=1, dim2=2).mean()
            # The gradient of the loss by the scores is the softmax, less 1 at the right answer.
            errors = log_chances.exp_()
            errors.diagonal(dim1=1, dim2=2).sub_(1)
            by_queries = errors @ answers

        # A dot product and not `grad_outputs`, whose first use spends half a second importing SymPy.
        by_known, by_relations = torch.autograd.grad(
            queries.flatten() @ by_queries.flatten(), (known, relations)
        )
        with torch.no_grad():
            gradients = by_known.roll(heads.shape[1], 1).baddbmm_(errors.mT, queries)
            shrinking = self._penalty - errors.sum(1) * model.by_distance  # the second is from `offsets`
            gradients.addcmul_(answers, shrinking[..., None])

            self.entities.descend(ends.flatten(), gradients.flatten(0, 1))
            summed = torch.zeros_like(self.relations.values).index_add_(
                0, kinds.flatten(), by_relations.flatten(0, 1)
            )
            self.relations.descend(torch.arange(len(summed), device=summed.device), summed)
            self.relations.values = model.constrain(self.relations.values)
        return loss.item()
