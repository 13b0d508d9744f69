"""Live studies, with simulated participants on a server that each test starts on loopback."""

import json
import re
import shutil
import sqlite3
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx import KgxError, study
from kgx.study import key, store
from kgx.study.live import results
from kgx.study.live.app import BROWSER_RATE, LARGEST_BODY
from kgx.study.live.results import recruitment
from kgx.study.model import text_of
from tests.study import people
from tests.study.conftest import AWKWARD
from tests.study.crowd import Browser, served, served_by_command

HERE = Path(__file__).parent
METHODS = r"(?i)explod|\bpem\b|\bease\b|\bkgx\b|uvicorn|no explanation"
DONE = "https://platform.test/done?cc=C0DE&who={id}"


def kept(made, folder):
    (folder / "study.json").write_bytes(made.to_bytes())
    return folder


def small(demo, folder, participants=2, explainers=("explod", "pem"), **options):
    options = {"pictures": False, "random_personas": "pick" not in options, **options}
    return kept(made := study.create(demo, explainers, participants, **options), folder), made


def on_disk(folder):
    """Read by another process: closing a file here would free the locks of a server in this one."""
    return subprocess.run(["cat", *map(str, folder.glob("study.sqlite*"))], capture_output=True).stdout


def let_time_pass(folder, minutes):
    with closing(sqlite3.connect(folder / "study.sqlite")) as link, link:
        link.execute("UPDATE people SET seen = seen - ?", [60 * minutes])


def test_a_crowd_of_200_outlasts_kill_9_and_its_planted_effect_is_found(demo, run, tmp_path):
    """All start at once, and some send everything twice. The server is killed as the 100th page is confirmed."""
    made = study.create(demo, ["explod", "pem"], 200, n_personas=6, pictures=False, wording={"comment": ""})
    folder = kept(made, tmp_path)
    liked = [list(map(text_of, one.stimuli["pem"].sentences)) for one in made.profiles]
    confirmed, together = {}, threading.Barrier(200)

    def take_part(number):
        browser, random = crowd[number], np.random.default_rng(number)
        together.wait()
        try:
            while not (page := browser.open()).notice:
                pull = (page.sides.get("B") in liked) - (page.sides.get("A") in liked)
                points = {
                    name: random.normal(3 + pull * people.PLANTED.get(name[2:], 0) - (name == "p1trust"), 0.7)
                    for name in page.questions
                }
                answers = page.answers({name: np.clip(round(one), 1, 5) for name, one in points.items()}.get)
                answers = {"consent": "1"} if page.step == "consent" else answers
                for _ in range(1 + (number % 10 == 0)):
                    assert browser.send(page.step, answers).status == 200
                if page.step == "page1":
                    confirmed[page.code] = {name: int(point) for name, point in answers.items()}
                    if len(confirmed) >= 100 and is_doomed:
                        process.kill()
        except (OSError, HTTPException):
            return "cut off"
        return page.notice

    def stored():
        return {code: one.points for code, one in study.analyse(made, folder / "study.sqlite").kept.items()}

    with (tmp_path / "log").open("w") as log, ThreadPoolExecutor(200) as pool:
        with served_by_command(folder, log, "--port=0", f"--completion-address={DONE}") as (process, address):
            crowd, is_doomed = [Browser(address, f"worker{n}", f"198.51.100.{n}") for n in range(200)], True
            assert "cut off" in list(pool.map(take_part, range(200))) and process.wait() == -9
        assert len(confirmed) >= 100 and confirmed.items() <= stored().items()

        with served_by_command(folder, log) as (process, address):
            is_doomed = False
            for browser in crowd:
                browser.address = address
            assert list(pool.map(take_part, range(200))) == ["done"] * 200
            assert crowd[7].open().live["onward"] == "https://platform.test/done?cc=C0DE&who=worker7"
            assert Browser(address, "worker200").open().notice == "full"
    assert len(everything := stored()) == 200 and confirmed.items() <= everything.items()

    agreed, finished = recruitment(study.read(folder), folder / "study.sqlite").figures()["recruitment"].data
    assert max(agreed.y) == max(finished.y) == 200
    assert "200 of 200" in run("analyse", folder, "--out", tmp_path / "tests.csv")
    tests = pd.read_csv(tmp_path / "tests.csv").set_index("question")
    assert tests["favours"].dropna().to_dict() == {"understanding": "pem", "familiarity": "explod"}
    assert set(tests["n"]) == {200} and tests.loc["understanding", "difference"] == pytest.approx(
        1.2, abs=0.25
    )
    run("participants", folder, "--out", tmp_path / "people.csv")
    listed = pd.read_csv(tmp_path / "people.csv")
    assert sorted(listed["id"]) == sorted(one.platform_id for one in crowd)
    assert Counter(listed["shown"]) == {"ExpLOD | PEM": 100, "PEM | ExpLOD": 100}
    assert not re.search(METHODS, "".join(crowd[0].received + crowd[1].received))
    assert not re.search(rb"198\.51\.100|worker|Traceback", (tmp_path / "log").read_bytes())
    assert b"198.51.100" not in on_disk(folder) and b"worker7" in on_disk(folder)


