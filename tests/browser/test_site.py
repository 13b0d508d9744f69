from playwright.sync_api import expect

import kgx
from kgx.talks.site import Site
from tests.folders import random_tables, write_folder

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_a_published_site_works_from_its_folder_by_keyboard_and_on_a_phone(open_offline, tmp_path):
    items = [(n, f"Film {n} {MARKUP}") for n in range(1, 31)]
    workspace = kgx.open(write_folder(tmp_path / "small", **random_tables(0), items=items))
    chosen = {"recommenders": ["ease"], "explainers": ["explod", "pem"], "users": ["2", "5"]}
    Site.of(workspace, **chosen, k=3, title=MARKUP).write(tmp_path / "site")
    shown = workspace.explain("ease", "pem", user="5", k=3)[0]

    page = open_offline(tmp_path / "site" / "index.html")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("button", name="Next user").press("Enter")
    page.get_by_role("combobox", name="Explainer").press("ArrowDown")
    expect(page.locator(".kgx-sentence")).to_have_text(shown.sentences())
    page.locator(".kgx-card").nth(1).press("Enter")
    page.reload()
    expect(page.locator(".kgx-sentence")).to_have_text(shown.sentences())
    expect(page.locator(".kgx-graph")).to_have_attribute("data-drawn", shown.item_ids[1])

    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("link", name="Side by side").press("Enter")
    expect(page.locator(".kgx-graph[data-drawn]")).to_have_count(2)
    page.get_by_role("checkbox", name="ExpLOD").press("Space")
    expect(page.locator(".kgx-matrix .kgx-sentence")).to_have_text(shown.sentences())
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("link", name="Compare").press("Enter")
    expect(page.locator(".kgx-chart[data-drawn]")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("link", name="Users").press("Enter")
    page.get_by_role("link", name="2", exact=True).press("Enter")
    expect(page.locator(".kgx-board")).to_have_attribute("data-user", "2")
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.locator("img").count() == 0
