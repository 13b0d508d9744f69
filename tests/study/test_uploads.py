"""Zips and folders of answers, and what a read-only server takes from its visitors."""

import json

import pytest

from kgx import KgxError, study
from kgx.study import drafts
from kgx.ui.study import parts
from kgx.ui.study import uploads as study_uploads
from kgx.ui.study.uploads import Upload
from kgx.views import launch
from tests.data.samples import zipped


def answers(made):
    points = {prompt.name: prompt.expected or 2 for page in made.prompts() for prompt in page}
    return {one.code: json.dumps([{"code": one.code, "consent": 1, **points}]) for one in made.participants}


@pytest.fixture
def read_only(monkeypatch):
    monkeypatch.setenv(launch.VARIABLE, launch.Launch(read_only=True).to_environment()[launch.VARIABLE])


@pytest.mark.parametrize("participants", [1, 250])
def test_an_archive_of_any_number_of_answers_is_read(demo, participants):
    made = study.create(demo, ["explod", "pem"], participants, n_personas=1, pictures=False)
    files = {f"{code}.json": content for code, content in answers(made).items()}
    with study_uploads.on_disk([Upload("answers.zip", zipped(files))]) as received:
        assert len(study.analyse(made, received).kept) == participants


def test_one_name_in_two_folders_is_read_twice_and_other_files_are_named(run, within, tmp_path):
    own = answers(within)
    files = {
        "ann/a.json": own["P001"],
        "bob/a.json": own["P002"],
        "../bob/a.json": own["P002"],
        "mail.pdf": "?",
    }
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "all.zip").write_bytes(zipped(files | {"__MACOSX/ann/._a.json": "\0"}))
    (tmp_path / "study.json").write_bytes(within.to_bytes())
    for source in (tmp_path / "in", tmp_path / "in" / "all.zip"):
        found = study.analyse(within, source)
        assert {code: one.source for code, one in found.kept.items()} == {
            "P001": "ann/a.json",
            "P002": "bob/a.json",
        }
        assert found.exclusions == [
            ("", "not a file of answers", "mail.pdf"),
            ("P002", "repeat", "../bob/a.json"),
        ]
        assert "2 of 30 participants count" in run("analyse", tmp_path, source)


def test_uploads_of_one_name_are_all_read(within):
    uploads = [Upload("answers.json", content.encode()) for content in answers(within).values()]
    with study_uploads.on_disk(uploads) as received:
        assert len(study.analyse(within, received).kept) == 30


@pytest.mark.parametrize(
    ("content", "message"), [(b"PK", "Could not read"), (zipped({"a.pdf": ""}), "no files of")]
)
def test_a_zip_without_answers_is_refused(within, tmp_path, content, message):
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(KgxError, match=message):
        study.analyse(within, tmp_path / "a.zip")


def test_a_visitor_cannot_open_the_owners_draft(home, request):
    mine = drafts.new_id()
    drafts.find(mine).typed["study.text.all.title"] = "Unpublished"
    drafts.save(mine)
    request.getfixturevalue("read_only")
    assert drafts.find(mine).typed == {}


def test_a_visitors_uploads_are_bounded_once_unpacked(request):
    large = {"a.csv": "0" * 6_000_000}
    uploads = [Upload("a.zip", zipped(large)), Upload("b.zip", zipped({"a.xlsx": zipped(large)}))]
    study_uploads.check_size(uploads)
    request.getfixturevalue("read_only")
    study_uploads.check_size([Upload("damaged.zip", b"PK")])
    for too_much in ([uploads[0]], [uploads[1]], [Upload("a.csv", b"0" * 3_000_000)] * 2):
        with pytest.raises(KgxError, match="5 MB"):
            study_uploads.check_size(too_much)


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(participants=stored["participants"][:1] * 301),
        lambda stored: stored["questionnaire"].update(consent="x" * 1_000_000),
        lambda stored: stored["profiles"][0]["stimuli"]["pem"]["picture"].update(width=9000, height=9000),
    ],
)
def test_a_visitors_study_is_bounded(demo, request, change):
    usual = study.create(demo, ["explod", "pem"], 48, n_personas=1)
    stored = json.loads(usual.to_bytes())
    change(stored)
    large = study.Study.model_validate(stored)
    assert parts.within_bounds(large) is large
    request.getfixturevalue("read_only")
    assert parts.within_bounds(usual) is usual
    with pytest.raises(KgxError, match="too large"):
        parts.within_bounds(large)
