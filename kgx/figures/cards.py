"""An explained list as cards and a graph: the content of a board, in the app or in an exported page."""

from typing import Any, NamedTuple

from markupsafe import Markup

from kgx.core.explanation import Explanation
from kgx.explainers.explained import ExplainedList
from kgx.figures.markup import render
from kgx.figures.network import content_of
from kgx.figures.paths import path_diagram
from kgx.figures.pictures import diagram_svg
from kgx.text.sentences import Part


class Card(NamedTuple):
    id: str
    label: str
    parts: list[Part]
    explained: bool
    hit: bool  # the item is in the user's test set


def card(explained: ExplainedList, found: Explanation) -> Card:
    data, user = explained.dataset, explained.history.user
    hit = (
        user is not None
        and found.item in data.test.items[data.test.starts[user] : data.test.starts[user + 1]]
    )
    parts = explained.wording.parts(data, found)
    return Card(data.items.ids[found.item], data.items.labels[found.item], parts, bool(found.paths), hit)


def cards(explained: ExplainedList) -> list[Card]:
    return [card(explained, found) for found in explained.explanations]


def board_content(explained: ExplainedList, chosen: str | None) -> dict[str, Any]:
    return content_of(board_html(explained), [path_diagram(explained)], chosen)


def board_html(explained: ExplainedList) -> Markup:
    own_ranks, left = [], []
    if moves := explained.moves:
        items, labels = [found.item for found in explained.explanations], explained.dataset.items.labels
        own_ranks = list(map(moves.own_rank, items))
        left = [labels[item] for item in moves.own_top.tolist() if item not in items]
    return render("board.html", cards=cards(explained), user=explained.user, own_ranks=own_ranks, left=left)


def notebook_html(explained: ExplainedList) -> str:
    """Sentences beside a picture, with no script, so that a saved notebook shows it too."""
    picture = diagram_svg(path_diagram(explained))
    return str(
        render(
            "notebook.html",
            cards=cards(explained),
            user=explained.user,
            picture=picture,
            moves=explained.moves,
        )
    )
