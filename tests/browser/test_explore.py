import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import running_app, wait_until_drawn
from tests.folders import write_csv, write_folder

ODD_LABELS = [
    "M*A*S*H",
    "$9.99 or $5",
    "<b>x</b>",
    "</script>",
    "![x](http://127.0.0.1:9/u)",
    "=1+1",
    "[[x]]",
    "Żółć",
    "千と千尋",
]


def choices(page):
    return {
        name: values[0] for name, values in parse_qs(urlsplit(page.url).query, keep_blank_values=True).items()
    }


def node_position(page, label):
    return page.locator(".kgx-graph").first.evaluate(
        """({ graph }, label) => {
          const node = graph.nodes.find((node) => node.label === label), frame = graph.element.getBoundingClientRect();
          return [frame.left + node.x * graph.zoom, frame.top + node.y * graph.zoom];
        }""",
        label,
    )


def expect_list(page, shown):
    expect(page.locator(".kgx-board .kgx-sentence")).to_have_text(shown.sentences())


def pick(page, label, option):
    page.get_by_role("combobox", name=label).scroll_into_view_if_needed()
    wait_until_drawn(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


@pytest.fixture(scope="module")
def odd_server(tmp_path_factory):
    """Markup in every kind of label, outside lists and explanations, and nobody has visited yet."""
    folder, ids = tmp_path_factory.mktemp("odd"), [str(n) for n in range(len(ODD_LABELS))]
    write_folder(
        folder / "odd",
        train=[("<i>me</i>", item, 1_600_000_000 + int(item) * 86_400) for item in ids[:4]]
        + [("z", item, 1) for item in ids],
        test=[("<i>me</i>", ids[4], 2)],
        kg=[(item, "*is*", "<img src=x href=y>") for item in ids],
        items=list(zip(ids, ODD_LABELS, strict=True)),
    )
    lists = write_csv(
        folder / "mine.csv", ("user", "item", "rank"), [("<i>me</i>", "8", 1), ("<i>me</i>", "5", 2)]
    )
    header = ("user", "rank", "item", "history_items", "attributes")
    theirs = write_csv(folder / "theirs.csv", header, [("<i>me</i>", 1, "8", "0", "made up")])
    with running_app(
        [f"--dataset={folder / 'odd'}", f"--lists={lists}", f"--explanations={theirs}"]
    ) as address:
        yield address


def test_a_deep_link_as_the_first_visit(visit, odd_server):
    page = visit(odd_server, "side_by_side", {"recommender": "mine", "explainers": "pem|theirs"})
    expect(page.get_by_role("link", name="Explore")).to_be_visible()
    expect(page.locator(".kgx-matrix .kgx-method")).to_have_text(["PEM", "theirs"])
    expect(page.locator(".kgx-card").first).to_contain_text("made up")
    expect(page.locator(".kgx-card .kgx-title")).to_contain_text([ODD_LABELS[8], ODD_LABELS[5]])
    expect(page.locator(".kgx-graph canvas")).to_have_count(2)


def test_labels_with_markup_are_shown_as_typed(visit, odd_server):
    page = visit(odd_server, "", {"recommender": "popular", "explainer": "balanced"}, size=(1440, 1400))
    expect(page.locator(".kgx-title")).to_contain_text(ODD_LABELS[4:])
    expect(page.locator(".kgx-board .kgx-history")).to_have_text(ODD_LABELS[3:0:-1] * 5)
    expect(page.locator(".kgx-hit")).to_have_count(1)
    expect(page.get_by_role("combobox", name="User")).to_have_value("User <i>me</i>")
    page.mouse.move(*node_position(page, "<img src=x href=y>"), steps=3)
    expect(page.locator(".vis-tooltip")).to_have_text(
        re.compile(r"<img src=x href=y>\s*4 of the 4 items .*9 of all 9", re.S)
    )
    for panel, sign in [("History", ".js-plotly-plot"), ("What if?", ".st-key-what-if")]:
        page.get_by_role("tab", name=panel).click()
        expect(page.locator(sign)).to_be_visible()
        assert page.locator('[data-testid="stMain"] img').count() == 0
    expect(page.locator(".kgx-notice")).to_contain_text(ODD_LABELS[4])


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)])
def test_the_list_and_the_graph_need_no_scrolling(visit, server, size):
    page = visit(server, size=size, theme="dark")
    expect_list(page, kgx.open().explain(user="1")[0])
    expect(
        page.get_by_text("The viewers are simulated and the film facts are model-written.")
    ).to_be_visible()
    for part in [*page.locator(".kgx-card").all(), page.locator(".kgx-graph")]:
        expect(part).to_be_in_viewport(ratio=0.99)


def test_cards_and_graph_choose_each_other(visit, server):
    shown = kgx.open().explain("ease", "faithful", user="2")[0]
    page = visit(server, "", {"user": "2"})
    page.mouse.click(*node_position(page, shown.wording.label(shown.dataset, shown.explanations[2].key)))
    expect(page.locator('.kgx-card[aria-pressed="true"]')).to_have_attribute("data-pick", shown.item_ids[2])
    expect(page.locator(".kgx-table .kgx-chosen .kgx-sentence")).to_have_text(shown.sentences()[2])
    assert choices(page)["item"] == shown.item_ids[2]
    page.locator(".kgx-card").nth(4).focus()
    page.keyboard.press("Enter")
    expect(page.locator(".kgx-graph")).to_have_attribute("data-drawn", shown.item_ids[4])


