"""From answers to findings: undo the blinding, and test each question for each pair of explainers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.errors import KgxError
from kgx.figures.saving import Figures
from kgx.figures.study import Bar, Bars, diverging_bars
from kgx.figures.table import Column, Table, significance_columns, significance_entries
from kgx.metrics.statistics import (
    ALPHA,
    bootstrap_interval,
    difference_interval,
    holm,
    mann_whitney,
    wilcoxon,
)
from kgx.study import key
from kgx.study.answer_files import gathered
from kgx.study.answers import Exclusion, Response, read_answers, screen
from kgx.study.live.results import as_run
from kgx.study.model import Study, asked_of
from kgx.study.store import LIVE_ENDING

_TESTS = ("question", "first", "second", "n", "difference", "low", "high", "effect", "statistic", "p")


def analyse(study: Study, answers: Iterable[str | Path] | str | Path, encoding: str = "utf-8") -> "Analysis":
    """Analyse these files of answers, or folders or zips of them. One may be a live study's store."""
    sources = dict.fromkeys(map(Path, [answers] if isinstance(answers, str | Path) else answers))
    stores = [source for source in sources if source.suffix == LIVE_ENDING]
    with gathered(source for source in sources if source not in stores) as (files, others):
        if files and study.picking:
            raise KgxError("In this study people pick their likes, so its only answers are those given live.")
        responses = read_answers(study, files, encoding)
    excluded = [Exclusion("", "not a file of answers", one) for one in others]
    if stores:
        study, given_live, left = as_run(study, stores, with_handouts=bool(files))
        responses, excluded = [*responses, *given_live], [*excluded, *left]
    kept, screened_out = screen(study, responses)
    return Analysis(study, kept, [*excluded, *screened_out])


