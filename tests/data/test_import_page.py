"""The same files as on the command line, through the page's own script. tests/browser has the rest."""

import concurrent.futures
from html import unescape

import pytest
from streamlit.testing.v1 import AppTest

from kgx.io.folders import known_datasets
from tests.data.samples import CLEAN, FAULTS, FORMS, GRAPH, LIKED, THRESHOLD
from tests.data.support import pairs, read

SCRIPT = """
import streamlit as st
from kgx.ui.data import importing
if "data.news" not in st.session_state:
    importing.show(None)
"""


@pytest.fixture
def page(home, monkeypatch):
    wait = concurrent.futures.wait  # nothing here polls a progress bar, so wait for the work itself
    monkeypatch.setattr(concurrent.futures, "wait", lambda futures, _timeout: wait(futures))
    return AppTest.from_string(SCRIPT, default_timeout=60).run()


def upload(page, files):
    contents = [(name, c.encode() if isinstance(c, str) else c, "text/plain") for name, c in files.items()]
    return page.file_uploader[0].set_value(contents).run()


def control(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def errors(page):
    assert not page.exception
    return unescape("".join(e.proto.body for e in page.get("html") if "kgx-error" in e.proto.body))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_imports_like_the_clean_file(form, page):
    upload(page, {"kg.csv": GRAPH, **FORMS[form]})
    control(page.number_input, "Lowest rating that counts").set_value(THRESHOLD)
    assert not errors(page.button[0].click().run())
    assert pairs(read("my-data")) == LIKED


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_nothing_is_kept(fault, page):
    files, words = FAULTS[fault]
    message = errors(
        upload(page, {"interactions.csv": CLEAN, "kg.csv": GRAPH, **files}).button[0].click().run()
    )
    assert all(word in message for word in words), message
    assert "--set" not in message
    assert known_datasets() == ["demo"]


def test_the_encoding_and_a_k_fold_split_can_be_chosen(page):
    files = {"log.csv": CLEAN, "facts.csv": GRAPH.encode("cp1250"), "items.csv": "item,label\n007,Amélie\n"}
    assert "line 2" in errors(upload(page, files))
    assert "choose the files" in errors(control(page.selectbox, "Encoding").select("cp1250").run())
    control(page.multiselect, "Files in that encoding").select("facts.csv").run()
    control(page.selectbox, "Split").select("kfold").run()
    control(page.number_input, "Folds").set_value(2)
    assert not errors(page.button[0].click().run())
    assert "Kieślowski" in read("my-data").graph.attributes.ids
    assert "Amélie" in read("my-data").items.labels
    assert len(read("my-data").test) + len(read("my-data", fold=2).test) == 5