def test_people_pick_their_likes_and_what_they_saw_is_stored(demo, run, tmp_path):
    folder, made = small(
        demo, tmp_path, 3, ["pem", "none", "explod"], design="between", pick=2, rate_items=True
    )
    assert not list(store.participants_files(made))
    seen = {}
    with served(folder) as address:
        assert Browser(address).request("GET", "/search?text=a").status == 400
        for wanted in (["toy story", "Inception"], ["alien", "amelie"], ["jurassic", "matrix"]):
            browser = Browser(address)
            assert browser.agree().step == "likes" and not browser.search("zzzz")
            likes = [next(iter(browser.search(name))) for name in wanted]
            assert wanted[0] in browser.search(wanted[0])[likes[0]].casefold()
            for faulty in (likes[:1], likes[:1] * 2, [likes[0], "no such film"]):
                assert browser.send("likes", likes=faulty).status == 422
            assert browser.send("page1").status == 409  # before it was shown
            assert browser.send("likes", likes=likes, seconds=12.5).status == 200
            assert browser.send("likes", likes=likes[::-1]).status == 200  # the first counts
            page = browser.open()
            assert browser.send("page1", {"p1trust": "9"}).status == 422
            assert (
                browser.finish(lambda name: 5 if name == "p1i2interest" else 3, "Żółć\n=1+1").notice == "done"
            )
            assert not re.search(METHODS, "".join(browser.received))
            seen[page.code] = likes, page

    found = study.analyse(made, folder / "study.sqlite")
    run("participants", folder, "--pages", tmp_path / "pages.csv")
    pages = pd.read_csv(tmp_path / "pages.csv").set_index(["participant", "page"])
    assert set(found.scores["explainer"]) == {"pem", "none", "explod"}
    for code, (likes, page) in seen.items():
        own = found.scores[found.scores["participant"] == code]
        (explainer,) = set(own["explainer"])
        expected = demo.explain("ease", "pem" if explainer == "none" else explainer, history=likes)[0]
        if explainer == "none":
            assert not page.sides and "xplanation" not in pages.loc[(code, "page1"), "text"]
        else:
            assert page.sides == {"": expected.sentences()}
            assert set(expected.sentences()) <= set(pages.loc[(code, "page1"), "text"].splitlines())
        assert own[own["score"] == 2][["question", "rank", "item"]].to_numpy().tolist() == [
            ["interest", 2, expected.item_ids[1]]
        ]
        assert list(pages.loc[code].index) == ["consent", "likes", "page1", "comment"]
        assert list(pages.loc[(code, "likes"), ["seconds", "likes"]]) == [12.5, "|".join(likes)]
        assert "Taking part is voluntary" in pages.loc[(code, "consent"), "text"]
        assert found.kept[code].comment == "Żółć\n=1+1"


def test_a_drop_outs_place_is_given_again_and_the_groups_end_equal(demo, tmp_path):
    folder, made = small(demo, tmp_path, 4, design="between")
    groups = [one.pages for one in made.participants]
    with served(folder, replace_failed=True) as address:
        first, second, third, fourth, late, later, last = (Browser(address, f"w{n}") for n in range(7))
        pages = [browser.agree() for browser in (first, second, third, fourth)]
        assert late.open().notice == "full" and late.send("consent", {"consent": "1"}).status == 409
        second.finish()
        let_time_pass(folder, 16)
        assert late.agree().sides == pages[0].sides  # the first free place

        # The first comes back, and moves to the idle place in their own group with the stimuli that they had.
        assert first.open().sides == pages[0].sides
        twin, other = (third, fourth) if groups[2] == groups[0] else (fourth, third)
        assert twin.send("page1", pages[2].answers()).status == 409 and twin.open().notice == "expired"
        assert (
            other.send("page1", dict.fromkeys(other.open().questions, "5")).status == 200
        )  # fails the check
        assert [one.finish().notice for one in (first, late, other, later)] == ["done"] * 4
        assert last.open().notice == "full"
    found = study.analyse(made, folder / "study.sqlite")
    assert Counter(found.scores.groupby("participant")["explainer"].first()) == {"explod": 2, "pem": 2}
    assert sorted(found.excluded()["reason"]) == ["failed an attention check", "unfinished"]
    counts = results.recruitment(made, folder / "study.sqlite").counts()
    assert (counts["finished"], counts["dropped out"], counts["free places"]) == (5, 1, 0)


