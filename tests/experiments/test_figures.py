"""Figures for a paper: which there are, and what their files hold, as another program reads them."""

import base64
import html
import io
import json
import re
from xml.etree import ElementTree

import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner
from fontTools.ttLib import TTFont
from pypdf import PdfReader

import kgx
from kgx.cli import main
from kgx.figures import browser, compare, compare_users, printing
from kgx.figures.saving import Figures, save_figure
from tests.conftest import unavailable
from tests.experiments.conftest import HOSTILE

NO_FONT = "\U000f0123"  # of private use


def need_chromium():
    try:
        browser.find_chromium()
    except kgx.KgxError as error:
        unavailable(str(error))


def fonts(resources):
    """The fonts of a PDF's page, and of the groups in it."""
    yield from (font.get_object() for font in resources.get("/Font", {}).values())
    for group in resources.get("/XObject", {}).values():
        yield from fonts(group.get_object().get("/Resources", {}))


@pytest.fixture(scope="module")
def evaluation(small):
    return kgx.open(small).evaluate(["ease", "popular"], ["explod", "pem"], metrics=["sep", "etd"], jobs=1)


def test_an_experiment_has_every_chart_of_its_report_under_a_name_of_its_own(evaluation, tmp_path):
    figures = evaluation.figures()
    evaluation.report(tmp_path / "report.html")
    reported = re.findall(r'data-figure="(.*?)"', (tmp_path / "report.html").read_text("utf-8"))
    saved = [json.loads(figure.to_json())["data"] for figure in figures.values()]
    assert len(reported) > 10 and all(json.loads(html.unescape(one))["data"] in saved for one in reported)
    wanted = (
        "bars-sep heat-map-etd ease-differences-sep popular-distributions-etd accuracy-ndcg-5 training-time"
    )
    assert {"ndcg-5-sep-trade-off", *wanted.split()} <= figures.keys()
    assert figures["ease-history-length-etd"].layout.title.text == "ETD (Zanon et al.) by length of history"


def test_an_axis_of_one_value_stays_near_it_and_a_rare_attribute_has_a_share():
    cells = pd.DataFrame({"recommender": "ease", "explainer": ["a", "b"], "lir": [0.2, 0.6], "ndcg": 0.15})
    layout = compare.trade_off(cells, {"lir": "LIR", "ndcg": "NDCG"}, str).layout
    assert layout.xaxis.range is None and layout.yaxis.range == pytest.approx((0.12, 0.18))

    used = {"explainer": "a", "attribute": ["x" * 90, "y"], "share": [0.2, 0.003], "attributes_used": 2}
    long, rare = compare_users.favourites(pd.DataFrame(used), str).data[0].text
    assert long.startswith("20% xx") and long.endswith("…") and rare == "0.3% y"


def test_names_are_safe_for_files_and_never_collide():
    figures = Figures()
    for name in ("../A: b", "a b", "a-b", "a-b-2"):
        figures.add(name, go.Figure())
    assert list(figures) == ["a-b", "a-b-2", "a-b-3", "a-b-2-2"]


def test_files_are_vectors_with_their_words_and_fonts_from_one_browser(
    evaluation, small, tmp_path, monkeypatch, caplog
):
    need_chromium()
    starts, start = [], printing.started_chromium
    monkeypatch.setattr(printing, "started_chromium", lambda *flags: starts.append(flags) or start(*flags))
    charts, graph = evaluation.figures(), kgx.open(small).user_figures("ease", "explod", user="u1")["paths"]
    own = go.Figure(go.Bar(x=["Брат", "Ελλάδα", NO_FONT], y=[1, 2, 3]))
    figures = Figures(
        {name: charts[name] for name in ("heat-map-sep", "ease-attributes")}, paths=graph, own=own
    )
    pages = {file.stem: PdfReader(file).pages for file in figures.save(tmp_path)}
    assert len(starts) == 1

    words, millimetres = {}, {}
    for name, (page,) in pages.items():
        words[name], millimetres[name] = page.extract_text(), page.mediabox.width / 72 * 25.4
        used = list(fonts(page["/Resources"]))
        assert not page.images and {font["/Subtype"] for font in used} == {"/Type0"}
        assert all("/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"] for font in used)
    assert f"{evaluation.cells['ease', 'pem'].summaries['sep'].mean:.3f}" in words["heat-map-sep"]
    assert HOSTILE[:25] in words["ease-attributes"] and "RECOMMENDED" in words["paths"].replace(" ", "")
    assert "Брат" in words["own"] and "Ελλάδα" in words["own"]
    assert 78 < millimetres["heat-map-sep"] < 84.4 < millimetres["ease-attributes"] < 177.4
    (warning,) = [message for message in caplog.messages if "No font" in message]
    assert f"has {NO_FONT}, so own.pdf" in warning


def test_a_command_writes_svg_that_needs_no_other_file(small, tmp_path):
    need_chromium()
    options = ["--figures", str(tmp_path), "--figure-format", "svg", "--figure-width", "120"]
    result = CliRunner().invoke(main, ["data", "describe", "--dataset", str(small), *options])
    assert "Wrote 4 figures" in result.output
    text = (tmp_path / "history-length.svg").read_text("utf-8")
    root = ElementTree.fromstring(text)
    assert 112 < float(root.get("width").removesuffix("pt")) / 72 * 25.4 <= 120
    assert "users" in [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]
    (font,) = re.findall(r"url\((?!#)data:font/ttf;base64,(.*?)\)", text)
    assert set(map(ord, "users")) <= TTFont(io.BytesIO(base64.b64decode(font))).getBestCmap().keys()


def test_mistakes_are_found_before_the_work(evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr("kgx.experiments.evaluation.Evaluation.run", None)
    assert "in millimetres" in evaluate("--figure-width", "3.3", status=2).output
    with pytest.raises(kgx.KgxError, match=r"\.pdf or \.svg"):
        save_figure(go.Figure(), tmp_path / "chart.png")
    monkeypatch.setenv("KGX_CHROMIUM", "no-such-browser")
    assert "not found at no-such-browser" in evaluate("--figures", "out", status=2).output
    monkeypatch.setattr(browser, "find_spec", lambda _: None)
    assert 'pip install ".[figures]"' in evaluate("--figures", "out", status=2).output
    assert not list(tmp_path.iterdir())
