"""Studies run through stand-ins for the survey tools: what each participant receives, and what comes back."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

import kgx
from kgx import study
from kgx.study import key
from kgx.study.forms import forms
from kgx.study.model import text_of
from tests.study import people
from tests.study.conftest import AWKWARD, handouts
from tests.study.survey_tools import Directory, LimeSurvey, Qualtrics, shown

ADDRESS = "https://pictures.test/p"
AGREED = {"consent": "A1"}


def likes_study(workspace, folder, likes, **options):
    rows = "".join(f"{person},{'|'.join(items)}\n" for person, items in likes.items())
    (folder / "likes.csv").write_text(f"participant,item_id\n{rows}", encoding="utf-8")
    return study.create(workspace, ["explod", "pem"], likes=folder / "likes.csv", **options)


@pytest.fixture(scope="module", params=["likes", "personas", "between", "version 1"])
def made(request, demo, tmp_path_factory):
    options = {"picture_address": ADDRESS, "k": 2}
    if request.param == "version 1":
        return study.read(Path(__file__).parent / "version-1-likes")
    if request.param == "likes":
        likes = {
            "ann@x.test": ["inception", "memento"],
            "bob@x.test": ["toy-story", "up"],
            "cy@x.test": ["alien"],
        }
        return likes_study(demo, tmp_path_factory.mktemp("likes"), likes, **options)
    design = "within" if request.param == "personas" else "between"
    return study.create(demo, ["explod", "explod2", "pem"], 4, design=design, **options)


def received(made):
    """Every format's page source for each participant, by code, and the files."""
    files = handouts(made)
    contacts, shared = Directory().upload(files["qualtrics/contacts.csv"]), files["qualtrics/survey.txt"]
    return files, {
        form.code: {
            "questionnaire": files[f"questionnaire/{form.name}.html"].decode(),
            "LimeSurvey": LimeSurvey(files[f"limesurvey/{form.name}.txt"]).source(AGREED),
            "LimeSurvey's owner": LimeSurvey(files[f"limesurvey/{form.name}.txt"], False).source(AGREED),
            "Qualtrics": Qualtrics(shared).source(contacts[form.code]),
            "Qualtrics, single": Qualtrics(files[f"qualtrics/single/{form.name}.txt"]).source({}),
        }
        for form in forms(made)
    }


def stimuli_of(made, participant):
    profile = made.profiles[participant.profile]
    sentences = (
        one for page in participant.pages for name in page for one in profile.stimuli[name].sentences
    )
    return {*profile.history, *(item.label for item in profile.items), *map(text_of, sentences)}


def test_a_participant_receives_all_their_own_stimuli_and_nothing_else(made):
    files, sources = received(made)
    everyones = {text for one in made.participants for text in stimuli_of(made, one)}
    for participant, form in zip(made.participants, forms(made), strict=True):
        own = stimuli_of(made, participant)
        others = {text for text in everyones if not any(text in mine for mine in own)}
        pictures = {side.picture_name for page in form.pages for side in page}
        assert others and all(f"pictures/{name}" in files for name in pictures)
        for tool, source in sources[participant.code].items():
            assert all(text in shown(source) for text in own), tool
            assert not [text for text in others if text in shown(source) or text in unquote(source)], tool
            assert set(re.findall(r"\bP\d{3,}\b", source)) <= {participant.code}, tool
            assert set(re.findall(r"[\w-]+\.png", source)) == (set() if tool == "questionnaire" else pictures)
            assert not re.search(r"(?i)explod|\bpem\b|\bease\b|@x\.test", unquote(source)), tool


def test_no_link_leads_to_another_participants_stimuli(made):
    files, sources = received(made)
    assert not any(LimeSurvey(content).is_listed for name, content in files.items() if "limesurvey" in name)
    anonymous = shown(Qualtrics(files["qualtrics/survey.txt"]).source({}))
    assert not any(text in anonymous for one in made.participants for text in stimuli_of(made, one))
    # The folder of pictures lists nothing, and no name in it follows from another person's.
    assert b".png" not in files["pictures/index.html"]
    secrets = [set(re.findall(r"-([0-9a-f]{20})\.png", own["Qualtrics"])) for own in sources.values()]
    assert all(secrets) and len(set.union(*secrets)) == len(secrets)


def exports(made, points, full_texts, folder):
    """Each tool's exports, after everyone has answered in it."""
    files = handouts(made)
    contacts, shared = (
        Directory().upload(files["qualtrics/contacts.csv"]),
        Qualtrics(files["qualtrics/survey.txt"]),
    )
    written = {}
    for form in forms(made):
        given = {"consent": 1, **points[form.code]}
        lime, single = (
            LimeSurvey(files[f"limesurvey/{form.name}.txt"]),
            Qualtrics(files[f"qualtrics/single/{form.name}.txt"]),
        )
        lime.answer(given)
        single.answer(given, {})
        shared.answer(given, contacts[form.code])
        written |= {
            f"lime/{form.name}.csv": lime,
            f"single/{form.name}.csv": single,
            "shared/all.csv": shared,
        }
    for name, survey in written.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(survey.export(full_texts), encoding="utf-8")
    return [folder / tool for tool in ("lime", "single", "shared")]


@pytest.mark.parametrize("full_texts", [False, True])
def test_the_tools_exports_are_analysed_like_the_questionnaires_files(made, run, tmp_path, full_texts):
    points = people.answers(made, "pem")
    (tmp_path / "study.json").write_bytes(made.to_bytes())
    expected = study.analyse(made, people.questionnaire_files(made, points, tmp_path / "answers")).scores
    for folder in exports(made, points, full_texts, tmp_path):
        said = run("analyse", tmp_path, folder, "--scores", tmp_path / "scores.json")
        assert f"{len(points)} of {len(points)} participants count" in said and "Excluded" not in said
        assert json.loads((tmp_path / "scores.json").read_bytes()) == expected.to_dict("records")


