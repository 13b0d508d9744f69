from urllib.parse import parse_qs, urlparse

import pandas as pd
import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import running_app, wait_until_drawn

MARKUP = "<img src=//example.invalid/x> *M*A*S*H*"

# Gated works only once its file exists, so the test decides when a cell is finished.
PLUGIN = """
import pathlib, time
from kgx import progress
from kgx.explainers.pem import Pem

class Gated(Pem):
    title = "Gated"

    def fit(self):
        while not pathlib.Path(__file__).with_name("open").exists():
            progress.report("Waiting", 0)
            time.sleep(0.02)
        return {}

class Broken(Pem):
    title = "Broken"

    def fit(self):
        raise ValueError("no luck")
"""


def choices_of(page):
    return {name: values[0] for name, values in parse_qs(urlparse(page.url).query).items()}


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.click()
    return started.value.path()


def open_tab(page, name, shows):
    page.get_by_role("tab", name=name).click()
    expect(page.locator(f'[class*="st-key-chart-{shows}"] .main-svg').first).to_be_visible()
    wait_until_drawn(page)
    expect(page.locator(".kgx-error")).to_have_count(0)


def test_it_opens_on_four_charts_and_their_table(visit, server):
    page = visit(server, "compare")
    explainers = ["explod", "explod2", "pem", "balanced", "faithful"]
    metrics = ["necessity", "necessity_random", "lir", "sep", "etd"]
    found = kgx.open().evaluate("ease", explainers, faithfulness=True).to_frame()
    expected = found.pivot(index="metric", columns="explainer", values="mean").loc[metrics, explainers]
    table = page.locator(".kgx-results").first
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(4)
    expect(table).to_be_in_viewport(ratio=1)
    best = expected.drop("necessity_random").max(axis=1)  # a baseline has no winner
    expect(table.locator("b")).to_have_text([f"{top:.3f}" for top in best])
    saved = pd.read_csv(download(page, "CSV"))[["ExpLOD", "ExpLOD v2", "PEM", "Balanced", "Faithful"]]
    assert saved.to_numpy() == pytest.approx(expected.to_numpy())
    assert r"\textbf" in download(page, "LaTeX").read_text()
    page.get_by_test_id("stPlotlyChart").first.hover()
    with page.expect_download() as saved:
        page.locator(".modebar-btn").first.click()
    assert saved.value.path().read_text().startswith("<svg")

    page.get_by_role("slider", name="Diversity").press("Home")
    fewer = kgx.open(settings={"balanced.diversity": 0}).quality("ease", "balanced").summary()["etd"].mean
    expect(table.locator("tbody tr").last).to_contain_text(f"{fewer:.3f}")
    open_tab(page, "Trade-off", "trade-off")
    expect(page.get_by_text("Balanced, as one weight moves")).to_be_visible()
    assert choices_of(page) == {"balanced.diversity": "0", "section": "trade-off"}

    open_tab(page, "Against the paper", "against-paper")
    expect(page.get_by_text("Neither these users nor this graph")).to_be_visible()
    expect(page.locator(".kgx-quoted").first).to_contain_text("0.100")
    page.get_by_role("button", name="Use the authors' settings").click()
    page.wait_for_url("**explod.preset=paper**")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The app on a small dataset without times, whose ids are markup; and the plug-in's gate."""
    folder = tmp_path_factory.mktemp("compare")
    rows = [
        (f"{MARKUP}{user}", (user * step) % 23) for user in range(1, 21) for step in range(1, 5 + user % 4)
    ]
    pd.DataFrame(rows, columns=["user", "item"]).to_csv(folder / "interactions.csv", index=False)
    facts = [(item, f"{MARKUP}{n}", f"{MARKUP}{n}{item % n}") for item in range(23) for n in (3, 5, 7)]
    pd.DataFrame(facts, columns=["item", "relation", "attribute"]).to_csv(folder / "kg.csv", index=False)
    (plugin := tmp_path_factory.mktemp("plugin") / "gated.py").write_text(PLUGIN)
    with running_app(["--dataset", str(folder), "--plugin", str(plugin)]) as address:
        yield address, plugin.with_name("open")


def test_the_table_fills_in_and_can_be_cancelled(visit, own):
    address, gate = own
    page = visit(address, "compare", {"explainers": "explod|broken|gated", "metrics": "lir|etd"}, wait=False)
    lir, etd = (page.locator(".kgx-results").first.locator("tbody tr").nth(n).locator("td") for n in (0, 1))
    expect(lir).to_have_text(["n/a", "failed", "…", ""])
    expect(etd.first).to_contain_text("±")
    expect(page.get_by_text("EASE with Broken failed. ValueError: no luck")).to_be_visible()
    expect(page.locator(".kgx-busy")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    wait_until_drawn(page)
    expect(page.get_by_text("This run is incomplete: 1 not finished and 1 failed").first).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".kgx-busy")).to_be_visible()
    gate.touch()
    expect(etd.nth(2)).to_contain_text("±")
    expect(page.locator(".kgx-busy")).to_have_count(0)


