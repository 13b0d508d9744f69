"""The settings that all networks share, and their presets. This module needs no torch."""

from typing import ClassVar, Literal

from pydantic import Field

from kgx.settings import Presets, Settings, automatic

CURVE_K = 20  # the length of the lists that validation judges

# Plain training: one negative each, all weighed alike, and the best epoch kept as it is.
PLAIN = {
    "negatives": 1,
    "sharing": 1,
    "hardness": 0,
    "refit": 0,
    "epochs": 1000,
    "sample_limit": 0,
    "validate_every": 10,
    "patience": 5,
}
# What Ning et al. state for BGANR and its baselines. The penalty is that of KGAT's authors.
PAPER = {**PLAIN, "size": 64, "batch_size": 1024, "learning_rate": 0.001, "regularisation": 1e-5}
GRAPH_PAPER = {**PAPER, "min_links": 1, "warm_start": 0}
# The models of Zanon et al.: 32 factors, and every negative weighed alike. They state no schedule, so the
# penalty and the epochs are ours, chosen for this loss on validation data.
ZANON = {"size": 32, "sharing": 1, "hardness": 0, "regularisation": 0.01, "epochs": 60}


class LoopSettings(Settings):
    """What the training loop needs to know, whatever a network learns from."""

    size: int = Field(64, ge=1, le=1024, description="The length of each vector.")
    epochs: int = Field(30, ge=1, le=10_000, description="The most passes over the data, before the refit.")
    learning_rate: float = Field(
        0.012, gt=0, description="Adam's step size. Dense layers take at most 0.005."
    )
    batch_size: int = automatic("Interactions in one step; auto takes an eighth, or less on large data.")
    regularisation: float = Field(0.025, ge=0, description="The weight of the L2 penalty.")
    validation: float = Field(
        0.1, ge=0, le=0.5, description="The share of each history held out to stop on; 0 runs every epoch."
    )
    validation_users: int = Field(2000, ge=1, description="The most users that one validation judges.")
    validate_every: int = Field(3, ge=1, description="Epochs between two validations.")
    patience: int = Field(4, ge=1, description="Stop after this many validations without a new best.")
    refit: float = Field(
        0.5,
        ge=0,
        le=2,
        description="Go on from the best epoch, validation data included, for this share of the epochs run.",
    )
    time_budget: float = Field(0, ge=0, description="Stop after about this many seconds; 0 sets no limit.")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto takes the GPU if there is one.")
    threads: int = Field(1, ge=1, le=256, description="CPU threads. Another number rounds differently.")

    def most_epochs(self, n_interactions: int) -> int:
        """The most passes over this much data, before the refit."""
        return self.epochs


class TrainingSettings(LoopSettings):
    """Of the networks that learn to score a user's items above drawn ones."""

    presets: ClassVar[Presets] = {"paper": PAPER}

    negatives: int = Field(4, ge=1, le=256, description="Unseen items drawn for each interaction.")
    sharing: int = Field(
        8, ge=1, le=64, description="How many interactions of one user pool their negatives."
    )
    hardness: float = Field(
        2,
        ge=0,
        le=10,
        description="How strongly the loss favours the negatives that score highest; 0 is even.",
    )
    sample_limit: float = Field(
        150,
        ge=0,
        description="On large data, end the epochs before the refit after this many million interactions; "
        "0 sets no limit.",
    )

    def most_epochs(self, n_interactions: int) -> int:
        allowed = int(self.sample_limit * 1e6 / n_interactions) if self.sample_limit else self.epochs
        return min(self.epochs, max(allowed, 1))


class GraphSettings(TrainingSettings):
    presets: ClassVar[Presets] = {"paper": GRAPH_PAPER}

    min_links: int = Field(2, ge=1, description="Leave out the attributes that have fewer triples than this.")
    warm_start: int = Field(0, ge=0, le=1000, description="Epochs of BPR that give the first vectors.")


class TranslationSettings(GraphSettings):
    presets: ClassVar[Presets] = {"paper": {**GRAPH_PAPER, "graph_weight": 1}}

    graph_weight: float = Field(0.1, ge=0, description="The weight of the triples' loss beside the users'.")
