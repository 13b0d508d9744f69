"""What a page records, how it is cut into frames, and what a stranger's file may hold."""

import json
import math
import re

import plotly.graph_objects as go
import pytest

from kgx.core.vocabulary import searchable
from kgx.errors import KgxError
from kgx.figures.table import Column, Entry, Table
from kgx.talks.recording import Recording
from kgx.talks.slides import deck
from kgx.talks.tours import SavedView, Tour
from kgx.text.sentences import Part


def tour_of(recording):
    tour = Tour(name="x", views=[SavedView(name="x", page="compare", screen=recording.screen())])
    return Tour.from_bytes(tour.to_bytes(), "x")


def frames(recording):
    return [frame["html"] for frame in deck(tour_of(recording))["slides"][0]["frames"]]


def test_a_table_is_kept_as_it_was_printed_with_its_warning_in_every_frame():
    columns = [Column("Name"), Column("Mean", ".2f", "The average."), Column("Count", ",", bar=4000)]
    rows = [["a", Entry(0.125, 0.5, mark="highest", sign="*"), 1000], ["b", math.nan, 4000]]
    table, recording = Table("t", columns, rows, legend="Bold wins.", warnings=["Unfinished."]), Recording()
    recording.heading("Results")
    recording.table(table)
    recording.remarks([table])
    recording.chart(go.Figure(go.Bar(y=[1, 2])))
    screen = tour_of(recording).views[0].screen
    kept = screen.exhibits[0]
    assert [[cell.text for cell in row] for row in kept.rows] == [
        ["a", "0.12", "1,000"],
        ["b", "n/a", "4,000"],
    ]
    assert (kept.rows[0][1].mark, kept.rows[0][1].spread, kept.rows[0][2].bar) == ("bold", "± 0.50", 0.25)
    assert (kept.title, kept.caption, screen.notes) == ("Results", "Bold wins.", ["Mean: The average."])
    assert ["Unfinished." in html for html in frames(recording)] == [True, True]


def test_a_command_with_several_paths_loses_only_their_folders():
    recording = Recording()
    command = "kgx evaluate --dataset /home/Ann Lee/films -k 3 --lists a=/runs/a.csv --plugin /code/mine.py"
    recording.paragraph([Part(command)], "code")
    assert (
        recording.screen().exhibits[0].text
        == "kgx evaluate --dataset films -k 3 --lists a=a.csv --plugin mine.py"
    )


def test_a_menus_choice_is_kept_without_its_other_spellings():
    recording = Recording()
    recording.choice("Nearest to", searchable("Amélie"))
    assert recording.screen().about == "Nearest to: Amélie"


@pytest.mark.parametrize(("height", "width"), [(0, 1), (1, 1), (12, 3), (5, 30), (45, 14)])
def test_every_cell_of_a_large_table_is_in_one_frame_with_its_rows_name(height, width):
    rows = [[f"row{r}", *(f"<{r}:{c}>" for c in range(1, width))] for r in range(height)]
    recording = Recording()
    recording.table(Table("t", [Column("Name"), *(Column(f"Column{c}", "s") for c in range(1, width))], rows))
    seen = []
    for html in frames(recording):
        assert html.count("<tr") <= 12 and html.count("<th ") <= 12
        seen += (cells := re.findall(r"&lt;(\d+):(\d+)&gt;", html))
        assert all(f">row{row}<" in html for row, _ in cells)
    assert sorted(seen) == sorted((str(r), str(c)) for r in range(height) for c in range(1, width))


def test_a_table_that_scrolls_says_how_much_is_kept_and_no_text_names_a_folder():
    recording = Recording()
    recording.table(Table("t", [Column("n", ",")], [[n] for n in range(1200)]), scrolls=True)
    recording.paragraph([Part("kgx evaluate --dataset /home/ann/films")], "code")
    recording.warning("Could not read /home/ann/films/kg.csv.")
    table, command = recording.screen().exhibits
    assert (len(table.rows), table.caption) == (30, "The first 30 of 1,200 rows.")
    assert command.text == "kgx evaluate --dataset films"
    assert b"/home" not in tour_of(recording).to_bytes()


def with_exhibit(**exhibit):
    view = {"name": "x", "page": "compare", "screen": {"exhibits": [exhibit]}}
    return json.dumps({"format": "kgx-tour", "version": 2, "name": "x", "views": [view]}).encode()


def test_an_imported_chart_can_not_link_or_load():
    trace = {"type": "bar", "y": [1, math.inf], "name": '<b>A</b> <a href="x">B</a>', "__proto__": {"x": 1}}
    images = [{"source": "picture.png"}]
    layout = {
        "images": images,
        "template": {"layout": {"images": images}},
        "title": {"text": "<span style=x>"},
    }
    tour = Tour.from_bytes(with_exhibit(kind="chart", figure={"data": [trace], "layout": layout}), "x")
    assert tour.views[0].screen.exhibits[0].figure == {
        "data": [{"type": "bar", "y": [1, None], "name": '<b>A</b> &lt;a href="x">B&lt;/a>'}],
        "layout": {"title": {"text": "&lt;span style=x>"}},
    }


@pytest.mark.parametrize(
    ("exhibit", "message"),
    [
        ({"kind": "html", "html": "<b>"}, "exhibits.1"),
        ({"kind": "chart", "figure": {"data": [{"type": "scattermap"}]}}, "traces must be among"),
        ({"kind": "chart", "figure": {"data": "none"}}, "a list of traces"),
        ({"kind": "chart", "figure": {"data": [], "layout": {"height": "tall"}}}, "height"),
        ({"kind": "table", "columns": [{"text": "a", "colour": "url(x)"}], "rows": []}, "colour"),
        ({"kind": "table", "columns": [{"text": "a"}], "rows": [[]]}, "a cell for each column"),
        ({"kind": "text", "parts": [], "tone": '" onclick="x'}, "tone"),
    ],
)
def test_a_bad_exhibit_gets_one_message(exhibit, message):
    with pytest.raises(KgxError, match=message):
        Tour.from_bytes(with_exhibit(**exhibit), "x")


def test_a_view_too_long_to_play_is_named():
    with pytest.raises(KgxError, match="“x” would take over 500 screens"):
        deck(Tour.from_bytes(with_exhibit(kind="text", parts=[["a\n" * 9000, "text"]]), "x"))
