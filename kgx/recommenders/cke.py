"""Zhang et al., "Collaborative knowledge base embedding for recommender systems", 2016."""

from kgx.recommenders.folding import DotProduct
from kgx.recommenders.networks.settings import TranslationSettings
from kgx.settings import default


class CkeSettings(TranslationSettings):
    epochs: int = default(TranslationSettings, "epochs", 45)
    learning_rate: float = default(TranslationSettings, "learning_rate", 0.01)
    regularisation: float = default(TranslationSettings, "regularisation", 0.04)


class Cke(DotProduct[CkeSettings]):
    """BPR in which each item also carries its vector from the knowledge graph.

    score(u, i) = pᵤ · (qᵢ + eᵢ), where the entity vectors e are trained by TransR at the same time.
    """

    title = "CKE"
    settings_type = CkeSettings
    network = "translation:CkeNetwork"
