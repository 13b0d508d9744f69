"""Zhang et al., "Collaborative knowledge base embedding for recommender systems", 2016."""

from kgx.recommenders.folding import FoldingIn
from kgx.recommenders.trained import TranslationSettings


class Cke(FoldingIn[TranslationSettings]):
    """BPR in which each item also carries its vector from the knowledge graph.

    score(u, i) = pᵤ · (qᵢ + eᵢ), where the entity vectors e are trained by TransR at the same time.
    """

    title = "CKE"
    settings_type = TranslationSettings
    network = "cke:CkeNetwork"
