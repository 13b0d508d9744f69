"""The first paper's three embedding explainers, and one for PyKEEN's other models."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from kgx.embeddings.settings import PYKEEN_DEFAULTS, PykeenLoss, PykeenModel
from kgx.explainers.base import ALL_FACTS
from kgx.explainers.embedding import EmbeddingExplainer, EmbeddingSettings
from kgx.settings import Presets, default

# The recipe of Zanon et al. Where they name no negatives or rate, the defaults of PyKEEN and torch apply.
_PAPER = {"trainer": "pykeen", "loss": "own", "epochs": 40, "patience": 0, **ALL_FACTS}
_PAPER_ADAM = {**_PAPER, "size": 200, "learning_rate": 0.001}
_PAPER_ADAGRAD = {**_PAPER, "optimizer": "adagrad", "learning_rate": 0.01, "batch_size": 128}


class TransESettings(EmbeddingSettings):
    presets: ClassVar[Presets] = {"paper": {**_PAPER_ADAM, "batch_size": 256, "negatives": 1}}

    loss: PykeenLoss = default(EmbeddingSettings, "loss", "nssa")


class TransE(EmbeddingExplainer[TransESettings]):
    """Prefers the path closest to the user, in vectors where a relation is a shift: h + r ≈ t.

    The score is the cosine between the user, which is the sum of the history's vectors, and the path, which
    is the sum of its nodes' and relations' vectors. Every shortest path is scored.
    """

    title = "TransE"
    settings_type = TransESettings


class RotatESettings(EmbeddingSettings):
    presets: ClassVar[Presets] = {"paper": {**_PAPER_ADAM, "batch_size": 128, "negatives": 10}}

    size: int = default(EmbeddingSettings, "size", 64)
    learning_rate: float = default(EmbeddingSettings, "learning_rate", 0.2)
    loss: PykeenLoss = default(EmbeddingSettings, "loss", "nssa")


class RotatE(EmbeddingExplainer[RotatESettings]):
    """Prefers the path closest to the user, in complex vectors where a relation is a rotation: h ∘ r ≈ t.

    The score is the cosine between the user, which is the sum of the history's vectors, and the path, which
    is the sum of its nodes' and relations' vectors. Every shortest path is scored.
    """

    title = "RotatE"
    settings_type = RotatESettings


class ComplExSettings(EmbeddingSettings):
    presets: ClassVar[Presets] = {
        "paper": {**_PAPER_ADAGRAD, "size": 400, "negatives": 10},
        "paper-lastfm": {**_PAPER_ADAGRAD, "size": 200, "negatives": 1},
    }
    pykeen_defaults: ClassVar[dict[str, Any]] = {**PYKEEN_DEFAULTS, "learning_rate": 0.01}

    size: int = default(EmbeddingSettings, "size", 64)
    learning_rate: float = default(EmbeddingSettings, "learning_rate", 0.2)
    regularisation: float = default(EmbeddingSettings, "regularisation", 0.25)


class ComplEx(EmbeddingExplainer[ComplExSettings]):
    """Prefers the path closest to the user, in complex vectors that score a triple by Re⟨h, r, conj t⟩.

    The score is the cosine between the user, which is the sum of the history's vectors, and the path, which
    is the sum of its nodes' and relations' vectors. Every shortest path is scored.
    """

    title = "ComplEx"
    settings_type = ComplExSettings
    version = 3


class PykeenSettings(EmbeddingSettings):
    model: PykeenModel = Field("DistMult", description="Which of PyKEEN's models to train.")
    trainer: Literal["pykeen"] = Field("pykeen", description="These models train only in PyKEEN.")
    size: int = default(EmbeddingSettings, "size", 64)
    learning_rate: float = default(EmbeddingSettings, "learning_rate", PYKEEN_DEFAULTS["learning_rate"])
    negatives: int = default(EmbeddingSettings, "negatives", PYKEEN_DEFAULTS["negatives"])


class Pykeen(EmbeddingExplainer[PykeenSettings]):
    """Prefers the path closest to the user, in the vectors of another PyKEEN model. Slow to train.

    The score is the cosine between the user, which is the sum of the history's vectors, and the path, which
    is the sum of its nodes' and relations' vectors. Every shortest path is scored.
    """

    title = "PyKEEN"
    settings_type = PykeenSettings
    version = 3

    @property
    def model(self) -> str:
        return self.settings.model