def test_an_id_opens_nothing_and_refusing_leaving_and_deletion_leave_no_data(demo, run, tmp_path):
    folder, made = small(demo, tmp_path, 6)
    options = {
        "id_parameter": "workerId",
        "completion_address": DONE,
        "refusal_address": "https://platform.test/no",
    }
    with served(folder, **options) as address:
        ann, guesser, bob, cat, dan = (
            Browser(address, id_, parameter="workerId")
            for id_ in ("ann-77", "ann-77", "bob-77", "cat-77", "dan-77")
        )
        page = ann.agree()
        assert guesser.agree().notice == "taken" and guesser.send("page1", page.answers()).status == 409
        assert guesser.send("leave").status == 409
        assert not any(one in "".join(guesser.received) for one in (page.code, "C0DE", 'data-side="A"'))
        for id_ in ("", "{{%PROLIFIC_PID%}}"):
            assert Browser(address, id_, parameter="workerId").agree().notice == "no_id"

        bob.open()
        for _ in range(2):
            assert json.loads(bob.send("consent", {"consent": "2"}).text) == {
                "onward": "https://platform.test/no"
            }
        assert bob.open().notice == "declined" and b"bob-77" not in on_disk(folder)

        cat.send("page1", cat.agree().answers())
        assert (
            b"cat-77" in on_disk(folder) and cat.send("leave").status == 200 and cat.open().notice == "left"
        )
        assert b"cat-77" not in on_disk(folder)

        dan.cookie = ann.cookie  # they share a computer
        assert dan.finish(comment="Keep this.").code != page.code and "C0DE" not in "".join(ann.received)
        assert ann.finish(comment="My secret. " * 400).code == page.code
        assert ann.send("page1", page.answers(lambda _: 1)).status == 200  # a tab that is behind
        found = study.analyse(made, folder / "study.sqlite")
        assert set(found.scores["score"]) == {0} and len(found.kept) == 2
        assert sorted(found.excluded()["reason"]) == ["consent withdrawn", "no consent"]

        traces = [b"ann-77", b"My secret.", page.code.encode()]
        assert all(trace in on_disk(folder) for trace in traces)
        assert page.code in run("forget", folder, "ann-77", "--yes")
        assert not any(trace in on_disk(folder) for trace in traces) and b"Keep this." in on_disk(folder)
        assert "Nobody" in run("forget", folder, "ann-77", "--yes", status=2)
        assert bob.send("reconsider").status == 200 and bob.agree().sides == page.sides
        assert "being served already" in run("serve", folder, status=2)


def test_requests_are_limited_by_size_and_by_the_address_that_a_proxy_gives(demo, tmp_path):
    with served(small(demo, tmp_path, 4)[0], rate=BROWSER_RATE + 60) as address:
        assert address.startswith("http://127.0.0.1:")
        browser = Browser(address, origin="203.0.113.1")
        assert "cookie" in browser.send("consent", {"consent": "1"}).text
        first = browser.request("GET", "/", **{"X-Forwarded-Proto": "https"})
        assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(first.getheader("Set-Cookie").split("; "))
        policy = first.getheader("Content-Security-Policy")
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        as_json = {"Content-Type": "application/json"}
        replies = {
            browser.request("POST", "/", b" " * (LARGEST_BODY + 1), **as_json): 413,
            browser.request("POST", "/", b"{", **as_json): 400,
            browser.request("POST", "/", b"step=consent"): 415,
            browser.send("consent", {"consent": "1"}, seconds=float("nan")): 400,
            browser.send("consent"): 422,
            browser.request("GET", "/search?text=a"): 422,
            **{browser.request("GET", path): 404 for path in ("/study.json", "/study.sqlite", "/search/")},
        }
        for reply, status in replies.items():
            assert (reply.status, reply.getheader("Cache-Control")) == (status, "no-store")

        def allowed(visitor, times, ask=lambda one: one.request("GET", "/search")):
            return sum(ask(visitor).status != 429 for _ in range(times))

        wild, neighbour, other = (
            Browser(address, origin=f"2001:db8:0:{n}") for n in ("1::1", "1::2", "2::1")
        )
        wild.open()
        assert allowed(wild, BROWSER_RATE + 5) == BROWSER_RATE
        assert allowed(neighbour, 65) == 59 and neighbour.open().notice == "busy"
        assert other.open().step == "consent"
        assert (
            allowed(other, 20, lambda one: one.send("consent", {"consent": "2"})) == (BROWSER_RATE + 60) // 20
        )


