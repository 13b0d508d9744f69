"""Building, writing and analysing a study, and how often its tests find a planted effect or a false one."""

from dataclasses import replace

import numpy as np

import kgx
from benchmarks.harness import MOVIELENS, empty_store, show, timed
from kgx import study
from kgx.study.answers import read_answers
from tests.study import people

PARTICIPANTS, RUNS = 48, 200


def speed(name, source, folder):
    workspace, explainers = kgx.open(source), ["explod", "pem"]
    study.create(workspace, explainers, 2)  # fits the models
    seconds, made = timed(lambda: study.create(workspace, explainers, PARTICIPANTS))
    show(f"{name}: build a study of {PARTICIPANTS}", seconds, "s")
    show(f"{name}: write its files", timed(lambda: study.write(made, folder / name))[0], "s")
    show(f"{name}: reopen it", 1000 * timed(lambda: study.read(folder / name))[0], "ms")
    answers = people.questionnaire_files(made, people.answers(made, "pem"), folder / f"{name}-answers")
    show(f"{name}: read and test its answers", timed(lambda: study.analyse(made, answers).tests)[0], "s")
    return made, read_answers(made, {file.name: file for file in sorted(answers.iterdir())})


def small_sample(folder):
    """Few answers get exact tests, which try every choice of signs."""
    made = study.create(kgx.open("demo"), ["explod", "explod2", "pem"], 12, pictures=False)
    answers = people.questionnaire_files(made, people.answers(made, "pem"), folder / "few-answers")
    seconds = timed(lambda: study.analyse(made, answers).tests)[0]
    show("read and test 12 answers for three explainers", seconds, "s", at_most=1)


def error_rates(made, responses):
    """Simulated people who lean to the left side on one question, and prefer an explainer on two."""
    found, false = [], []
    for seed in range(RUNS):
        points = people.answers(made, "pem", seed)
        kept = {one.code: replace(one, points=points[one.code]) for one in responses}
        favours = study.Analysis(made, kept, []).tests.set_index("question")["favours"]
        found.append(list(favours[list(people.PLANTED)]) == ["pem", "explod"])
        false.append((favours.drop(list(people.PLANTED)) != "").any())
    show(f"simulated studies that find both planted effects, of {RUNS}", 100 * np.mean(found), "%")
    show(f"simulated studies with a false finding, of {RUNS}", 100 * np.mean(false), "%", at_most=5)


if __name__ == "__main__":
    with empty_store() as home:
        error_rates(*speed("demo", "demo", home))
        small_sample(home)
        speed("MovieLens", MOVIELENS, home)
