"""The columns of outside lists and explanations, under the names that tools give them."""

from kgx.io.tables import columns

_NAMES = columns.LISTS.names
_LIST_WORDS = (
    *(
        "recommendations",
        "recs",
        "recitems",
        "recommendeditems",
        "recommended",
        "predictions",
        "topk",
        "topn",
    ),
    *(f"top{k}" for k in (5, 10, 20, 50, 100)),
    *("items", "itemids", "itemlist", "itemidlist", "list"),
)
LISTS = columns.Columns(
    {
        "user": (*_NAMES["user"], "qid", "queryid"),
        "item": (*_NAMES["item"], "pid", "docid", "docno"),
        "score": (*_NAMES["score"], "pathscore"),
        "rank": _NAMES["rank"],
        "items": _LIST_WORDS,
        "scores": ("scores", "ratings"),
    },
    required=("user",),
)
EXPLANATIONS = columns.Columns(
    {
        **columns.EXPLANATIONS.names,
        "user": LISTS.names["user"],
        "item": LISTS.names["item"],
        "score": ("score", "pathscore"),
        "path": ("path", "explanationpath"),
        "item_score": ("itemscore",),
        "explanation_json": ("explanationjson",),
        "probability": ("pathprob", "pathprobability"),
    },
    required=("user", "item"),
)
