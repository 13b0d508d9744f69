"""Lists that another program made, as a recommender."""

from pathlib import Path

from kgx.core.arrays import Floats, Ints
from kgx.core.lists import Lists
from kgx.errors import KgxError
from kgx.recommenders.accuracy import CUTOFFS
from kgx.recommenders.base import Recommender
from kgx.recommenders.ranking import Queries
from kgx.settings import Settings, file_setting
from kgx.storage.cache import Record


class FileSettings(Settings):
    file: str = file_setting()
    encoding: str
    explains: bool  # whether it holds explanations, and not only lists
    id_lists: str = file_setting()  # what the numbers mean, if hopwise wrote the file

    @property
    def id_file(self) -> Path | None:
        return Path(self.id_lists) if self.id_lists else None


class ListsFile(Recommender[FileSettings]):
    """From an outside file."""

    serves_new_histories = False
    is_slow = False
    version = 3

    def fit_inputs(self) -> tuple[object, ...]:
        data = self.dataset
        # Only explanations are held against the graph.
        graph = (data.graph.fingerprint, data.graph.as_stored.inverses) if self.settings.explains else None
        return (data.interactions_fingerprint, graph, Path(self.settings.file).name, self.settings)

    def fit(self) -> Record:
        from kgx.io.results.joining import joined_lists  # needs pandas, which cached lists do not

        file, encoding, explains = Path(self.settings.file), self.settings.encoding, self.settings.explains
        return {
            "fit_seconds": None,
            **vars(joined_lists(self.dataset, file, encoding, explains, max(CUTOFFS), self.settings.id_file)),
        }

    @property
    def users(self) -> Ints:
        """Those who have a list."""
        return self.recommend(None, 0).users

    def recommend(self, users: Ints | None, k: int, task: str | None = None) -> Lists:
        """The lists as long as the file has them, whatever `k` is."""
        return Lists(**{name: value for name, value in self.learnt.items() if name != "fit_seconds"}).part(
            users=users
        )

    def scores(self, queries: Queries) -> Floats:
        raise KgxError("A file has no scores for the items outside its lists.")
