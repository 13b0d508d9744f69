"""What `kgx study create` writes, and that it reopens."""

import csv
import errno
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest
from PIL import Image

import kgx
from kgx import KgxError, study
from kgx.storage import cache
from kgx.study import key, store
from kgx.study.blinding import check_blind
from kgx.study.model import text_of
from kgx.study.report import report_html
from tests.study import people
from tests.study.conftest import AWKWARD, handouts
from tests.study.survey_tools import LimeSurvey, shown

VERSION_1 = Path(__file__).parent / "version-1"


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in sorted(folder.rglob("*")) if f.is_file()}


@pytest.mark.parametrize("design", ["within", "between"])
def test_nothing_that_participants_get_names_a_method(run, tmp_path, design):
    run("create", "--explainer=explod,pem", "--participants=2", f"--design={design}", "--out", tmp_path / "s")
    assert {path.name for path in (tmp_path / "s").iterdir()} == {
        "participants",
        "key.csv",
        "flags.csv",
        "study.json",
    }
    files = contents(tmp_path / "s" / "participants")
    wanted = {"stimuli.csv", "questionnaire/P002.html", "qualtrics/survey.txt", "limesurvey/P002.txt"}
    assert wanted <= files.keys()
    for name, content in files.items():
        if name.endswith(".png"):
            picture = Image.open(io.BytesIO(content))
            assert picture.width > 400 and not picture.text and len(picture.getcolors(1 << 24)) > 20
            content = b""
        assert not re.search(
            r"explod|\bpem\b|\bease\b|\b(LIR|SEP|ETD)\b", name + content.decode(), re.IGNORECASE
        )
    assert set(pd.read_csv(io.BytesIO(files["stimuli.csv"]))["picture"]) == {n for n in files if ".png" in n}


@pytest.mark.parametrize("design", ["within", "between"])
def test_the_participants_files_are_the_same_whatever_the_methods_are_called(demo, tmp_path, design):
    """Names, ids, bytes and order: so none of them can give a method away."""
    users = [one.source for one in study.create(demo, ["explod", "pem"], 6, pictures=False).profiles]
    for name in ("explod", "pem"):
        rows = pd.concat([demo.explain("ease", name, user=user).to_frame() for user in users])
        rows.to_csv(tmp_path / f"{name}.csv", index=False)

    def archive(first, second):
        workspace = kgx.open(explanations={first: tmp_path / "explod.csv", second: tmp_path / "pem.csv"})
        return store.zipped(
            store.participants_files(study.create(workspace, [first, second], 2, design=design))
        )

    assert archive("aardvark", "zebra") == archive("zebra", "aardvark")


def test_every_format_shows_each_participant_what_the_key_says(demo, three):
    files, table = handouts(three), key.key_table(three)
    stimuli = pd.read_csv(io.BytesIO(files["stimuli.csv"]))
    contacts = (
        pd.read_csv(io.BytesIO(files["qualtrics/contacts.csv"])).fillna("").set_index("code", drop=False)
    )
    for row in table.head(12).itertuples():
        a, b = (
            list(demo.explain("ease", e, user=row.persona).to_frame()["sentence"]) for e in (row.A, row.B)
        )
        in_order = ".*".join(re.escape(sentence) for pair in zip(a, b, strict=True) for sentence in pair)
        own = stimuli[(stimuli["participant"] == row.participant) & (stimuli["page"] == row.page)]
        assert list(own["sentence"]) == a + b and list(own["side"]) == ["A"] * 5 + ["B"] * 5
        piped = files["qualtrics/survey.txt"].decode()
        for field, value in contacts.loc[row.participant].items():
            piped = piped.replace(f"${{e://Field/{field}}}", value)
        assert (
            piped.split("[[Block:", 1)[1]
            == files[f"qualtrics/single/{row.participant}.txt"].decode().split("[[Block:", 1)[1]
        )
        question = LimeSurvey(files[f"limesurvey/{row.participant}.txt"]).questions[f"show{row.page}"]
        pages = [
            piped.split(f"[[ID:show{row.page}]]\n")[1].splitlines()[0],
            question["text"],
            files[f"questionnaire/{row.participant}.html"].decode().split("<tbody>")[row.page],
        ]
        assert all(re.search(in_order, shown(page), re.DOTALL) for page in pages)


