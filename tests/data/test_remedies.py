"""One error, worded for Python, for the command line and for a page."""

import pickle
import re
import shlex

import pytest
from streamlit.testing.v1 import AppTest

import kgx as library
from kgx.errors import KgxError, Message, Remedy, failure_text, worded
from tests.data.support import kgx, labels, read, write

OLD = {
    "interactions.csv": "user,item\nZoë,1\n".encode("cp1252"),
    "items.csv": "item,label\n1,Böök\n".encode("cp1252"),
}


def test_python_is_told_an_argument_and_the_command_line_a_flag(tmp_path, home):
    folder = write(tmp_path / "old", OLD)
    with pytest.raises(KgxError, match=re.escape("settings={'data.encoding': 'interactions.csv:cp1252'}")):
        _ = library.open(folder).dataset
    assert "--set data.encoding=interactions.csv:cp1252." in kgx("recommend", "--dataset", folder, status=2)


def test_following_the_advice_file_by_file_ends(tmp_path, home):
    folder, advice = write(tmp_path / "old", OLD), []
    for _ in OLD:
        advice = shlex.split(re.search(r"(--set \S+)\.", kgx("data", "import", folder, *advice, status=2))[1])
    kgx("data", "import", folder, *advice)
    assert labels(read("old").items) == {"1": "Böök"}


def test_a_page_names_its_control():
    def page():
        from kgx.errors import KgxError, Remedy
        from kgx.ui import text

        error = KgxError(Remedy("action", "data remove", "x"), "; ", Remedy("setting", "data.split", "time"))
        text.notice(str(error), "info")
        text.notice(str(error), "info", {"data.split": "the Split menu"})

    plain, in_a_form = (element.proto.body for element in AppTest.from_function(page).run().get("html"))
    assert "Stored tab; the setting data.split=time" in plain
    assert "Stored tab; the Split menu" in in_a_form


def test_remedies_outlast_another_process_and_a_longer_message():
    error = KgxError("Run with ", Remedy("argument", "jobs", 1), ".")
    text, copy = pickle.loads(pickle.dumps((failure_text(error), error)))
    for received in (text, str(copy)):
        longer = Message("EASE failed. ", received)
        assert longer == "EASE failed. Run with jobs=1."
        assert worded(longer, lambda remedy: remedy.name.upper()) == "EASE failed. Run with JOBS."