def test_people_whose_likes_came_from_a_file_need_their_own_link(run, tmp_path):
    shutil.copy(HERE / "version-1-likes" / "study.json", tmp_path)
    made = study.read(tmp_path)
    with served(tmp_path) as address:
        run("links", tmp_path, "--address", address, "--out", tmp_path / "links.csv")
        links = pd.read_csv(tmp_path / "links.csv")
        for guess in ("", "P001", links["name"][0]):
            assert Browser(address, guess).agree().notice == "no_id"
        invited = Browser(address, links["link"].iloc[-1].partition("=")[2])
        own = made.participants[-1]
        expected = [
            list(map(text_of, made.profiles[own.profile].stimuli[one].sentences)) for one in own.pages[0]
        ]
        assert list(invited.agree().sides.values()) == expected and invited.finish().code == own.code
    assert list(study.analyse(made, tmp_path / "study.sqlite").kept) == [own.code]


def test_a_released_study_is_served_without_its_jargon_and_its_files_still_count(run, tmp_path):
    stored = json.loads((HERE / "version-1" / "study.json").read_bytes())
    jargon = stored["profiles"][0]["stimuli"]["pem"]
    jargon["sentences"][1], jargon["explained"][1] = (
        [["The knowledge graph has no facts about it.", "text"]],
        False,
    )
    (tmp_path / "study.json").write_text(json.dumps(stored))
    with served(tmp_path, words={"done": "Danke!"}) as address:
        browser = Browser(address)
        page = browser.agree()
        assert page.sides["A"][0].endswith("music by Hans Zimmer.") and "data:image/svg" in page.source
        assert page.sides["A"][1] == "No reason is given for this item."
        assert "<p>Danke!</p>" in browser.finish().source
    assert "The answers of 2 of 3" in run("analyse", tmp_path, HERE / "version-1" / "answers-P001.json")
    assert json.loads((tmp_path / "study.json").read_bytes()) == stored


def test_labels_stay_text_and_changed_data_is_refused(awkward, tmp_path):
    folder, _ = small(kgx.open(awkward), tmp_path, pick=7)
    with served(folder) as address:
        (browser := Browser(address)).agree()
        assert sorted((found := browser.search("")).values()) == sorted(AWKWARD)
        assert browser.send("likes", likes=list(found)[:7]).status == 200
        assert browser.open().source.count("</script>") == 1
    with (awkward / "train.csv").open("a") as file:
        file.write("u0,7\n")
    with pytest.raises(KgxError, match="not what this study was made with"), served(folder):
        pass


def test_answers_stored_in_format_1_still_open(run, tmp_path):
    folder = shutil.copytree(HERE / "live-1", tmp_path / "s")
    made = study.read(folder)
    found = study.analyse(made, folder / "study.sqlite")
    # One simulated person chose "Much more A", where A was PEM, but "More B" for the second film.
    assert list(found.scores["score"]) == [-2, 1, -2, -2, -2, -2] and set(found.scores["left"]) == {"pem"}
    assert sorted(found.excluded()["reason"]) == ["no consent", "unfinished"]
    recruited = results.recruitment(made, folder / "study.sqlite")
    assert list(recruited.participants()["id"]) == ["simulated-1", "simulated-2"]
    assert recruited.options.completion_address == "https://example.org/done"
    assert "Toy Story" in recruited.pages().set_index("page").loc["page1", "text"]
    assert list(key.key_table(made)) == ["place", "page", "A", "B"]

    with pytest.raises(KgxError, match="another study"):
        study.analyse(study.read(HERE / "version-1"), folder / "study.sqlite")
    with closing(sqlite3.connect(folder / "study.sqlite")) as link:
        link.execute("PRAGMA user_version = 99")
    assert "newer kgx" in run("analyse", folder, status=2)
    (folder / "study.sqlite").write_bytes(b"not a database" * 100)
    assert "Could not use the answers" in run("serve", folder, status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve --completion-address=javascript:x", "not a web address"),
        ("serve --completion-address=https://platform.test/pem", "would read PEM"),
        ("serve --id-parameter=a&b", "can't name a part of a link"),
        ("serve --idle-minutes=0", "greater than 0"),
        ("serve --proxy=nearby", "IPv4 or IPv6"),
        ("serve --dataset=demo", "needs no dataset"),
        ("analyse", "has not been served"),
        ("participants", "has not been served"),
        ("links --address=https://platform.test", "the same link"),
    ],
)
def test_a_mistake_gives_a_message_and_makes_no_store(run, tmp_path, arguments, message):
    shutil.copy(HERE / "version-1" / "study.json", tmp_path)
    assert message in run(*arguments.split(), tmp_path, status=2) and not list(tmp_path.glob("*.sqlite"))
