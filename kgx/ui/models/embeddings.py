"""The Models page's section on embeddings: choosing and training them, Table 2 and the learning curves."""

import math
from collections.abc import Sequence
from functools import partial

import streamlit as st

from kgx.embeddings.link_prediction import HITS, METRICS
from kgx.experiments import embeddings, model_charts
from kgx.experiments.embeddings import PUBLISHED, Table2
from kgx.experiments.paper import PAPER_MODELS
from kgx.figures.table import Column, Table
from kgx.metrics import describe
from kgx.talks.slides import file_stem
from kgx.ui import background, settings_form, text, url, widgets
from kgx.ui.models import embedding_space
from kgx.workspace import Workspace

_TITLES = {name: describe(name).title for name in (*METRICS, "loss")}
_VIEWS = {"links": "Link prediction", "neighbours": "Nearest neighbours", "map": "Map of a user's paths"}


def render(workspace: Workspace) -> None:
    if not len(workspace.dataset.graph.triples):
        text.notice("There are no facts to embed: the dataset has none, or the settings leave them all out.")
        return
    names = embeddings.embedding_names(workspace)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        view = url.one_of(
            st.segmented_control, "Show", "vectors", list(_VIEWS), format_func=_VIEWS.get, required=True
        )
        if view != "map":
            chosen = url.some_of(
                st.pills,
                "Models",
                "embeddings",
                names,
                PAPER_MODELS,
                selection_mode="multi",
                format_func=workspace.components.title,
            )
        else:
            first = url.get("explainer") if url.get("explainer") in names else "rotate"
            chosen = [
                url.one_of(
                    st.pills,
                    "Model",
                    "embedding",
                    names,
                    first,
                    format_func=workspace.components.title,
                    required=True,
                )
            ]
        _settings(workspace, names, chosen)
    background.train(workspace, None, chosen)
    if view == "links":
        _link_prediction(workspace, chosen)
        return
    key = background.key_of(workspace, "embeddings", chosen)
    fitted = background.wait(
        key, lambda: {name: embeddings.embedding(workspace, name).result() for name in chosen}
    )
    if view == "map":
        embedding_space.user_map(workspace, chosen[0], fitted[chosen[0]])
    elif chosen:
        models = [(name, embeddings.title(workspace, name), fitted[name].vectors) for name in chosen]
        embedding_space.neighbours(workspace.dataset, models)
    else:
        text.notice("Choose a model above.")


def _settings(workspace: Workspace, names: Sequence[str], chosen: Sequence[str]) -> None:
    panel = st.popover("Training settings", key="embeddings.settings", on_change="rerun")
    if panel.open:
        with panel:
            settings_form.of_any(workspace, "train", names, chosen)


def _link_prediction(workspace: Workspace, names: Sequence[str]) -> None:
    table = background.wait(
        background.key_of(workspace, "table2", names), lambda: Table2.of(workspace, names)
    )
    widgets.table(_links_table(table))
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    if chart := model_charts.link_prediction(table, names):
        with left:
            widgets.chart(chart, "hits")
    with right:
        _curves(workspace, names)
    with st.container(horizontal=True, gap="medium"):
        for name in names:
            widgets.download(
                f"{workspace.components.title(name)} vectors",
                partial(embeddings.export, workspace, name),
                f"{file_stem(workspace.components[name].label)}.npz",
            )
    with st.expander("What the first paper reports"):
        columns = [Column("Dataset"), Column("Model"), *(Column(_TITLES[f"hits@{n}"], ".4f") for n in HITS)]
        rows = [(*key, *values) for key, values in PUBLISHED.items()]
        legend = "Table 2 of Zanon et al. It was measured on their own graphs, so your figures will differ."
        widgets.table(Table("published-hits", columns, rows, 1, legend))


def _links_table(tested: Table2) -> Table:
    columns = [
        Column("Model"),
        *(Column(_TITLES[name], ".3f", describe(name).definition * (name == "mrr")) for name in METRICS),
        Column("Queries", ",", is_quiet=True),
        Column("Best epoch", ","),
        Column("Seconds to train", ".1f"),
    ]
    rows = [
        [
            row["model"],
            *(row.get(name, math.nan) for name in METRICS),
            *map(row.get, ("queries", "epochs", "seconds")),
        ]
        for row in tested.rows
    ]
    legend = (
        "A tenth of the triples is held out. Each is asked for its tail and for its head, and every entity "
        "is ranked, less the other true answers. Hits@n is the share of right answers among the first n."
    )
    return Table("link-prediction", columns, rows, 0, legend, tested.notes, departures=tested.departures)


def _curves(workspace: Workspace, names: Sequence[str]) -> None:
    if not (curves := model_charts.embedding_curves(workspace, names)):
        return
    measure = url.one_of(
        st.segmented_control,
        "Learning curve",
        "embedding_curve",
        list(curves),
        format_func=_TITLES.get,
        required=True,
    )
    widgets.chart(curves[measure], "embedding-curves")
