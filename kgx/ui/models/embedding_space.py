"""Looking into one model's vectors: an entity's nearest neighbours, and the map of a user's paths."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.vocabulary import Vocabulary, searchable
from kgx.embeddings.vectors import Vectors
from kgx.experiments.model_charts import map_of_paths
from kgx.explainers.embedding import EmbeddingExplainer
from kgx.figures.table import Column, Table
from kgx.figures.theme import colour_of
from kgx.recommenders import default_recommender
from kgx.ui import person, sidebar, text, url, widgets
from kgx.workspace import Workspace

_NEIGHBOURS = 10
_OFFERED = 50  # of each kind; the rest are found by typing


def neighbours(data: Dataset, models: Sequence[tuple[str, str, Vectors]]) -> None:
    """A table for each (name, title, vectors), of the entities of the chosen one's kind."""
    graph = data.graph
    kinds: dict[str, tuple[Vocabulary, Ints]] = {
        "item": (data.items, graph.item_entities),
        "attribute": (graph.attributes, np.arange(len(graph.attributes))),
    }
    row, typed = st.container(horizontal=True, gap="medium"), url.get("find")
    binding = url.bound("find", typed, lambda words: words.strip() or None, ["entity"])
    row.text_input("Find an item or attribute", placeholder="Part of its name, or its id", **binding)
    offered: dict[str, tuple[str, int]] = {}
    for kind, (vocabulary, entities) in kinds.items():
        linked = vocabulary.find(url.get("entity").removeprefix(f"{kind}:"))
        matches = vocabulary.search(typed, _OFFERED) if typed else _best_known(data, kind)
        found = np.array([*matches, *([] if linked is None else [linked])], int)
        for index in found[np.isin(entities[found], models[0][2].in_graph)].tolist():
            offered[f"{kind}:{vocabulary.ids[index]}"] = (kind, index)
    if not offered:
        text.notice(f"Nothing with a vector matches “{typed}”." if typed else "The graph has no triples.")
        return
    labels = {
        key: searchable(f"{kinds[kind][0].labels[index]} · {kind}") for key, (kind, index) in offered.items()
    }
    kind, index = offered[
        url.one_of(row.selectbox, "Nearest to", "entity", list(offered), format_func=labels.get)
    ]
    vocabulary, entities = kinds[kind]
    for column, (name, title, vectors) in zip(st.columns(len(models)), models, strict=True):
        nearest, cosines = vectors.nearest(int(entities[index]), entities, _NEIGHBOURS)
        rows = [(vocabulary.labels[other], cosine) for other, cosine in zip(nearest, cosines, strict=True)]
        columns = [Column(title), Column("Cosine", ".2f", colour=colour_of(name), bar=1)]
        with column:
            widgets.table(Table(f"nearest-{name}", columns, rows))
    text.caption(
        "Items are compared with items and attributes with attributes: a relation lies between the two."
    )


def _best_known(data: Dataset, kind: str) -> list[int]:
    counts = data.train.item_counts if kind == "item" else data.graph.reach().df
    best: list[int] = np.argsort(-counts, kind="stable")[:_OFFERED].tolist()
    return best


def user_map(workspace: Workspace, name: str, explainer: EmbeddingExplainer[Any]) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="small")
    with row:
        url.one_of(
            st.selectbox,
            "Recommender",
            "recommender",
            workspace.components.recommenders(),
            default_recommender(workspace.dataset),
            format_func=workspace.components.title,
            width=170,
        )
        view = person.choose_user(sidebar.state_of("models").changed({"explainer": name}))
    shown = person.explained(view)
    if not shown.explanations:
        text.notice("This user has had every item, so there is nothing to recommend.")
        return
    ids, items = shown.item_ids, shown.dataset.items
    labels = {
        id_: f"{rank}  {items.labels[found.item]}"
        for rank, (id_, found) in enumerate(zip(ids, shown.explanations, strict=True), 1)
    }
    with row:
        place = ids.index(
            url.one_of(st.selectbox, "Recommended", "item", ids, format_func=labels.get, width=340)
        )
    text.notice(shown.sentences()[place])
    chart, n_paths = map_of_paths(explainer, name, shown, place)
    if chart:
        widgets.chart(chart, "path-map")
        text.caption(
            f"Each diamond is one of the {n_paths} best paths, placed at the sum of its nodes and "
            "relations. Across is the exact cosine with the user, so the rightmost is chosen; height is only "
            "a projection. Lines join the nodes of the best few."
        )