def test_every_section_shows_labels_as_typed_and_leads_to_explore(visit, own):
    page = visit(
        own[0], "compare", {"recommenders": "ease|popular", "recommender": "popular", "metric": "sep"}
    )
    open_tab(page, "Heat map", "heat-map")
    open_tab(page, "Significance", "differences")
    open_tab(page, "Attributes", "relations")
    expect(page.locator(".ytick").get_by_text(f"{MARKUP}7", exact=True)).to_be_visible()
    open_tab(page, "Groups", "gaps")
    expect(page.get_by_role("columnheader", name="Gap")).to_be_visible()
    open_tab(page, "Users", "one-against-another")
    link = page.locator(".kgx-results a").first
    assert link.inner_text() == parse_qs(link.get_attribute("href")[3:])["user"][0]

    open_tab(page, "Distributions", "distributions")
    point = (
        page.locator('[class*="st-key-chart-distributions"] .scatterlayer .trace').nth(2).locator(".point")
    )
    point.nth(4).hover(force=True)
    hovered = page.locator(".hovertext .nums").text_content()
    point.nth(4).click(force=True)
    expect(page.locator(".kgx-card").first).to_be_visible()
    opened = choices_of(page)
    assert hovered.startswith(f"User {opened['user']}:")
    assert (opened["recommender"], opened["explainer"]) == ("popular", "pem")
    page.go_back()
    expect(page.locator('[class*="st-key-chart-distributions"] .main-svg').first).to_be_visible()
    wait_until_drawn(page)
    assert urlparse(page.url).path == "/compare"
    assert "user" not in choices_of(page)


def test_the_slider_moves_items_in_and_compare_draws_what_that_costs(visit, own):
    chosen = {"explainer": "pem", "explainers": "pem", "faithfulness": "false", "section": "reranking"}
    page = visit(own[0], "", chosen | {"panel": "reranking"})
    before = page.locator(".kgx-card").evaluate_all("(cards) => cards.map((card) => card.dataset.pick)")
    page.get_by_role("slider", name="Re-ranking weight").press("End")
    expect(page.locator(".kgx-new").first).to_be_visible()
    after = page.locator(".kgx-card").evaluate_all("(cards) => cards.map((card) => card.dataset.pick)")
    expect(page.locator(".kgx-left s")).to_have_text([item for item in before if item not in after])
    page.get_by_role("button", name="PTD").click()  # it takes ETD's place
    page.wait_for_url(lambda _: choices_of(page).get("rerank.metrics") == "lir|sep|ptd")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("NDCG@5 against PTD")).to_be_visible()
    expect(page.get_by_text("LIR is n/a for every candidate")).to_be_visible()


def test_the_report_needs_nothing_but_itself(visit, own, tmp_path):
    page = visit(own[0], "compare", {"section": "export", "folds": "2"})
    assert set(pd.read_csv(download(page, "Each seed and fold"))["fold"]) == {1, 2}
    (report := tmp_path / "report.html").write_bytes(download(page, "Report").read_bytes())
    reader, asked = page.context.new_page(), []
    reader.on("request", lambda request: asked.append(request.url))
    reader.on("pageerror", lambda error: asked.append(str(error)))
    reader.goto(report.as_uri())
    reader.locator("summary:has(h2)").click()
    expect(reader.locator(".js-plotly-plot")).to_have_count(reader.locator(".chart").count())
    expect(reader.locator("#command")).to_contain_text("--folds 2")
    assert asked == [report.as_uri()]


def test_a_chart_saved_as_svg_has_whole_labels(visit, server, tmp_path):
    page = visit(server, "compare", {"section": "significance"})
    page.get_by_test_id("stPlotlyChart").hover()
    with page.expect_download() as saved:
        page.locator(".modebar-btn").first.click()
    saved.value.save_as(file := tmp_path / "differences.svg")
    reader = page.context.new_page()  # which has none of the app's fonts
    reader.goto(file.as_uri())
    width = float(reader.locator("svg").first.get_attribute("width"))
    labels = reader.locator("text").evaluate_all(
        "(all) => all.map((text) => [text.textContent, text.getBoundingClientRect().toJSON()])"
    )
    reader.close()
    assert "ExpLOD v2 − Balanced" in dict(labels)
    assert [text for text, box in labels if box["left"] < 0 or box["right"] > width] == []
    assert "Source Sans" not in file.read_text("utf-8")
