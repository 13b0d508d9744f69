"""Training by PyKEEN: its models, its negative sampler and its loop, on our split."""

import math
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgx import progress
from kgx.core.arrays import Floats, Ints
from kgx.embeddings.link_prediction import LinkPrediction, Scorer, Split, measure
from kgx.embeddings.models import MODELS
from kgx.embeddings.settings import TrainingSettings
from kgx.embeddings.training import VALIDATION_TRIPLES, Monitor
from kgx.embeddings.vectors import is_usable
from kgx.errors import KgxError
from kgx.storage.cache import Record
from kgx.training.device import torch_device

# Importing PyKEEN makes folders for datasets and checkpoints, which we never use, in the user's home.
_SCRATCH = tempfile.TemporaryDirectory(prefix="kgx-pykeen-")
os.environ.setdefault("PYKEEN_HOME", _SCRATCH.name)

from pykeen.models import model_resolver  # noqa: E402
from pykeen.training import SLCWATrainingLoop  # noqa: E402
from pykeen.training.callbacks import TrainingCallback  # noqa: E402
from pykeen.training.training_loop import NonFiniteLossError  # noqa: E402
from pykeen.triples import CoreTriplesFactory  # noqa: E402
from pykeen.utils import NoRandomSeedNecessary  # noqa: E402

# These score as ours do, so one matrix product ranks them. PyKEEN's TransE takes the L1 norm, and ours L2.
_SCORED_AS_OURS = ("RotatE", "ComplEx")
_SLOW_VALIDATION_TRIPLES, _SLOW_TEST_TRIPLES = 200, 1000  # for the others, which PyKEEN itself must score
# PyKEEN starts ComplEx from vectors so long that it needs dozens of epochs to get past chance, and its own
# penalty is too slight to keep them from learning the training triples by heart.
_FOR_COMPLEX: Record = {
    "entity_initializer": "xavier_uniform",
    "relation_initializer": "xavier_uniform",
    "regularizer": "powersum",
    "regularizer_kwargs": {"weight": 0.005, "p": 2.0, "normalize": False},
}

_generator_lock = threading.Lock()


def train(name: str, split: Split, settings: TrainingSettings, seed: int) -> Record:
    """As `training.train`. Where only PyKEEN can score the vectors, `validation` and `test` come too."""
    triples = CoreTriplesFactory(torch.as_tensor(split.train), len(split.entities), split.n_relations)
    if len(split.entities) < 2:
        raise KgxError("PyKEEN needs at least two entities to draw negatives from.")
    settings = settings.suited_to(len(split.train))
    with torch_device(settings.device, settings.threads) as device, _seeded(seed, device):
        model: Any = model_resolver.make(
            name,
            triples_factory=triples,
            embedding_dim=settings.size,
            random_seed=NoRandomSeedNecessary,
            **_model_options(name, settings.loss),
        ).to(device)
        fast = name in _SCORED_AS_OURS
        width = 1 if fast else real_vectors(model)[0].shape[1]
        sample = split.validation[: VALIDATION_TRIPLES if fast else _SLOW_VALIDATION_TRIPLES]
        monitor = Monitor(name, settings, LinkPrediction(split, sample, width))
        callback = _Callback(monitor, name, math.ceil(len(split.train) / settings.batch_size))
        loop = SLCWATrainingLoop(
            model=model,
            triples_factory=triples,
            optimizer=settings.optimizer,
            optimizer_kwargs={"lr": settings.learning_rate},
            negative_sampler_kwargs={"num_negs_per_pos": settings.negatives},
            automatic_memory_optimization=False,
        )
        try:
            with suppress(_Finished):
                loop.train(
                    triples,
                    settings.epochs,
                    settings.batch_size,
                    use_tqdm=False,
                    callbacks=callback,
                    pin_memory=device.type == "cuda",
                )
        except NonFiniteLossError:
            monitor.check(healthy=False)
        model.load_state_dict(callback.best_weights)
        table = split.table(*(part.cpu().numpy() for part in real_vectors(model)))
        monitor.check(is_usable(table))
        learnt = {"table": table, "device": device.type, **monitor.outcome(monitor.stopped)}
        if not fast:
            learnt["validation"] = monitor.best_metrics
            learnt["test"] = measure(split, split.test[:_SLOW_TEST_TRIPLES], own_scorer(model), name, width)
    return learnt


def _model_options(name: str, loss: str) -> Record:
    if loss == "own":
        return {}
    options: Record = {"loss": loss, "loss_kwargs": {"margin": 3.0} if loss == "nssa" else None}
    return options | _FOR_COMPLEX if name == "ComplEx" else options


def real_vectors(model: Any) -> tuple[Tensor, Tensor]:
    """A model's entity and relation vectors: all real parts first, then each further kind of part."""

    def real(vectors: Tensor) -> Tensor:
        parts = torch.view_as_real(vectors) if vectors.is_complex() else vectors
        return parts.detach().reshape(*parts.shape[:2], -1).mT.flatten(1)

    with torch.no_grad():
        return real(model.entity_representations[0]()), real(model.relation_representations[0]())


def own_scorer(model: Any) -> Scorer:
    """Ranks answers by the model's own scoring function."""

    def scores(known: Ints, asked: Ints, for_tails: bool) -> Floats:
        pairs = torch.as_tensor(np.column_stack([known, asked] if for_tails else [asked, known]))
        predict = model.predict_t if for_tails else model.predict_h
        with torch.no_grad():
            found: Floats = predict(pairs.to(model.device)).cpu().numpy()
        return found

    return scores


class _Finished(Exception):
    """Leaves PyKEEN's loop. Its own stopper would pickle the best model to a file."""


class _Callback(TrainingCallback):
    def __init__(self, monitor: Monitor, name: str, steps: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._monitor, self._name, self._steps = monitor, name, steps
        self.best_weights: dict[str, Tensor] = {}

    def on_batch(self, epoch: int, batch: Any, batch_loss: float, **kwargs: Any) -> None:
        self._monitor.after_step(batch_loss, self._steps)

    def post_epoch(self, epoch: int, epoch_loss: float, **kwargs: Any) -> None:
        model = self.model.eval()
        fast = self._name in _SCORED_AS_OURS
        if self._monitor.after_epoch(
            MODELS[self._name].scorer(*real_vectors(model)) if fast else own_scorer(model)
        ):
            self.best_weights = {name: value.clone() for name, value in model.state_dict().items()}
        if self._monitor.stopped:
            raise _Finished


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """PyKEEN draws from torch's global generator, so its runs take turns, and leave that as they found it."""
    while not _generator_lock.acquire(timeout=0.2):
        progress.report("Waiting for another training by PyKEEN", 0)
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if device.type == "cuda":
                torch.cuda.manual_seed(seed)
            yield
    finally:
        _generator_lock.release()
