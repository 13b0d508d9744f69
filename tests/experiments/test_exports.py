"""What leaves a page as CSV, LaTeX or a report says what the screen says."""

import html
import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from pypdf import PdfReader

import kgx
from kgx.experiments import paper, sections, significance, tables
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.experiment import Experiment
from kgx.figures.saving import save_figure
from kgx.figures.table import Column, Entry, Table, notes_html
from kgx.pipeline.scheduler import Scheduler
from tests.conftest import unavailable
from tests.experiments.conftest import HOSTILE
from tests.experiments.test_figures import need_chromium

EXPLAINERS = ["explod", "explod2", "pem", "balanced"]


@pytest.fixture(scope="module")
def evaluation(small):
    return kgx.open(small).evaluate(["ease", "popular"], EXPLAINERS)


@pytest.fixture(scope="module")
def cancelled(small):
    """A run that stopped before Balanced's turn on EASE."""
    experiment = Experiment(
        kgx.open(small).spec.choosing(recommenders=["ease", "popular"], explainers=EXPLAINERS)
    )
    return Evaluation(experiment, Scheduler(experiment.goals()[:5]).run(jobs=1))


def every_section(grid):
    return [
        sections.results(grid, ["lir", "sep", "etd"]),
        sections.accuracy(grid),
        sections.heat_map(grid, "sep"),
        sections.trade_off(grid, "etd", "sep"),
        sections.against_paper(grid, "movielens"),
        sections.distributions(grid, "ease", "sep"),
        sections.history_length(grid, "ease", "sep"),
        sections.differences(grid, "ease", significance.tests_frame(grid, ["ease"], ["sep", "etd"])),
        *sections.attributes(grid, "ease"),
        sections.disagreements(grid, "ease", "explod", "pem", "sep", str),
        sections.worst_explained(grid, "ease", "explod", "sep", str),
    ]


def read_csv(table):
    return pd.read_csv(io.BytesIO(table.csv()))


def screen_headings(table):
    cells = re.findall(r'<th scope="col".*?>(.*?)</th>', table.html())
    return [html.unescape(re.sub("<.*?>", "", cell)) for cell in cells]


def printed(table):
    """The LaTeX without its comments."""
    return re.sub(r"(?m)^%.*\n", "", table.latex())


def compiled(folder, texts, engine="pdflatex", preamble=""):
    """The log of an `article` that holds these texts, and loads only booktabs."""
    if not shutil.which(engine):
        unavailable(f"{engine} is not installed")
    body = "\n\\clearpage\n".join(texts)
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}{preamble}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{document}\n{body}\n\\end{{document}}\n", "utf-8")
    subprocess.run(
        [engine, "-interaction=batchmode", "paper.tex"], cwd=folder, capture_output=True, check=False
    )
    return (folder / "paper.log").read_text("utf-8", "replace")


def faults(log):
    return re.findall(r"(?m)^(?:! |Overfull |Missing character).*", log)


def test_every_export_has_the_screens_headings_and_notes(evaluation):
    for table in (section.table for section in every_section(evaluation)):
        saved, latex = read_csv(table), table.latex()
        for heading in screen_headings(table):
            assert heading in saved or f"{heading}, low" in saved
            assert heading.replace("%", r"\%") in printed(table).replace(r"\hspace{0pt}", "")
        shown = html.unescape(re.sub("<.*?>", "", notes_html([table])))
        for note in [*table.warnings, *table.notes, *table.terms().values()]:
            assert note in shown and note in latex and note in saved["Notes on the table"][0]
        assert all(departure in latex for departure in table.departures)
        assert "explod2" not in latex + table.csv().decode()


def test_significance_has_the_screens_names_marks_and_method(evaluation):
    tests = significance.tests_frame(evaluation, ["ease"], ["etd"])
    table, real = tables.significance_table(evaluation, "ease", tests), (tests["p_holm"] < 0.05).tolist()
    assert 0 < sum(real) < len(real)
    assert "ExpLOD v2" in printed(table) and "Holm's p" in printed(table)
    assert printed(table).count(r"\textbf") == table.html().count("<b>") == sum(real)
    assert "Wilcoxon" in table.latex() and "ETD on EASE's lists" in table.latex()
    saved = read_csv(table)
    assert (saved["Holm's p, mark"] == "significant").tolist() == real
    assert saved["95% interval, low"].tolist() == pytest.approx(tests["low"].tolist())


def test_disagreements_are_headed_as_on_screen_and_counts_have_no_decimals(evaluation):
    table = sections.disagreements(evaluation, "ease", "explod", "pem", "sep", str).table
    headings = ["User", "History", "Different reasons", "SEP, ExpLOD", "SEP, PEM"]
    assert screen_headings(table) == list(read_csv(table).columns[:5]) == headings
    assert " & ".join(headings) in printed(table)
    assert re.search(r"(?m)^u\d+ & \d+ & \d & 0\.\d{3} & 0\.\d{3} \\\\$", printed(table))


def test_the_csv_holds_the_numbers_in_full_with_their_marks(evaluation):
    saved = read_csv(evaluation.table(["sep", "etd"])).set_index(["Recommender", "Metric"])
    frame = evaluation.to_frame().set_index(["recommender", "metric", "explainer"]).sort_index()
    mean, std = frame.loc[("popular", "etd", "pem"), ["mean", "std"]]
    assert list(saved.loc[("Popular", "ETD"), ["PEM", "PEM, SD"]]) == pytest.approx([mean, std], rel=1e-12)
    assert saved.loc[("EASE", "ETD"), "Balanced, mark"] == "highest *"


