"""Searching a dataset's items and attributes, and walking from one to its neighbours."""

import numpy as np
import streamlit as st

from kgx.core.dataset import Dataset
from kgx.core.explanation import Kind, Node
from kgx.core.vocabulary import search_key
from kgx.figures.dataset import about, facts_table, neighbourhood, node_of, pick_of
from kgx.figures.markup import render
from kgx.figures.network import content_of
from kgx.figures.table import Table
from kgx.text.sentences import Wording
from kgx.ui import board, text, url, widgets
from kgx.ui.explore import export
from kgx.workspace import Workspace

_RESULTS = 15  # of each kind


def show(workspace: Workspace) -> None:
    dataset, wording = workspace.dataset, workspace.pipeline.wording
    searching, showing = st.columns([1, 3], gap="medium")
    words = url.get("find")
    with searching:
        st.text_input(
            "Search items and attributes",
            placeholder="A title, a name or an id",
            icon=":material/search:",
            **url.bound("find", words, lambda typed: typed or None, resets=["node"]),
        )
        found = _search(dataset, words)
        node = node_of(dataset, url.get("node")) or next(iter(found), None)
        rows = [(pick_of(dataset, n), _name(dataset, wording, n), about(dataset, wording, n)) for n in found]
        chosen = pick_of(dataset, node) if node else None
        board.board("data-found", content_of(render("data_found.html", found=rows), chosen=chosen), _go_to)
    if node is None:
        return
    with showing:
        vocabulary = dataset.items if node.kind is Kind.ITEM else dataset.graph.attributes
        label, id_ = vocabulary.labels[node.number], vocabulary.ids[node.number]
        text.subheading(label, about(dataset, wording, node) + ("" if id_ == label else f" · id {id_}"))
        diagram = neighbourhood(dataset, wording, node)
        if not diagram.links:
            is_item = node.kind is Kind.ITEM
            text.notice(
                "The graph has no facts about this item." if is_item else "No item has this attribute."
            )
            return
        board.graph("data-neighbourhood", diagram, height=470, on_pick=_go_to)
        text.caption(
            "Its most telling attributes, and the items that share most of them."
            if node.kind is Kind.ITEM
            else "Its most used items, and its classes."
        )
        text.hint("Choose a node to go there.")
        export.graph_downloads(diagram, "neighbourhood")
        if len(facts := facts_table(dataset, node)):
            widgets.sortable_table(Table.of("facts", facts))


def _name(dataset: Dataset, wording: Wording, node: Node) -> str:
    """As in a sentence, but namesakes keep the ids that tell them apart."""
    label = node.label(dataset)
    return label if label.endswith(f"(id {node.id(dataset)})") else wording.label(dataset, node)


def _go_to(pick: str) -> None:
    url.update({"node": pick})


def _search(dataset: Dataset, words: str) -> list[Node]:
    """Matching items and attributes, exact matches first. Without words, the most used of each."""
    graph, attributes = dataset.graph, dataset.graph.attributes
    if words.strip():
        items, others = dataset.items.search(words, _RESULTS), attributes.search(words, 2 * _RESULTS)
    else:
        counts = (dataset.train.item_counts, graph.reach().df)
        items, others = (np.argsort(-count, kind="stable")[: _RESULTS // 2].tolist() for count in counts)
    listed = set(graph.item_entities[items].tolist())  # in some layouts an item is an attribute too
    entries = [(Node(Kind.ITEM, item), dataset.items) for item in items]
    entries += [(Node(Kind.ATTRIBUTE, other), attributes) for other in others if other not in listed][
        :_RESULTS
    ]
    typed = search_key(words.strip())
    entries.sort(
        key=lambda e: typed not in (search_key(e[1].ids[e[0].number]), search_key(e[1].labels[e[0].number]))
    )
    return [node for node, _ in entries]