def test_labels_stay_text_in_the_questionnaire_and_in_spreadsheets(awkward):
    files = handouts(study.create(kgx.open(awkward), ["explod", "pem"], 16, pictures=False))
    page = files["questionnaire/P001.html"].decode()
    assert page.count("</script>") == 1 and all(label in shown(page) for label in AWKWARD)
    for name in ("stimuli.csv", "qualtrics/contacts.csv"):
        assert not any(
            cell.startswith("=") for row in csv.reader(io.StringIO(files[name].decode())) for cell in row
        )


def test_identical_and_unexplained_items_are_flagged(awkward):
    workspace = kgx.open(awkward)
    made = study.create(workspace, ["explod", "pem"], 16, pictures=False)
    expected = set()
    for row in key.key_table(made).itertuples():
        first, second = (workspace.explain("ease", e, user=row.persona).to_frame() for e in ("explod", "pem"))
        same, missing = (
            first["sentence"] == second["sentence"],
            [t["attributes"] == "" for t in (first, second)],
        )
        assert (row.identical, row.unexplained) == (same.sum(), (missing[0] | missing[1]).sum())
        for flag, rows in (("identical", same), ("unexplained", missing[0] | missing[1])):
            expected |= {(row.participant, rank, flag) for rank in first["rank"][rows]}
    flags = key.flag_table(made)
    assert {(code, r.rank, r.flag) for r in flags.itertuples() for code in r.participants.split()} == expected
    assert {flag for *_, flag in expected} == {"identical", "unexplained"}
    assert "unexplained" in " ".join(key.warnings(made))
    told = pd.read_csv(io.BytesIO(handouts(made)["stimuli.csv"]))["sentence"]
    assert "No reason is given for this item." in set(told) and not told.str.contains("graph").any()


def test_a_study_reopens_the_same_without_its_cache_and_data(run, awkward, home, tmp_path):
    run(
        "create",
        "--dataset",
        awkward,
        "--explainer=explod,pem",
        "--participants=2",
        "--out",
        tmp_path / "first",
    )
    cache.clear()
    shutil.rmtree(awkward)
    run("export", tmp_path / "first", "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "first")


def test_the_seed_settles_a_study(demo, within):
    again, other = (
        study.create(w, ["explod", "pem"], 30, pictures=False) for w in (demo, demo.changed(seed=1))
    )
    assert again.to_bytes() == within.to_bytes() and other.id != within.id


def test_a_version_1_study_still_opens_and_its_answers_still_count():
    opened = study.read(VERSION_1)
    assert [one.pages for one in opened.participants] == [
        (("pem", "explod"),),
        (("explod", "pem"),),
    ]
    assert (
        text_of(opened.profiles[0].stimuli["pem"].sentences[0])
        == "Like Blade Runner 2049, The Dark Knight Rises and Interstellar, it has music by Hans Zimmer."
    )
    (picture,) = (file for name, file in handouts(opened).items() if name.startswith("pictures/P002-1B"))
    assert picture.startswith(b"\x89PNG")
    scores = study.analyse(opened, VERSION_1 / "answers-P001.json").scores
    assert list(scores["score"]) == [2, 1, 0, -1, -2, 2]  # PEM, the second explainer, was A


def test_a_version_1_study_keeps_all_it_held_and_calls_its_oriented_vectors_so(tmp_path):
    stored = (VERSION_1 / "study.json").read_text("utf-8")
    assert (
        study.read(VERSION_1).model_dump(mode="json", exclude_unset=True)["questionnaire"]
        == json.loads(stored)["questionnaire"]
    )
    (tmp_path / "study.json").write_text(
        stored.replace('"pem"', '"transe"').replace('"PEM"', '"TransE"'), "utf-8"
    )
    opened = study.read(tmp_path)
    assert opened.titles == {"explod": "ExpLOD", "transe": "TransE (oriented)"}
    before = study.read(VERSION_1)
    assert opened.id == before.id and handouts(opened) == handouts(before)
    assert study.Study.from_bytes(opened.to_bytes(), "again").titles == opened.titles
    assert list(key.key_table(opened)["A_title"]) == ["TransE (oriented)", "ExpLOD"]


def test_a_version_2_study_keeps_all_it_held_and_gains_the_words_of_a_live_one():
    file = VERSION_1.with_name("version-2") / "study.json"
    opened, stored = study.read(file), json.loads(file.read_bytes())
    assert opened.model_dump(mode="json", exclude_unset=True) == stored | {"format": 3}
    assert opened.questionnaire.live.finish == "Finish" and not opened.questionnaire.item_questions
    assert study.Study.from_bytes(opened.to_bytes(), "again").to_bytes() == opened.to_bytes()


def test_pictures_do_not_mark_an_outside_explainers_unverified_links(demo, tmp_path):
    rows = demo.explain("ease", "pem", user="1").to_frame()[["user", "rank", "item", "history_items"]]
    rows.assign(attributes="Moonbeams").to_csv(tmp_path / "mine.csv", index=False)
    made = study.create(kgx.open(explanations={"mine": tmp_path / "mine.csv"}), ["mine", "pem"], 1)
    shown = made.profiles[0].stimuli["mine"]
    assert all(shown.unverified) and shown.picture.links
    assert not any(link.dashed for link in shown.picture.links)
    assert "not in the graph" not in unquote(handouts(made)["questionnaire/P001.html"].decode())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(format=99), "newer kgx"),
        (lambda stored: stored.pop("format"), "not a study"),
        (lambda stored: stored["profiles"].clear(), "damaged"),
        (lambda stored: stored["participants"][0].update(code="../x"), "damaged"),
        (lambda stored: stored["questionnaire"]["words"].pop("next"), "damaged"),
        (lambda stored: stored["profiles"][0]["stimuli"]["pem"]["picture"]["boxes"].clear(), "damaged"),
    ],
)
def test_a_newer_or_damaged_study_gives_a_message(tmp_path, change, message):
    stored = json.loads((VERSION_1 / "study.json").read_bytes())
    change(stored)
    (tmp_path / "study.json").write_text(json.dumps(stored))
    with pytest.raises(KgxError, match=message):
        study.read(tmp_path)


