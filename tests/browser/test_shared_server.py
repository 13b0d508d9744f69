"""A server that other machines may visit, as its owner starts it: with --host and nothing about safety."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import running_app, wait_until_drawn
from kgx.talks import store
from kgx.talks.capture import capture
from tests.folders import random_tables, write_folder

PAGES = ["", "side_by_side", "compare?section=export", "models", "study", "data", "present"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The server's address, and the folder with all its files. The owner has stored more than is served."""
    root = tmp_path_factory.mktemp("owner")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGX_HOME", str(root / "home"))
        for folder in ("home/datasets/secret-data", "home/datasets/served", "second"):
            write_folder(root / folder, **random_tables(1))
        served = kgx.open("served")
        (imported := root / "home/imports/served/lists/secret-lists.parquet").parent.mkdir(parents=True)
        served.recommend("popular").to_frame().to_parquet(imported)
        assert "secret-lists" in kgx.open("served").components.recommenders()
        store.add_view("secret-tour", capture(kgx.open("secret-data"), "explore", {}))
        store.add_view("Open day", capture(served, "explore", {}))
        arguments = ["--host=0.0.0.0", "--dataset=served", f"--dataset={root / 'second'}", "--tour=Open day"]
        with running_app([*arguments, "--set=ease.memory_limit=1"]) as address:
            patch.undo()
            yield address, root


def options_of(page, label):
    page.get_by_role("combobox", name=label).click()
    expect(page.get_by_role("option").first).to_be_visible()
    found = page.get_by_role("option").all_inner_texts()
    page.keyboard.press("Escape")
    return found


def test_it_is_read_only_and_shows_only_what_was_named(visit, shared):
    address, root = shared
    page = visit(address)
    assert options_of(page, "Dataset") == ["served", "second"]
    assert "secret-lists" not in options_of(page, "Recommender")
    for path in PAGES:
        page.goto(f"{address}/{path}")
        wait_until_drawn(page)
        expect(page.locator(".kgx-error")).to_have_count(0)
        assert not [word for word in ("secret-", str(root)) if word in page.content()]
        expect(page.get_by_text(re.compile("Save view|Import a"))).to_have_count(0)
    assert options_of(page, "Tour") == ["Open day"]
    expect(page.get_by_role("button", name=re.compile("Delete|Rename|Move|Edit"))).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Tour file").click()
    assert store.read(download.value.path()) == store.read(
        root / "home/tours" / store.TOURS.file_of("Open day")
    )


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("?dataset=secret-data", "It has: served, second."),
        ("?dataset=demo", "It has: served, second."),
        ("present?present=tour&tour=secret-tour", "The tours: Open day."),
        ("?ease.memory_limit=100", "ease.memory_limit can be at most 1,"),
        ("?recommender=ncf&ncf.layers=20000|20000", "ncf.layers can be at most 32|16|8,"),
        ("models?models=embeddings&transe.preset=paper", "transe.size can be at most 128,"),
        ("compare?seeds=10&folds=10", "seeds must be a whole number from 1 to 2"),
    ],
)
def test_an_address_reaches_no_further(visit, shared, path, message):
    page = visit(shared[0], path)
    expect(page.locator(".kgx-error")).to_contain_text(message)
    expect(page.locator(".kgx-card")).to_have_count(0)


def test_a_broken_or_removed_folder_is_named_without_its_path(visit, shared):
    address, root = shared
    (root / "second" / "train.csv").unlink()
    (root / "second" / "train.csv").mkdir()
    page = visit(address, "?dataset=second")
    expect(page.locator(".kgx-error")).to_contain_text("second")
    assert str(root) not in page.content()
    shutil.rmtree(root / "second")
    page.reload()
    expect(page.get_by_text("The dataset second is no longer there.")).to_be_visible()
    assert not any(word in page.content() for word in ("secret-", str(root)))
    page.get_by_role("button", name="Start again").click()
    expect(page.locator(".kgx-card").first).to_be_visible()
