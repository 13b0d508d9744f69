"""How vectors are trained."""

from typing import Any, Literal

from pydantic import Field, model_validator

from kgx.settings import Settings

# PyKEEN's models that give each entity and each relation one vector, all of one length.
PykeenModel = Literal[
    "ComplEx", "DistMA", "DistMult", "ERMLP", "HolE", "ProjE", "QuatE", "RotatE", "TorusE", "TransE", "TransF"
]

# PyKEEN draws negatives for each triple on its own, and steps with Adam.
PYKEEN_DEFAULTS: dict[str, Any] = {"learning_rate": 0.01, "batch_size": 4096, "negatives": 8}


class TrainingSettings(Settings):
    size: int = Field(128, ge=1, le=2048, description="Dimensions of each vector; a complex one counts once.")
    epochs: int = Field(
        0, ge=0, le=10_000, description="The most passes over the triples; 0 suits the graph."
    )
    learning_rate: float = Field(0.1, gt=0, description="The optimiser's step size.")
    batch_size: int = Field(1024, ge=1, le=1_000_000, description="Triples in one step.")
    negatives: int = Field(128, ge=1, le=2048, description="Wrong answers that each true one is set against.")
    regularization: float = Field(
        0.1, ge=0, description="The weight of the L2 penalty on entity vectors. PyKEEN uses each model's own."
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
    loss: Literal["crossentropy", "nssa", "own"] = Field(
        "crossentropy",
        description="PyKEEN only: softmax, self-adversarial, or each model's own default loss.",
    )

    @model_validator(mode="before")
    @classmethod
    def _suit_the_trainer(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**PYKEEN_DEFAULTS, **given} if given.get("trainer") == "pykeen" else given