def test_only_a_new_or_empty_folder_is_written(run, within, tmp_path):
    study.write(within, tmp_path)
    before = contents(tmp_path)
    for out in (tmp_path, tmp_path / "key.csv"):
        assert "never overwrites" in run(
            "create", "--explainer=explod,pem", "--participants=4", "--out", out, status=2
        )
    assert contents(tmp_path) == before and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("inside", ["", "new"])
def test_a_full_disk_leaves_nothing(within, tmp_path, monkeypatch, inside):
    def full(_study):
        yield "key.csv", b""
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(key, "files", full)
    with pytest.raises(KgxError, match="No space left"):
        study.write(within, tmp_path / inside)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("existed", [False, True])
def test_what_a_killed_run_left_is_replaced(run, tmp_path, existed):
    out = tmp_path / "s"
    if existed:
        out.mkdir()
    options = ["create", "--explainer=explod,pem", "--participants=2", "--no-pictures", "--out", str(out)]
    killed = (
        "import os, kgx.cli, kgx.study.key as key; key.files = lambda _: map(os._exit, [9]); kgx.cli.main()"
    )
    assert subprocess.run([sys.executable, "-c", killed, "study", *options], check=False).returncode == 9
    assert list(tmp_path.rglob("P001.html"))
    run(*options)
    assert len(study.read(out).participants) == 2 and not list(tmp_path.rglob(".*"))


def test_stored_studies_are_never_replaced_and_outlive_the_cache(run, within, between, home, tmp_path):
    store.save(within, "pilot")
    for name in ("pilot", "PILOT", "../pilot", ""):
        with pytest.raises(KgxError):
            store.save(between, name)
    cache.clear()
    assert run("list") == "pilot\n" and study.read("pilot").to_bytes() == within.to_bytes()
    answers = people.questionnaire_files(within, people.answers(within, "pem"), tmp_path / "answers")
    assert "30 of 30" in run("analyse", "pilot", answers)
    (tmp_path / "key.zip").write_bytes(store.zipped(key.files(within)))
    assert zipfile.is_zipfile(tmp_path / "key.zip") and study.read(tmp_path / "key.zip").id == within.id
    store.STUDIES.delete("pilot")
    assert "no study at pilot" in run("analyse", "pilot", answers, status=2)


