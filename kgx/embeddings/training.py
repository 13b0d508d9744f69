"""The training loop for TransE, RotatE and ComplEx.

Three things make it fast.

- Triples are dealt into small groups, and each is asked for in both directions among all the entities of
  its group. Those negatives are already at hand, and one batched matrix product scores them.
- They come up in proportion to their degree, so the softmax takes the logarithm of that off their scores.
  It then estimates the softmax over all entities, with little noise.
- Row-wise AdaGrad touches only the entities of the batch.
"""

import math
import time

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from kgx.core.arrays import Ints
from kgx.embeddings.link_prediction import LinkPrediction, Scorer, Split, measure
from kgx.embeddings.models import MODELS, Model
from kgx.embeddings.orientation import oriented
from kgx.embeddings.settings import TrainingSettings
from kgx.embeddings.vectors import Vectors, is_usable
from kgx.storage.cache import Record
from kgx.training.device import torch_device
from kgx.training.early_stopping import EarlyStopping

VALIDATION_TRIPLES = 500  # ranked against every entity after each epoch

_FIRST_LENGTH = 0.1  # of an entity's random vector
_MOST_GROWTH = 10  # of an epoch's loss over the first step's, before training counts as diverged


def train(name: str, split: Split, settings: TrainingSettings, seed: int) -> Record:
    """The `table` of the best epoch's vectors, the learning `curve`, and how training ended."""
    rng = np.random.default_rng([seed, 1])  # not the stream that the split drew from
    settings = settings.suited_to(len(split.train))
    monitor = Monitor(name, settings, LinkPrediction(split, split.validation[:VALIDATION_TRIPLES]))
    group = min(max(settings.negatives // 2, 2), len(split.train))
    groups, groups_per_batch = math.ceil(len(split.train) / group), max(settings.batch_size // group, 1)
    with torch_device(settings.device, settings.threads) as device:
        learner = Learner(MODELS[name], split, settings, rng, device)
        while not monitor.stopped:
            # The last group is filled up from the first, so that every triple is seen in every epoch.
            order = np.resize(rng.permutation(len(split.train)), (groups, group))
            batches = torch.split(torch.as_tensor(split.train[order], device=device), groups_per_batch)
            for batch in batches:
                monitor.after_step(learner.step(batch), len(batches))
            entities, relations = learner.entities.values, learner.relations.values
            if monitor.after_epoch(learner.model.scorer(entities, relations)):
                table = split.table(entities.cpu().numpy(), relations.cpu().numpy())
        monitor.check(is_usable(table))
        if settings.is_oriented:
            table = oriented(learner.model, split.graph, table, settings.rarity)
    return {"table": table, "device": device.type, **monitor.outcome(monitor.stopped)}


def assess(name: str, vectors: Vectors, split: Split, triples: Ints, settings: TrainingSettings) -> Record:
    """How well trained vectors predict these held-out triples."""
    with torch_device(settings.device, settings.threads) as device:
        parts = (vectors.entities[split.entities], vectors.relations)
        scorer = MODELS[name].scorer(*(torch.tensor(part, device=device) for part in parts))
        return measure(split, triples, scorer, name)


class Monitor(EarlyStopping):
    """Early stopping on the validation MRR after each epoch, for our loop and for PyKEEN's."""

    def __init__(self, title: str, settings: TrainingSettings, validation: LinkPrediction) -> None:
        super().__init__(title, settings.learning_rate, settings.patience if validation.n_queries else 0)
        self.best_metrics: Record = {}
        self._epochs, self._validation = settings.epochs, validation
        self._losses: list[float] = []
        self._started = time.perf_counter()

    def after_step(self, loss: float, steps_per_epoch: int) -> None:
        self.check_loss(loss)
        self._losses.append(loss)
        self.report((len(self.curve) + len(self._losses) / steps_per_epoch) / self._epochs)

    def after_epoch(self, scorer: Scorer) -> bool:
        """Validate, and return whether these are the best vectors so far. `seconds` leaves validation out."""
        epoch, loss = len(self.curve) + 1, math.fsum(self._losses) / len(self._losses)
        self.check_loss(loss, _MOST_GROWTH)
        point = {"epoch": epoch, "seconds": time.perf_counter() - self._started, "loss": loss}
        found = self._validation.metrics(scorer, lambda _: self.report(epoch / self._epochs))
        self._losses, self._started = [], time.perf_counter()
        if is_best := self.record({**point, "hits@10": found["hits@10"], "mrr": found["mrr"]}, found["mrr"]):
            self.best_metrics = found
        return is_best

    @property
    def stopped(self) -> str:
        """The setting that ends the training here, or nothing while it should go on."""
        return "epochs" if len(self.curve) == self._epochs else "patience" if self.is_out_of_patience else ""


class RowAdagrad:
    """Vectors under row-wise AdaGrad: each row has one step size, which shrinks as its gradients add up."""

    def __init__(self, values: Tensor, rate: float) -> None:
        self.values, self._rate = values, rate
        self._squares = values.new_full((len(values),), 1e-10)

    def step(self, rows: Tensor, gradients: Tensor) -> None:
        """One optimiser step. A row may come more than once. `gradients` is overwritten."""
        self._squares.index_add_(
            0, rows, torch.linalg.vector_norm(gradients, dim=1).square() / gradients.shape[1]
        )
        steps = -self._rate * self._squares[rows].rsqrt()
        self.values.index_add_(0, rows, gradients.mul_(steps[:, None]))


class Learner:
    """One model's vectors, and the gradients of its loss."""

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
        self.entities = RowAdagrad(
            noise(len(split.entities)) * (_FIRST_LENGTH / self._width**0.5), settings.learning_rate
        )
        self.relations = RowAdagrad(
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

            self.entities.step(ends.flatten(), gradients.flatten(0, 1))
            summed = torch.zeros_like(self.relations.values).index_add_(
                0, kinds.flatten(), by_relations.flatten(0, 1)
            )
            self.relations.step(torch.arange(len(summed), device=summed.device), summed)
            self.relations.values = model.constrain(self.relations.values)
        return loss.item()
