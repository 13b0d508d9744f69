"""All of `kgx snapshot` that needs no browser."""

import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from kgx.errors import KgxError
from kgx.pipeline.spec import RunSpec
from kgx.snapshots import baseline, report
from kgx.snapshots.baseline import Plan, Shot, Snapshot, by_stem
from kgx.snapshots.report import compare
from kgx.talks.tours import SavedView
from tests.folders import random_tables, write_folder
from tests.talks.conftest import run_kgx

BASELINE = Path(__file__).with_name("baseline")


def png(size=(40, 30), dots=()):
    image, file = Image.new("RGB", size, "white"), io.BytesIO()
    for dot in dots:
        image.putpixel(dot, (254, 255, 255))
    image.save(file, "PNG")
    return file.getvalue()


def snapshot(browser="1", **shots):
    return Snapshot(Plan(views={stem: SavedView(name=stem) for stem in shots}), browser, shots)


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_demos_explanations_are_the_committed_ones(tmp_path):
    """After a change that is meant: kgx snapshot --check tests/talks/baseline --update"""
    assert "Nothing changed" in run_kgx("snapshot", "--check", BASELINE, "--report", tmp_path / "report.html")


def test_check_report_and_update(home, tmp_path):
    project = tmp_path / "project"
    folder, out = write_folder(project / "small", **random_tables(0)), project / "shots"
    options = ["--dataset", folder, "--set", "ease.regularisation=2", "--no-pictures"]
    assert "the explanations of explore, side-by-side," in run_kgx("snapshot", "--out", out, *options)
    saved = files(out)
    assert {row["rank"] for row in json.loads(saved["explanations.json"])["explore"]} == {1, 2, 3, 4, 5}

    out = project.rename(tmp_path / "moved") / "shots"
    run_kgx("snapshot", "--check", out)
    changed = ["snapshot", "--check", out, "--set", "data.exclude=p|r"]
    assert "explore: explanations changed" in run_kgx(*changed, status=1)
    assert files(out).items() > saved.items()
    assert "explanations changed" in (out / "report.html").read_text()
    run_kgx(*changed, "--update")
    assert set(files(out)) == set(saved)
    run_kgx("snapshot", "--check", out)
    assert not home.exists()


def test_a_tour_is_computed_afresh(no_tours, tmp_path):
    tables = random_tables(0)
    folder = write_folder(tmp_path / "small", **tables)
    run_kgx("tour", "add", "Talk", "First look", "--dataset", folder)
    run_kgx("snapshot", "--out", tmp_path / "shots", "--tour", "Talk", "--dataset", folder, "--no-pictures")
    write_folder(folder, kg=[(item, relation, f"new {value}") for item, relation, value in tables["kg"]])
    assert "first-look: explanations changed" in run_kgx("snapshot", "--check", tmp_path / "shots", status=1)


def test_kinds_of_change():
    row = {"explainer": "pem", "rank": 1, "sentence": "Like A."}
    same = Shot([row], png(), ("a",))
    before = snapshot(
        same=same, drawn=same, worded=same, explained=same, taller=same, gone=same, lost=Shot([row])
    )
    after = snapshot(
        same=same,
        drawn=Shot([row], png(dots=[(3, 4)]), ("a",)),
        worded=Shot([row], png(dots=[(3, 4), (5, 6)]), ("b",)),
        explained=Shot([row | {"sentence": "Like B."}], png(), ("a",)),
        taller=Shot([row], png((40, 31)), ("a",)),
        lost=same,
        new=same,
    )
    assert {change.stem: (change.kind, change.pixels) for change in compare(before, after)} == {
        "drawn": ("drawing changed", 1),
        "worded": ("text or figures changed", 2),
        "explained": ("explanations changed", 0),
        "taller": ("drawing changed", 40),
        "lost": ("earlier picture missing or damaged", 1200),
        "new": ("new", 0),
        "gone": ("gone", 0),
    }