def test_text_survives_the_filter_the_unquoting_and_the_evaluation(awkward, tmp_path):
    wording = {
        "title": "[[PageBreak]] {x}",
        "consent": '"We are the {Example} Lab"',
        "questions": [{"id": "q" * 17, "text": '"Is ${this}\n\t[[it]]?"'}],
        "scale": ['"A"', "{a}", "A & <B>", "$b", "B\\"],
    }
    made = likes_study(kgx.open(awkward), tmp_path, {"ann": "0123", "bob": "4567"}, wording=wording)
    texts = [
        *AWKWARD,
        wording["title"],
        wording["consent"],
        wording["questions"][0]["text"],
        *wording["scale"],
    ]
    for tool, source in received(made)[1]["P001"].items():
        read = " ".join(shown(source).replace("❴", "{").replace("❵", "}").split())
        assert [text for text in texts if " ".join(text.split()) not in read] == [], tool
    points = people.answers(made, "pem")
    for folder in exports(made, points, True, tmp_path):
        assert {code: one.points for code, one in study.analyse(made, folder).kept.items()} == points


def test_limesurvey_dates_its_answers_so_that_a_later_refusal_withdraws_earlier_ones(within, tmp_path):
    points, survey = (
        people.answers(within, "pem")["P001"],
        LimeSurvey(handouts(within)["limesurvey/P001.txt"]),
    )
    record = {"code": "P001", "consent": 1, "saved": "2026-03-01T09:00:00Z", **points}
    (tmp_path / "earlier.json").write_text(json.dumps([record]))
    survey.answer({"consent": 2}, when="2026-03-02 10:00:00")
    (tmp_path / "a.csv").write_text(survey.export(), encoding="utf-8")
    assert list(study.analyse(within, tmp_path).excluded()["reason"]) == ["consent withdrawn", "no consent"]
    with pytest.raises(AssertionError):
        survey.answer({"code": "P002", "consent": 1, **points})


def test_two_studies_contacts_share_a_directory(demo, tmp_path):
    studies = [
        likes_study(demo, tmp_path, {"ann": ["inception"]}, pictures=False),
        likes_study(demo, tmp_path, {"bob": ["toy-story"]}, pictures=False),
        likes_study(demo, tmp_path, {"bob": ["toy-story"]}, picture_address=ADDRESS),
        likes_study(demo, tmp_path, {"bob": ["toy-story"]}, picture_address=f"{ADDRESS}2"),
    ]
    directory, files = Directory(), list(map(handouts, studies))
    contacts = [directory.upload(own["qualtrics/contacts.csv"])["P001"] for own in files]
    assert len(directory.contacts) == 4
    survey = Qualtrics(files[0]["qualtrics/survey.txt"])
    assert "Inception (2010)" in survey.source(contacts[0]) and "Toy Story" not in survey.source(contacts[0])

    # With the wrong list of contacts, someone judged the other study's stimuli.
    survey.answer({"consent": 1, **people.answers(studies[0], "pem")["P001"]}, contacts[1])
    (tmp_path / "export.csv").write_text(survey.export(), encoding="utf-8")
    assert list(study.analyse(studies[0], tmp_path / "export.csv").excluded()["reason"]) == ["another study"]


def test_long_texts_are_spread_over_fields_that_qualtrics_can_hold(demo, tmp_path):
    many = list(demo.dataset.items.ids[:120])
    made = likes_study(demo, tmp_path, {"ann": many, "bob": ["up"]}, pictures=False)
    assert len(" · ".join(made.profiles[0].history)) > 2048
    for code, own in received(made)[1].items():
        assert shown(own["Qualtrics"]) == shown(own["Qualtrics, single"]), code
    assert all(
        label in shown(received(made)[1]["P001"]["Qualtrics"]) for label in made.profiles[0].history[::20]
    )


def test_a_version_1_study_whose_codes_pass_for_names_is_exported_under_other_names():
    old = study.read(Path(__file__).parent / "version-1-likes")
    table, files = key.key_table(old).set_index("name"), handouts(old)
    assert table["participant"].to_dict() == {"P001": "P001", "P003": "P002"}  # its answers have these codes
    assert not [name for name in files if re.search(r"P\d", name)]
    assert b"Toy Story (1995)" in files[f"questionnaire/{table['file']['P003']}.html"]
    assert "as key.csv says" in " ".join(key.warnings(old))


def test_the_limesurvey_stand_in_has_the_real_tools_faults():
    rows = [
        "class\ttype/scale\tname\trelevance\ttext\tvalidation\tmandatory\tdefault\thidden",
        "SL\t\tsurveyls_title\t\tTitle\t\t\t\t",
        "SL\t\tsurveyls_endtext\t\tEnd\t\t\t\t",
        "G\t1\tPage\t1\t\t\t\t\t",
        'Q\tX\tmine\t1\t<p>The &#123;Example&#125; Lab</p><img src="a.png" width="100%">\t\t\t\t',
        'Q\tX\ttheirs\tcode == "P002"\t"""Secret"""\t\t\t\t',
    ]
    survey = LimeSurvey("\n".join(rows).encode())
    assert '<p>The  Lab</p><img src="a.png">' in survey.source({"code": "P001"})
    assert re.search(r"ls-irrelevant.*>Secret<", survey.source({"code": "P001"})) and survey.is_listed
    survey.answer({})
    assert "1980-01-01" in survey.export()
