"""The columns of outside lists and explanations, under the headers that tools give them."""

from dataclasses import replace

from kgx.io.tables.columns import ITEM, RANK, USER, Columns

_USER, _ITEM = f"{USER} qid queryid", f"{ITEM} pid recitem docid docno"

LISTS = Columns.of(
    "user item",
    user=_USER,
    item=_ITEM,
    score="score prediction predictedrating pred est rating pathscore",
    rank=RANK,
)
# A row may also hold a user's whole list.
ANY_LISTS = replace(LISTS, required=["user"]).widened(
    items="recommendations recs recitems recommendeditems recommended predictions topk topn "
    "top5 top10 top20 top50 top100 items itemids itemlist itemidlist list",
    scores="scores ratings",
)
EXPLANATIONS = Columns.of(
    "user rank item history_items attributes",
    user=_USER,
    rank=RANK,
    item=_ITEM,
    history_items="historyitems history",
    attributes="attributes attribute",
    score="score pathscore",
    via="via",
)
# A row may also hold a path, or the two columns that only kgx writes.
ANY_EXPLANATIONS = replace(EXPLANATIONS, required=["user", "item"]).widened(
    path="path explanationpath",
    item_score="itemscore",
    explanation_json="explanationjson",
    probability="pathprob pathprobability probability",
    place="pathrank",
)