def test_the_report_names_another_browser_and_keeps_text_as_text(tmp_path):
    before, after = (
        snapshot("140", a=Shot([], png(), ("x",))),
        snapshot("141", a=Shot([], png((9, 9)), ("<i>",))),
    )
    report.write(tmp_path / "report.html", before, after, compare(before, after))
    page = (tmp_path / "report.html").read_text()
    assert "was 140, and this is 141" in page
    assert "&lt;i&gt;" in page
    assert page.count("data:image/png") == 3
    assert not report.browser_notice(before, before)


def test_only_its_own_files_are_replaced_or_deleted(tmp_path):
    theirs = dict.fromkeys(("holiday.png", "report.html", "c.png"), b"mine")
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    shot = Shot([], png())
    baseline.write(tmp_path, snapshot(a=shot, b=shot))
    baseline.write(tmp_path, snapshot(a=shot))
    with pytest.raises(KgxError, match=r"c\.png is not from a snapshot"):
        baseline.write(tmp_path, snapshot(a=shot, c=shot))
    with pytest.raises(KgxError, match="shows an error"):
        baseline.write(tmp_path, snapshot(a=Shot([], png(), error="Broken.")))
    assert "--report" in run_kgx("snapshot", "--check", tmp_path, status=2)
    report.discard(tmp_path / "report.html")
    assert set(files(tmp_path)) == {*theirs, "a.png", "snapshot.json", "explanations.json"}
    assert files(tmp_path).items() > theirs.items()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["pictures"].update({"../elsewhere": []}), "is damaged. pictures"),
        (lambda manifest: manifest.update(version=3), "newer kgx"),
        (
            lambda manifest: manifest["plan"].get("run", manifest["plan"]).update(plugins=["mine.py"]),
            "only if you name it",
        ),
    ],
)
def test_a_manifest_is_not_trusted(tmp_path, change, message):
    folder = shutil.copytree(BASELINE, tmp_path / "shots")
    manifest = json.loads((folder / "snapshot.json").read_bytes())
    change(manifest)
    (folder / "snapshot.json").write_text(json.dumps(manifest))
    assert message in run_kgx("snapshot", "--check", folder, "--update", status=2)


def test_a_version_1_manifest_gives_the_same_run_as_today(tmp_path):
    folder = shutil.copytree(BASELINE, tmp_path.resolve() / "shots")
    manifest = json.loads((folder / "snapshot.json").read_bytes())
    manifest["plan"] = {
        **{key: value for key, value in manifest["plan"].items() if key != "run"},
        **{"dataset": "../small", "lists": ["../ease.csv", "mine=../b.csv"], "plugins": [], "seed": 3},
        "settings": {"ease.regularisation": "2", "transe.vectors": "../v.npz"},
    }
    (folder / "snapshot.json").write_text(json.dumps(manifest | {"version": 1}))
    old = baseline.read(folder)
    assert old.plan.run == RunSpec(
        dataset=str(folder.with_name("small")),
        lists={"ease-file": str(folder.with_name("ease.csv")), "mine": str(folder.with_name("b.csv"))},
        settings={"ease.regularisation": "2", "transe.vectors": str(folder.with_name("v.npz"))},
        seed=3,
    )
    baseline.write(folder, old)
    assert baseline.read(folder) == old
    assert str(tmp_path) not in (folder / "snapshot.json").read_text()


def test_views_of_one_name_get_files_of_their_own():
    views = [SavedView(name=name) for name in ("Why?", "why", "why 2", "???")]
    assert list(by_stem(views)) == ["why", "why-2", "why-2-2", "untitled"]


def test_mistakes(tmp_path):
    assert "either" in run_kgx("snapshot", status=2)
    assert "holds no snapshot" in run_kgx("snapshot", "--check", tmp_path, status=2)
    assert "--size" in run_kgx("snapshot", "--out", tmp_path, "--size", "9x9", status=2)
    assert "no dataset" in run_kgx("snapshot", "--out", tmp_path, "--dataset", "nothing", status=2)
    assert not files(tmp_path)