@dataclass(frozen=True, eq=False)
class Analysis:
    """The answers to a study, unblinded and tested."""

    study: Study
    kept: Mapping[str, Response]  # by participant
    exclusions: list[Exclusion]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every answer that counts, with 0 in the middle of the scale.

        Within subjects, a positive score prefers `second` to `first`, whichever was on the `left`.
        Where each item is rated, `rank` and `item` say which, and are 0 and empty for the whole list.
        """
        shown = ["first", "second", "left"] if self.study.design == "within" else ["explainer"]
        columns = ["participant", "profile", "page", "question", *shown, "score", "rank", "item"]
        table = pd.DataFrame(list(self._unblinded()), columns=columns)
        return self.study.titled(table if self._rated_items else table.drop(columns=["rank", "item"]))

    @property
    def _rated_items(self) -> list[str]:
        """The ids of the questions that are asked about each item."""
        return [question.id for question in self.study.questionnaire.item_questions]

    def _label(self, question: str) -> str:
        return f"{question} (each item)" if question in self._rated_items else question

    def _unblinded(self) -> Iterator[tuple[object, ...]]:
        study, prompts = self.study, self.study.prompts()
        middle, pairs = (len(study.questionnaire.scale) + 1) / 2, study.pairs
        for participant in (one for one in study.participants if one.code in self.kept):
            points, profile = self.kept[participant.code].points, study.profiles[participant.profile]
            for page, (names, asked) in enumerate(zip(participant.pages, prompts, strict=True), 1):
                sign = -1 if len(names) > 1 and names not in pairs else 1  # the sides were swapped
                shown = (*names[::sign], names[0]) if len(names) > 1 else names
                for prompt in (
                    one for one in asked_of(asked, profile.items) if one.question and one.name in points
                ):
                    score = sign * (points[prompt.name] - middle) + 0.0  # never -0.0
                    about = prompt.rank, profile.items[prompt.rank - 1].id if prompt.rank else ""
                    yield participant.code, profile.source, page, prompt.question, *shown, score, *about

    @cached_property
    def _groups(self) -> dict[object, pd.DataFrame]:
        by = ["question", *(["first", "second"] if self.study.design == "within" else ["explainer"])]
        return {names: group for names, group in self.scores.groupby(by)}  # noqa: C416 - it is no mapping

    def _answers_to(self, question: str, *explainers: str) -> pd.DataFrame:
        return self._groups.get((question, *explainers), self.scores.iloc[:0])

    def _scores_of(self, question: str, *explainers: str) -> Floats:
        """One score for each participant. Their ratings of several items are not independent, so are averaged."""
        answers = self._answers_to(question, *explainers)
        return answers.groupby("participant", sort=False)["score"].mean().to_numpy(float)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row for each pair and question. Positive values favour `second`, as the bars' right does."""
        rows = []
        for pair in self.study.pairs:
            for question in (one.id for one in self.study.questionnaire.all_questions):
                if self.study.design == "within":
                    scores = self._scores_of(question, *pair)
                    n, statistic, p, effect = wilcoxon(scores)
                    interval = bootstrap_interval(scores)
                else:
                    first, second = (self._scores_of(question, name) for name in pair)
                    n, (statistic, p, effect) = len(first) + len(second), mann_whitney(second, first)
                    interval = difference_interval(second, first)
                rows.append((question, *pair, n, *interval, effect, statistic, p))
        table = pd.DataFrame(rows, columns=_TESTS)
        table["p_holm"] = holm(table["p"].to_numpy(float))
        ahead = table["first"].where(table["effect"] < 0, table["second"])
        return self.study.titled(table.assign(favours=ahead.where(table["p_holm"] < ALPHA, "")))

    def table(self) -> Table:
        """The tests as a paper gives them."""
        titles = self.study.titles | {"": ""}
        tests: list[Any] = list(self.tests.itertuples())
        rows = [
            [
                self._label(one.question),
                titles[one.first],
                titles[one.second],
                one.n,
                *significance_entries(one),
                titles[one.favours],
            ]
            for one in tests
        ]
        names = [Column("Question"), Column("First"), Column("Second"), Column("n", ",")]
        columns = [*names, *significance_columns("z.2f"), Column("Favours")]
        legend = f"A bold p is significant. {self.method()}"
        return Table("tests", columns, rows, legend=legend, notes=self.notes())

    def bars(self) -> list[Bars]:
        """How the answers fell: a chart for each pair within subjects, and one for all between them."""
        text, titles = self.study.questionnaire, self.study.titles
        steps = np.arange(len(text.scale)) - (len(text.scale) - 1) / 2

        def counts(question: str, *explainers: str) -> list[int]:
            scores = self._answers_to(question, *explainers)["score"]
            return [int((scores == step).sum()) for step in steps]

        if self.study.design == "between":
            rows = [
                Bar(self._label(q.id), title, counts(q.id, name))
                for q in text.all_questions
                for name, title in titles.items()
            ]
            return [Bars("", text.scale, rows)]
        return [
            Bars(
                f"{titles[first]} (A) against {titles[second]} (B)",
                text.scale,
                [Bar(self._label(q.id), "", counts(q.id, first, second)) for q in text.all_questions],
                (titles[first], titles[second]),
            )
            for first, second in self.study.pairs
        ]

    def figures(self) -> Figures:
        """Charts of how the answers fell, by name, to save as PDF or SVG."""
        figures = Figures()
        for bars in self.bars():
            figures.add("-".join(["answers", *(bars.ends or ())]), diverging_bars(bars))
        return figures

    def excluded(self) -> pd.DataFrame:
        """A data frame of the responses that don't count, each with the reason."""
        return pd.DataFrame(self.exclusions, columns=Exclusion._fields)

    def comments(self) -> pd.DataFrame:
        """A data frame of the comments of those who count, with the key to any A and B in them."""
        pages, titles = {one.code: one.pages for one in self.study.participants}, self.study.titles
        rows = [
            (
                code,
                response.comment,
                "; ".join(" | ".join(titles[name] for name in page) for page in pages[code]),
            )
            for code, response in self.kept.items()
            if response.comment
        ]
        return pd.DataFrame(rows, columns=["participant", "comment", "shown"])

    def side_tables(self) -> dict[str, Table]:
        """The tables of exclusions and of comments by title, where there are any."""
        frames = {"Excluded": self.excluded(), "Comments": self.comments()}
        return {title: Table.of(title.lower(), frame) for title, frame in frames.items() if len(frame)}

    def notes(self) -> list[str]:
        """Who counts, and who does not."""
        study, reasons = self.study, Counter(exclusion.reason for exclusion in self.exclusions)
        found = [f"The answers of {len(self.kept):,} of {len(study.participants):,} participants count."]
        if reasons:
            found.append(f"Excluded: {', '.join(f'{n:,} × {why}' for why, n in reasons.most_common())}.")
        heard = {*self.kept, *(exclusion.participant for exclusion in self.exclusions)}
        if silent := [one.code for one in study.participants if one.code not in heard]:
            named = ", ".join(silent[:10]) + (", …" if len(silent) > 10 else ".")
            found.append(f"No response from {len(silent):,}: {named}")
        alike = sum(
            all(key.identical(study.profiles[one.profile], names))
            for one in study.participants
            for names in one.pages
            if one.code in self.kept
        )
        if alike:
            found.append(f"Pages that count and had the same sentences on both sides: {alike:,}.")
        return found

    def findings(self) -> list[str]:
        """The significant differences in words."""
        titles, found = self.study.titles, []
        verb = "preferred {} to {}" if self.study.design == "within" else "rated {} above {}"
        significant = self.tests[self.tests["favours"] != ""]
        for (first, second, ahead), rows in significant.groupby(["first", "second", "favours"], sort=False):
            claim = verb.format(titles[str(ahead)], titles[str(second if ahead == first else first)])
            found.append(f"Participants {claim} on: {', '.join(map(self._label, rows['question']))}.")
        return found or ["No difference is significant. That does not show the explainers to be equal."]

    def method(self) -> str:
        test = "Wilcoxon signed-rank" if self.study.design == "within" else "Mann–Whitney"
        return (
            f"Two-sided {test} tests at α = {ALPHA}, with Holm's correction for {self.tests['p'].count()} tests. "
            "Differences are means in points of the scale, with 95% bootstrap intervals, and effects are "
            "rank-biserial correlations. Positive values favour the second explainer."
        ) + " Ratings of each item are tested as each participant's mean." * bool(self._rated_items)

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