def test_the_papers_table_prints_its_warning(evaluation):
    assert "Neither these users nor this graph" in printed(tables.paper_table(evaluation, "movielens"))


def test_an_unfinished_run_says_so_everywhere(cancelled, evaluation, tmp_path):
    warning = "This run is incomplete: 6 not finished, of 10 cells."
    for section in every_section(cancelled):
        table = section.table
        assert (
            warning in printed(table) and warning in notes_html([table]) and warning in table.csv().decode()
        )
        assert table.name.endswith("-incomplete")
        assert all("incomplete" in chart.figure.layout.title.text.lower() for chart in section.charts)
    heat_map = sections.heat_map(cancelled, "sep")
    assert list(heat_map.charts[0].figure.data[1].text[3:]) == ["…"] * 5
    assert read_csv(heat_map.table)["Balanced"].tolist() == ["unfinished"] * 2
    assert "n/a" not in printed(cancelled.table())
    for run, name in ((cancelled, "cancelled.html"), (evaluation, "whole.html")):
        run.report(tmp_path / name)
        page = (tmp_path / name).read_text("utf-8")
        assert ("This run is incomplete" in page) == ("; incomplete run)" in page) == (run is cancelled)


def test_labels_stay_text_in_every_form():
    table = Table("labels", [Column("=A1")], [[HOSTILE], ["=1+1"]], notes=[f"{HOSTILE}\n\\input{{x}}"])
    assert "<img" not in table._repr_html_()
    assert table.csv().decode().startswith("'=A1,") and "\n'=1+1," in table.csv().decode()
    assert r"\input" not in printed(table)


def six_by_six(titles):
    """The paper's own Table 3, laid out as Against the paper lays out ours."""
    rows = {}
    for (recommender, _, metric), figure in sorted(
        paper.published("movielens").items(), key=lambda item: item[0][0]
    ):
        for source in ("here", "paper"):
            title = kgx.metrics.describe(metric).title
            rows.setdefault((recommender, title, source), []).append(Entry(*figure, mark="highest", sign="*"))
    columns = [*map(Column, ("Recommender", "Metric", "Source")), *(Column(title, ".3f") for title in titles)]
    repeats = len(titles) // 6
    return Table(
        "six", [*columns, tables.USERS], [[*key, *row * repeats, 1892] for key, row in rows.items()], 2
    )


def test_every_table_compiles_and_fits_an_article(evaluation, cancelled, tmp_path):
    titles = ["ExpLOD", "ExpLOD v2", "PEM", "TransE", "RotatE", "ComplEx"]
    six, twelve = six_by_six(titles), six_by_six([f"{title} (oriented)" for title in titles] * 2)
    comments = [["[P1]", "Long words go on. " * 30, -1.5], ["*", "https://example.org/" + "w" * 90, 0]]
    others = [Table("comments", [Column("Who"), Column("Comment"), Column("Score", ".1f")], comments)]
    others += [section.table for grid in (evaluation, cancelled) for section in every_section(grid)]
    assert faults(compiled(tmp_path, [table.latex() for table in (six, twelve, *others)])) == []
    assert printed(tables.accuracy_table(evaluation)).count(r"\toprule") == 1
    assert printed(six).count("ComplEx") == printed(six).count("PEM") == printed(six).count(r"\toprule")


def test_a_paper_with_a_table_and_a_chart_compiles_and_fits_its_column(evaluation, tmp_path):
    need_chromium()
    save_figure(evaluation.chart("sep"), tmp_path / "sep.pdf")
    column = r"\noindent\hbox to 84.5mm{\includegraphics{sep}\hfil}"
    assert faults(compiled(tmp_path, [evaluation.latex(), column], preamble=r"\usepackage{graphicx}")) == []
    table, chart = (page.extract_text() for page in PdfReader(tmp_path / "paper.pdf").pages)
    assert "Balanced" in table and all(word in chart for word in ("SEP", "Balanced", "Popular"))


def test_the_file_names_its_engine_whenever_pdflatex_would_stop(tmp_path):
    def latex(label):
        return Table("labels", [Column("Item")], [[label]]).latex()

    characters = map(chr, [*range(1, 0x500), *range(0x1E00, 0x2100), *range(0x2200, 0x2220), 0x6771])
    plain = [character for character in characters if "XeLaTeX" not in latex(character)]
    assert set("Amélie, Čapek, Løv – Straße ±") <= set(plain)
    assert faults(compiled(tmp_path, [latex(f"a{character}") for character in plain])) == []
    assert latex("Брат").startswith("% Compile with XeLaTeX or LuaLaTeX")
    assert faults(compiled(tmp_path, [latex("Брат")]))


def test_a_variants_curve_is_named_after_it(small):
    run = kgx.open(small).evaluate("ease", ["plain=balanced", "varied=balanced"])
    section = sections.trade_off(
        run, "etd", "sep", run.sweep("recency", "ease", "varied"), ("ease", "varied")
    )
    assert section.charts[0].figure.data[0].name == f"{run.title('varied')}, as one weight moves"
    assert f"{run.title('varied')} (recency = 0.4)" in set(read_csv(section.table)["Explainer"])
