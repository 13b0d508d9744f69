import pytest

from kgx.errors import KgxError
from kgx.study import drafts


def test_drafts_are_listed_and_deleted_only_on_request(run, home):
    mine, newer = drafts.new_id(), drafts.new_id()
    drafts.find(mine).typed["study.text.all.title"] = "Trust in tips"
    drafts.save(mine)
    (file := home / "study-drafts" / f"{newer}.json").write_text('{"format": 2, "fields": []}')
    with pytest.raises(KgxError, match="newer kgx"):
        drafts.save(newer)
    assert "fields" in file.read_text()

    listed = run("drafts")
    assert "Trust in tips" in listed
    assert "newer kgx" in listed
    run("drafts", "--delete", mine, status=1)  # nobody says yes
    assert "no draft" in run("drafts", "--delete", "../x", status=2)
    run("drafts", "--delete", newer, "--yes")
    assert list(drafts.stored()) == [mine]