def test_the_questionnaire_can_be_edited(run, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(
        run("questionnaire").replace("Why these {items}?", "Ease of use, if complex"), encoding="utf-8"
    )
    options = ["--explainer=explod,pem", "--participants=2", "--no-pictures", "--questionnaire", file]
    run("create", *options, "--out", tmp_path / "whole")
    assert study.read(tmp_path / "whole").questionnaire.title == "Ease of use, if complex"
    file.write_text(
        'consent = "Zgoda?"\n[within]\nquestions = [{id = "fun", text = "Fun {items}?"}]\nchecks = []'
    )
    run("create", *options, "--out", tmp_path / "part")
    made = study.read(tmp_path / "part")
    assert [prompt.text for prompt in made.prompts()[0]] == ["Fun films?"]
    assert all(b"Zgoda?" in content for name, content in handouts(made).items() if not name.endswith(".csv"))


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ({"title": "Is Pem better?"}, "would read PEM"),
        ({"words": {"thanks": "Thanks from the EASE team"}}, "would read EASE"),
        ({"questions": [{"id": "explod", "text": "?"}]}, "would read ExpLOD"),
        ({"questions": [{"id": "my id", "text": "?"}]}, "can't be an id"),
        ({"questions": [{"id": "a", "text": "?"}] * 2}, "same id"),
        ({"questions": []}, "at least 1"),
        ({"scale": ["-2", "-1", "0", "1", "2"]}, "look like a code"),
        ({"scale": ["a", "b", "c"]}, "from 1 to 3"),
        ({"concent": "x"}, "concent: unknown key"),
        ({"words": {"nxt": "x"}}, "words.nxt: unknown key"),
        ({"within": 3}, "must be a table"),
    ],
)
def test_a_faulty_questionnaire_is_refused(demo, wording, message):
    with pytest.raises(KgxError, match=message):
        study.create(demo, ["explod", "pem"], 2, wording=wording)


def test_oriented_vectors_are_called_so_to_the_researcher_and_to_no_participant(shared_home, tmp_path):
    workspace = kgx.open().changed({"transe.rarity": 0.5, "transe.epochs": 2})
    title = "TransE (oriented)"
    made = study.create(workspace, ["transe", "pem"], 2, pictures=False)
    assert set(key.key_table(made)["A_title"]) == {title, "PEM"}
    found = study.analyse(made, people.questionnaire_files(made, people.answers(made, "pem"), tmp_path / "a"))
    assert {*found.tests["first_title"], *found.scores["first_title"], *found.table().texts()["First"]} == {
        title
    }
    assert f"{title} (A) against PEM (B)" in report_html(found).decode()
    assert not re.search(rb"(?i)\btranse\b|oriented", b" ".join(handouts(made).values()))
    with pytest.raises(KgxError, match="would read TransE in"):
        study.create(workspace, ["transe", "pem"], 2, wording={"consent": "We test TransE."})


def test_a_part_of_a_methods_name_is_refused(demo):
    with pytest.raises(KgxError, match="would read ExpLOD in"):
        study.create(demo, ["explod2", "pem"], 2, wording={"consent": "We compare ExpLOD with another."})


@pytest.mark.parametrize(
    ("method", "telling", "harmless"),
    [
        ("ExpLOD v2", ["ExpLOD", "explod2", "ExpLODv2", "Exp-LOD's"], ["explode", "v2"]),
        ("TransE (oriented)", ["TransE", "transe", "Trans-E"], ["oriented", "transfer"]),
        ("RotatE (oriented)", ["RotatE"], ["Rotate your phone"]),
        ("ComplEx (oriented)", ["ComplEx"], ["complex", "Complex"]),
        ("PyKEEN (DistMult)", ["distmult", "pykeen"], ["keen"]),
        ("ease-explod-file", ["EASE", "ExpLOD"], ["with ease", "this file"]),
        ("my_PGPR_run2", ["PGPR"], ["my", "run"]),
        ("Balanced", [], ["Balanced", "balanced"]),
    ],
)
def test_what_counts_as_naming_a_method(method, telling, harmless):
    check_blind([method], [f"On {words}, 2026." for words in harmless])
    for words in telling:
        with pytest.raises(KgxError, match="must not learn"):
            check_blind([method], [f"On {words}, 2026."])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--explainer=pem,pem --participants=4", "2 to 6 different"),
        ("--explainer=pem,nope --participants=4", "no explainer 'nope'"),
        ("--explainer=pem,explod", "number of participants"),
        ("--explainer=pem,explod --participants=0", "1 to 5,000"),
        ("--explainer=pem,explod --participants=1 --design=between", "2 to 5,000"),
        ("--explainer=pem,explod --participants=2 --picture-address=ftp://x", "not the address"),
    ],
)
def test_a_mistake_gives_a_message_and_writes_nothing(run, tmp_path, arguments, message):
    assert message in run("create", *arguments.split(), "--out", tmp_path / "s", status=2)
    assert not list(tmp_path.iterdir())


def test_a_study_of_real_data(reference):
    made = study.create(
        kgx.open(reference / "data" / "movielens"), ["explod2", "pem"], 12, recommender="popular"
    )
    sizes = [profile.history_size for profile in made.profiles]
    assert max(sizes) > 4 * min(sizes) and all(len(profile.history) <= 42 for profile in made.profiles)
    assert study.Study.from_bytes(made.to_bytes(), "it").to_bytes() == made.to_bytes()
