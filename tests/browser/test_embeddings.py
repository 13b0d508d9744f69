import numpy as np
from playwright.sync_api import expect

import kgx

SECTION = {"models": "embeddings"}


def cell(page, text):
    return page.locator(".kgx-results th", has_text=text).first


def test_table_2_shows_what_the_command_prints_and_vectors_download(visit, server):
    page = visit(server, "models", SECTION)
    expect(cell(page, "Most frequent answer")).to_be_attached()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("button", name="RotatE vectors").click()
    explainer = kgx.open().explainer("rotate")
    with np.load(download.value.path()) as file:
        assert np.array_equal(file["relation_vectors"], explainer.vectors.relations)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    assert str(explainer.link_prediction()["hits@10"]) in download.value.path().read_text()
    expect(page.get_by_text("Mean reciprocal rank: the mean")).to_be_visible()
    page.get_by_role("button", name="Training settings").click()
    epochs = page.get_by_role("spinbutton", name="Epochs", exact=True)
    expect(epochs).to_have_attribute("placeholder", "Automatic")
    expect(epochs).to_have_value("")


def test_neighbours_of_a_searched_entity(visit, server):
    page = visit(server, "models", {**SECTION, "vectors": "neighbours", "embeddings": "rotate"})
    box = page.get_by_label("Find an item or attribute")
    box.fill("christopher nolan")
    box.press("Enter")
    vectors = kgx.open().explainer("rotate").vectors
    attributes = vectors.graph.attributes
    (nearest,), _ = vectors.nearest(attributes.search("christopher nolan")[0], np.arange(len(attributes)), 1)
    expect(cell(page, attributes.labels[nearest])).to_be_attached()
    box.fill("<b>nobody</b>")
    box.press("Enter")
    expect(page.get_by_text("Nothing with a vector matches “<b>nobody</b>”.")).to_be_visible()


def test_the_map_follows_the_user(visit, server):
    page = visit(server, "models", {**SECTION, "vectors": "map", "user": "1"})
    page.get_by_role("button", name="Next user").click()
    shown = kgx.open().explain("ease", "rotate", user="2")[0]
    expect(page.get_by_text(shown.sentences()[0], exact=True)).to_be_visible()
    expect(
        page.locator(".annotation-text", has_text=shown.explanations[0].key.label(shown.dataset))
    ).to_be_visible()


def test_training_survives_a_page_change_and_can_be_cancelled(visit, server):
    endless = {"embeddings": "transe", "transe.epochs": 10_000, "transe.patience": 0}
    page = visit(server, "models", SECTION | endless, wait=False)
    bar = page.locator(".kgx-progress progress")
    expect(page.get_by_text("Training TransE…")).to_be_visible()
    page.wait_for_function("document.querySelector('.kgx-progress progress')?.value > 0.002")
    before = float(bar.get_attribute("value"))
    page.get_by_role("link", name="Data", exact=True).click()
    expect(bar).to_have_count(0)
    page.get_by_role("link", name="Models", exact=True).click()
    assert float(bar.get_attribute("value")) >= before
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()


def test_a_diverged_run_is_a_clear_error(visit, server):
    page = visit(server, "models", {**SECTION, "embeddings": "complex", "complex.learning_rate": 1000})
    expect(page.get_by_role("alert")).to_contain_text("Training ComplEx diverged")
    expect(page.get_by_role("button", name="Training settings")).to_be_visible()
