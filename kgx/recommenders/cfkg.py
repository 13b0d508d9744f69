"""Zhang et al., "Learning over knowledge-base embeddings for recommendation", 2018."""

from pydantic import Field

from kgx.recommenders.networks.settings import TranslationSettings
from kgx.recommenders.trained import DotProduct
from kgx.settings import default


class CfkgSettings(TranslationSettings):
    epochs: int = default(TranslationSettings, "epochs", 45)
    hardness: float = default(TranslationSettings, "hardness", 1)
    regularisation: float = default(TranslationSettings, "regularisation", 0.15)
    margin: float = Field(3, gt=0, description="How much nearer a true tail must be than a false one.")


class Cfkg(DotProduct[CfkgSettings]):
    """TransE over users, items and attributes, in which "interacts with" is one more relation.

    Items are ranked by ‖eᵤ + r − eᵢ‖², nearest first, and every relation is trained with the margin loss.
    """

    title = "CFKG"
    settings_type = CfkgSettings
    network = "translation:CfkgNetwork"
