"""How vectors are trained."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from kgx.errors import KgxError
from kgx.settings import Settings, automatic

# PyKEEN's models that give each entity and each relation one vector, all of one length.
PykeenModel = Literal[
    "ComplEx", "DistMA", "DistMult", "ERMLP", "HolE", "ProjE", "QuatE", "RotatE", "TorusE", "TransE", "TransF"
]
PykeenLoss = Literal["crossentropy", "nssa", "own"]

# PyKEEN draws negatives for each triple on its own, and steps with Adam.
PYKEEN_DEFAULTS: dict[str, Any] = {"learning_rate": 0.03, "negatives": 4}

_TRIPLES_TO_SEE = 700_000  # in all epochs together: a few seconds' worth
_MOST_GIGABYTES = 8
_STEPS_PER_EPOCH = {"kgx": 128, "pykeen": 32}  # each of PyKEEN's steps moves every entity, so it takes fewer


class TrainingSettings(Settings):
    pykeen_defaults: ClassVar[dict[str, Any]] = PYKEEN_DEFAULTS

    size: int = Field(128, ge=1, le=2048, description="Dimensions of each vector; a complex one counts once.")
    epochs: int = automatic("The most passes over the triples; auto suits the graph.", 10_000)
    learning_rate: float = Field(0.15, gt=0, description="The optimiser's step size.")
    batch_size: int = automatic("Triples in one step; auto suits the graph.", 1_000_000)
    negatives: int = Field(64, ge=1, le=2048, description="Wrong answers that each true one is set against.")
    regularisation: float = Field(
        0.1, ge=0, description="Not for PyKEEN: the weight of the L2 penalty on entity vectors."
    )
    rarity: float = Field(
        0,
        ge=0,
        le=10,
        description="Not for PyKEEN, and not in the paper: above 0, orient the vectors towards rare attributes.",
    )
    patience: int = Field(
        3, ge=0, description="Stop after this many epochs without a better validation MRR; 0 runs them all."
    )
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto takes the GPU if there is one.")
    threads: int = Field(1, ge=1, le=256, description="CPU threads. Another number may round differently.")
    trainer: Literal["kgx", "pykeen"] = Field(
        "kgx", description="Whose training loop runs. PyKEEN's is far slower, and has defaults of its own."
    )
    optimizer: Literal["adam", "adagrad"] = Field("adam", description="PyKEEN only: its optimiser.")
    loss: PykeenLoss = Field(
        "crossentropy",
        description="PyKEEN only: softmax, self-adversarial, or own: the model as PyKEEN defines it.",
    )

    @model_validator(mode="before")
    @classmethod
    def _suit_the_trainer(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**cls.pykeen_defaults, **given} if given.get("trainer") == "pykeen" else given

    @property
    def is_oriented(self) -> bool:
        return self.rarity > 0 and self.trainer == "kgx"

    def suited_to(self, n_triples: int) -> Self:
        """These settings, with numbers for `epochs` and `batch_size` where they are 0."""
        epochs = self.epochs or min(max(round(_TRIPLES_TO_SEE / n_triples), 5), 30)
        batch_size = self.batch_size or min(max(n_triples // _STEPS_PER_EPOCH[self.trainer], 128), 4096)
        # Roughly: a step holds ten arrays, each with a vector for every entity that it looks up.
        looked_up = min(batch_size, n_triples) * (2 + self.negatives * (self.trainer == "pykeen"))
        gigabytes = 10 * 4 * looked_up * (2 * self.size + self.negatives * (self.trainer == "kgx")) / 1e9
        if gigabytes > _MOST_GIGABYTES:
            raise KgxError(
                f"One step would need about {gigabytes:,.0f} GB. Lower batch_size, size or negatives."
            )
        return self.model_copy(update={"epochs": epochs, "batch_size": batch_size})