def test_choices_reach_the_address_and_survive_other_pages_and_reloads(visit, server):
    page = visit(server, size=(1440, 1600))
    page.get_by_role("button", name="Previous user").click()
    expect(page.locator(".kgx-board")).to_have_attribute("data-user", "400")
    pick(page, "Explainer", "ExpLOD")
    expect_list(page, kgx.open().explain("ease", "explod", user="400")[0])
    pick(page, "Recommender", "UserKNN")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("spinbutton", name="Neighbours").fill("3")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("neighbours=3"))
    pick(page, "Relations to leave out", "genre")
    settings = {"userknn.neighbours": "3", "data.exclude": "genre"}
    expected = kgx.open(settings=settings).explain("userknn", "explod", user="400")[0]
    expect_list(page, expected)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".kgx-matrix")).to_have_attribute("data-user", "400")
    page.get_by_role("link", name="Explore").click()
    expect_list(page, expected)
    assert choices(page) == {"user": "400", "explainer": "explod", "recommender": "userknn", **settings}
    page.get_by_role("link", name="dark", exact=True).click()
    expect(page.locator(".stApp")).to_have_css("color-scheme", "dark")
    expect_list(page, expected)
    expect(page.get_by_role("combobox", name="Recommender")).to_have_value("UserKNN")


def test_what_if(visit, server):
    workspace = kgx.open()
    page = visit(server, "", {"panel": "what-if"})
    expect(page.locator(".kgx-notice")).to_contain_text(re.compile("(moves from|stays at) rank 1"))
    page.get_by_role("button", name="Take out what item 1 cites").click()
    shown = workspace.explain(user="1")[0]
    cited = {node.number for node in shown.explanations[0].cited}
    rest = [workspace.dataset.items.ids[item] for item in shown.history.items if item not in cited]
    expect_list(page, workspace.explain(user="1", history=rest)[0])
    page.get_by_role("button", name="Start from an empty profile").click()
    expect(page.locator(".kgx-board")).to_have_count(0)
    wait_until_drawn(page)
    page.get_by_role("combobox", name="Add to the history").fill("Spirited")
    page.get_by_role("option", name="Spirited Away (2001)").click()
    expect_list(page, workspace.explain(history=["spirited-away"])[0])
    expect(page.get_by_role("combobox", name="Add to the history")).to_be_focused()


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"user": "<b>nobody</b>"}, "There is no user '<b>nobody</b>'"),
        ({"dataset": "/tmp"}, "There is no dataset '/tmp' on this server"),
        ({"ease.regularisation": "-1"}, "ease.regularisation can't be '-1'"),
    ],
)
def test_a_mistaken_address_gets_a_message_and_a_way_out(visit, server, asked, message):
    page = visit(server, "", asked)
    expect(page.get_by_role("alert")).to_contain_text(message)
    page.get_by_role("button", name="Start again with the defaults").click()
    expect(page.locator(".kgx-card")).to_have_count(5)


def test_an_address_cannot_name_a_file(visit, server, tmp_path):
    (tmp_path / "mine.toml").write_text("not even TOML")
    expect_list(
        visit(server, "", {"sentences.file": str(tmp_path / "mine.toml")}), kgx.open().explain(user="1")[0]
    )


@pytest.mark.parametrize("name", ["movielens", "lastfm"])
def test_real_data(visit, reference, name):
    folder = reference / "data" / name
    with running_app([f"--dataset={folder}"]) as address:
        page = visit(address, "", {"user": "7", "explainer": "pem"})
        expect_list(page, kgx.open(folder).explain("ease", "pem", user="7")[0])
        expect(page.locator(".kgx-tile").nth(1)).to_contain_text("mean")
        expect(page.locator(".kgx-tile").first.locator("i").first).to_be_attached()  # necessity's histogram


def test_a_long_list_stays_readable_and_a_phone_shows_every_metric(visit, server):
    page = visit(server, choices={"k": 20, "explainer": "balanced"})
    graph, zoom = page.locator(".kgx-graph"), "({ graph }) => graph.zoom"
    assert graph.evaluate(zoom) * 14.5 >= 12
    page.locator(".kgx-card").last.click()
    assert graph.evaluate("(frame) => frame.scrollTop") > 100
    page.get_by_role("button", name="Show all").click()
    assert graph.evaluate("({ graph }) => graph.zoom * graph.data.height <= graph.slot.offsetHeight")
    scores = page.locator(".kgx-table td:last-child").all_inner_texts()
    assert len({len(score.partition(".")[2]) for score in scores}) == 1

    page.set_viewport_size({"width": 390, "height": 800})
    wait_until_drawn(page)
    edges = page.locator(".kgx-tile").evaluate_all(
        "(tiles) => tiles.map((one) => one.getBoundingClientRect().right)"
    )
    assert len(edges) == 4
    assert max(edges) <= 390
