"""User studies: build blinded stimuli, hand them out, and analyse the answers."""

from kgx.study.analysis import Analysis, analyse
from kgx.study.build import create
from kgx.study.model import Study
from kgx.study.sample_size import participants_needed, power
from kgx.study.store import read, write

__all__ = ["Analysis", "Study", "analyse", "create", "participants_needed", "power", "read", "write"]
