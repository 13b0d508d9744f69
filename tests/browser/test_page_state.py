"""What is chosen stays chosen, belongs to the right thing, and is what gets saved."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import running_app, wait_until_drawn
from kgx.talks import store
from tests.browser.test_compare import download, open_tab
from tests.browser.test_explore import choices, expect_list, pick
from tests.browser.test_present import button, in_dialog
from tests.folders import random_tables, write_folder


def test_two_quick_choices_over_a_slow_connection_both_count(visit, server):
    page, films = visit(server, delay=1000), kgx.open()
    pick(page, "Explainer", "ExpLOD")
    button(page, "Next user").click()
    expect_list(page, films.explain("ease", "explod", user="2")[0])
    wait_until_drawn(page)
    assert choices(page) == {"explainer": "explod", "user": "2"}

    button(page, "Next user").click()  # the browser still shows user 2 as it sends the next two
    page.get_by_role("tab", name="History").click()
    page.get_by_role("tab", name="What if?").click()
    expect(page.locator(".st-key-what-if")).to_be_visible()
    expect_list(page, films.explain("ease", "explod", user="3")[0])
    wait_until_drawn(page)
    assert choices(page) == {"explainer": "explod", "user": "3", "panel": "what-if"}


def test_going_back_to_an_earlier_choice(visit, server):
    page = visit(server)
    board = page.locator(".kgx-board")
    button(page, "Next user").click()
    expect(board).to_have_attribute("data-user", "2")
    pick(page, "User", "User 1")
    expect(board).to_have_attribute("data-user", "1")
    wait_until_drawn(page)
    page.go_back()
    expect(board).to_have_attribute("data-user", "2")
    page.go_forward()
    expect(board).to_have_attribute("data-user", "1")


def test_a_clicked_users_fold_is_named_and_stays_out_of_compare(visit, server):
    page = visit(server, "compare", {"explainers": "explod"})
    accuracy = page.locator(".kgx-results").last
    first = accuracy.inner_text()
    page.goto(f"{server}/compare?explainers=explod&folds=2&section=users")
    page.goto(f"{server}/{page.locator('.kgx-results a').first.get_attribute('href')}")
    expect(page.get_by_text("This is fold 1 of the 2")).to_be_visible()
    fold = kgx.open(settings={"data.split": "kfold", "data.folds": 2})
    expect_list(page, fold.explain("ease", "explod", user=choices(page)["user"])[0])
    page.get_by_role("link", name="Compare").click()
    open_tab(page, "Results", "bars")
    button(page, "Protocol").click()
    page.get_by_role("spinbutton", name="Folds").fill("1")
    page.keyboard.press("Enter")
    expect(accuracy).to_have_text(first, use_inner_text=True)


def test_settings_stay_with_their_dataset_and_a_deleted_one_gives_way(visit, home):
    for name in ("mine", "other"):
        write_folder(home / "datasets" / name, **random_tables(1))
    with running_app(["--dataset", "mine"]) as address:
        page = visit(address, "", {"dataset": "demo", "data.test_share": "0.5", "user": "7", "k": "3"})
        pick(page, "Dataset", "other")
        expect(page).to_have_url(re.compile("other"))
        assert choices(page) == {"dataset": "other", "k": "3"}
        shutil.rmtree(home / "datasets" / "mine")
        page.goto(address)
        expect_list(page, kgx.open().explain(user="1")[0])


def test_the_explainer_on_screen_is_exported_saved_and_presented(visit, server):
    sentences = kgx.open().explain("ease", "faithful", user="1")[0].sentences()
    page = visit(server, "", {"explainer": "attention", "panel": "export"})
    expect(page.get_by_text("can't explain EASE, so this is Faithful")).to_be_visible()
    assert b"Faithful" in download(page, "Web page").read_bytes()
    button(page, "Save view").click()
    page.get_by_role("textbox", name="Or in a new tour").fill("Typed")
    in_dialog(page, "Save")
    assert store.load("Typed").views[0].choices["explainer"] == "faithful"
    button(page, "Present").click()
    expect(page.locator(".kgx-player .kgx-sentence")).to_have_text(sentences[0])

    page.goto(f"{server}/present?tour=Typed")
    button(page, "Edit or copy").click()
    page.get_by_role("textbox", name="Or in a new tour").fill("Typed too")
    in_dialog(page, "Copy")
    assert [len(store.load(name).views) for name in ("Typed", "Typed too")] == [1, 1]


def test_a_typed_word_adds_one_film(visit, server):
    page = visit(server, "", {"panel": "what-if", "user": ""})
    page.get_by_role("combobox", name="Add to the history").fill("Alien")
    expect(page.get_by_role("option").first).to_contain_text("Alien")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("add="))
    assert choices(page)["add"] in ("alien", "aliens")


def test_a_refused_setting_keeps_its_field_and_the_list(visit, server):
    page = visit(server)
    page.get_by_text("Settings", exact=True).click()
    field = page.get_by_role("textbox", name="Regularisation")
    field.fill("0")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("ease.regularisation can't be '0'")
    expect(page.locator(".kgx-card")).to_have_count(5)
    field.fill("3")
    field.press("Enter")
    expect_list(page, kgx.open(settings={"ease.regularisation": 3}).explain(user="1")[0])
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(("system", "chosen"), [("light", "dark"), ("dark", "light")])
def test_the_theme_survives_another_page_and_a_reload(visit, server, system, chosen):
    page = visit(server, theme=system)
    page.get_by_role("link", name=chosen, exact=True).click()
    expect(page.locator(".stApp")).to_have_css("color-scheme", chosen)
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".kgx-matrix")).to_be_visible()
    page.reload()
    wait_until_drawn(page)
    expect(page.locator(".stApp")).to_have_css("color-scheme", chosen)


def test_a_variant_is_added_tuned_traced_and_removed(visit, server):
    page = visit(server, "compare", {"explainers": "plain=balanced"}, size=(1440, 1400))
    page.get_by_text("Variants", exact=True).click()
    button(page, "Add variant").click()
    expect(page.get_by_role("alert")).to_contain_text("can't name a variant")
    wait_until_drawn(page)
    page.get_by_role("textbox", name="Its second name").fill("varied")
    button(page, "Add variant").click()
    table = page.locator(".kgx-results").first
    expect(table).to_contain_text("varied (Balanced)")
    wait_until_drawn(page)
    page.get_by_role("slider", name="Diversity").last.press("End")
    expect(page).to_have_url(re.compile("varied.diversity"))
    tuned = kgx.open(settings={"balanced.diversity": choices(page)["varied.diversity"]})
    means = [f"{one.quality('ease', 'balanced').summary()['etd'].mean:.3f}" for one in (kgx.open(), tuned)]
    expect(table.locator("tbody tr").last).to_contain_text(re.compile(".*".join(means), re.S))

    open_tab(page, "Trade-off", "trade-off")
    pick(page, "Curve of", "varied (Balanced)")
    expect(page.get_by_text("varied (Balanced), as one weight moves")).to_be_visible()
    page.get_by_role("button", name="Remove", exact=True).last.click()
    expect(page).not_to_have_url(re.compile("varied"))
    assert choices(page) == {"explainers": "plain", "variants": "plain=balanced", "section": "trade-off"}
