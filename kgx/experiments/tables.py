"""Results tables as papers print them: mean ± deviation, the highest bold and the lowest underlined."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from markupsafe import Markup

from kgx.experiments import paper
from kgx.experiments.departures import as_note, departures_html
from kgx.experiments.experiment import Pair
from kgx.experiments.grid import Grid
from kgx.experiments.significance import clear_leader, contradicted
from kgx.explainers import PAPER_EXPLAINERS
from kgx.figures.markup import render
from kgx.figures.theme import colour_of
from kgx.io.tables.writing import latex_comments, latex_escape, latex_table
from kgx.metrics.statistics import ALPHA

ACCURACY_METRICS = ("precision@5", "recall@5", "ndcg@5", "recall@20", "ndcg@20", "catalog_coverage@20")

_DIGITS = 3
_LEGEND = "Mean ± standard deviation over users. Bold is the highest and underlined the lowest."
_STAR = f" * leads each of the others (Wilcoxon, Holm's p < {ALPHA})."
_DAGGER = " † has the highest mean, but the paired test, which goes by ranks, favours another."


@dataclass(frozen=True)
class Entry:
    mean: float = math.nan
    std: float = math.nan
    users: int = 0
    state: Literal["done", "pending", "failed"] = "done"
    mark: Literal["", "highest", "lowest"] = ""
    sign: Literal["", "*", "†"] = ""  # what the paired tests say of the highest

    @property
    def text(self) -> str:
        blank = {"done": "n/a", "pending": "…", "failed": "failed"}[self.state]
        return blank if math.isnan(self.mean) else f"{self.mean:.{_DIGITS}f}"

    @property
    def deviation(self) -> str:
        return "" if math.isnan(self.std) else f"{self.std:.2f}"

    def latex(self) -> str:
        text = self.text.replace("-", "$-$").replace("…", r"\dots")
        marked = {"": text, "highest": rf"\textbf{{{text}}}", "lowest": rf"\underline{{{text}}}"}[self.mark]
        sign = {"": "", "*": "$^*$", "†": r"$^\dagger$"}[self.sign]
        return marked + sign + (rf" $\pm$ {self.deviation}" if self.deviation else "")


@dataclass(frozen=True)
class Heading:
    text: str
    hint: str = ""  # a metric's definition
    colour: str = ""


@dataclass(frozen=True)
class Row:
    labels: Sequence[Heading]  # empty where the row above has the same
    entries: Sequence[Entry]

    @property
    def users(self) -> str:
        counts = [entry.users for entry in self.entries if entry.users]
        return "–".join(f"{count:,}" for count in sorted({min(counts), max(counts)})) if counts else ""


@dataclass(frozen=True)
class Table:
    corner: Sequence[str]
    columns: Sequence[Heading]
    rows: Sequence[Row]
    legend: str
    notes: Sequence[str] = ()  # for the LaTeX, which leaves without the page that shows them
    departures: Sequence[str] = ()

    @property
    def full_legend(self) -> str:
        return self.legend + _DAGGER * any(entry.sign == "†" for row in self.rows for entry in row.entries)

    def html(self) -> Markup:
        return render("report_table.html", table=self) + departures_html(self.departures)

    def latex(self) -> str:
        """A tabular that needs only the booktabs package."""
        header = [latex_escape(text) for text in (*self.corner, *(c.text for c in self.columns), "Users")]
        rows = [
            [
                *(latex_escape(label.text) for label in row.labels),
                *map(Entry.latex, row.entries),
                row.users.replace("–", "--"),
            ]
            for row in self.rows
        ]
        alignment = "l" * len(self.corner) + "r" * (len(self.columns) + 1)
        notes = [self.full_legend.replace("±", "+/-"), *self.notes, *as_note(self.departures)]
        return latex_comments(notes) + latex_table(header, rows, alignment)


def results_table(grid: Grid, metrics: Sequence[str]) -> Table:
    """Recommenders and metrics down the side, explainers across the top."""
    explainers, rows = grid.experiment.explainers, []
    for recommender in grid.experiment.recommenders:
        for metric in metrics:
            name = Heading(grid.title(recommender) if metric == metrics[0] else "")
            entries = _compared(
                grid, {explainer: (recommender, explainer) for explainer in explainers}, metric
            )
            rows.append(Row([name, Heading(*grid.describe(metric))], entries))
    columns, notes = _algorithms(grid, explainers), (grid.notes(), grid.departures(metrics))
    return Table(["Recommender", "Metric"], columns, rows, _LEGEND + _STAR, *notes)


def accuracy_table(grid: Grid) -> Table:
    pairs = {name: (name, "") for name in grid.experiment.recommenders}
    columns = [_compared(grid, pairs, metric) for metric in ACCURACY_METRICS]
    rows = [Row([Heading(grid.title(name))], entries) for name, *entries in zip(pairs, *columns, strict=True)]
    headings = [Heading(*grid.describe(metric)) for metric in ACCURACY_METRICS]
    return Table(
        ["Recommender"], headings, rows, _LEGEND + _STAR, grid.notes(), grid.departures(explainers=False)
    )


def paper_table(grid: Grid, table: str) -> Table:
    """Each of our rows above the published one, for the chosen algorithms that the paper has too."""
    printed, rows = paper.published(table), []
    explainers = [name for name in grid.experiment.explainers if name in PAPER_EXPLAINERS]
    known = {recommender for recommender, _, _ in printed}
    for recommender in (name for name in grid.experiment.recommenders if name in known and explainers):
        for metric in paper.PUBLISHED_METRICS:
            name = Heading(grid.title(recommender) if metric == paper.PUBLISHED_METRICS[0] else "")
            ours = _compared(grid, {explainer: (recommender, explainer) for explainer in explainers}, metric)
            theirs = _marked([Entry(*printed[recommender, explainer, metric]) for explainer in explainers])
            rows.append(Row([name, Heading(*grid.describe(metric)), Heading("here")], ours))
            rows.append(Row([Heading(""), Heading(""), Heading("paper")], theirs))
    legend = f"{_LEGEND}{_STAR} The paper's rows are from {paper.TABLES[table]}, of {paper.CREDIT}."
    notes = [*paper.caveats(grid.experiment.pipeline, grid.experiment.k, table), *grid.notes()]
    columns, departures = _algorithms(grid, explainers), grid.departures(paper.PUBLISHED_METRICS)
    return Table(["Recommender", "Metric", "Source"], columns, rows, legend, notes, departures)


def _algorithms(grid: Grid, names: Sequence[str]) -> list[Heading]:
    return [Heading(grid.title(name), colour=colour_of(name)) for name in names]


def _entry(grid: Grid, pair: Pair, metric: str) -> Entry:
    if (cell := grid.cells.get(pair)) and metric in cell.summaries:
        return Entry(*cell.summaries[metric])
    return Entry(state="failed" if pair in grid.failures else "pending" if grid.is_pending(pair) else "done")


def _compared(grid: Grid, pairs: dict[str, Pair], metric: str) -> list[Entry]:
    entries = _marked([_entry(grid, pair, metric) for pair in pairs.values()])
    if not any(entry.mark for entry in entries):
        return entries
    cells = {name: grid.cells[pair] for name, pair in pairs.items() if pair in grid.cells}
    leader, doubted = clear_leader(cells, metric), contradicted(cells, metric)
    return [
        replace(
            entry, sign="*" if name == leader else "†" if entry.mark == "highest" and name in doubted else ""
        )
        for name, entry in zip(pairs, entries, strict=True)
    ]


def _marked(entries: list[Entry]) -> list[Entry]:
    """Marks wait for the last entry, and go by the digits shown, so that what looks like a tie is one."""
    shown = [round(entry.mean, _DIGITS) for entry in entries]
    defined = {value for value in shown if not math.isnan(value)}
    if len(defined) < 2 or any(entry.state == "pending" for entry in entries):
        return entries
    return [
        replace(entry, mark="highest" if value == max(defined) else "lowest" if value == min(defined) else "")
        for entry, value in zip(entries, shown, strict=True)
    ]
