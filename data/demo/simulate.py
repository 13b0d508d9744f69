"""Simulate the demo's viewers: `python data/demo/simulate.py [OUT]` rewrites interactions.csv.

Every draw goes through `Random.random`, the one method whose stream Python keeps the same between versions.
"""

import csv
import math
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random

HERE = Path(__file__).resolve().parent
SEED = 7
VIEWERS = 400
YEAR = 365 * 86_400
END = int(datetime(2025, 12, 31, tzinfo=UTC).timestamp())

# How readily an attribute of each relation becomes someone's taste.
TASTE_APPEAL = {"director": 2.0, "part of the series": 2.0, "genre": 1.0, "cast member": 0.4}
MIN_FILMS_PER_TASTE = 4
CASUAL_SHARE = 0.06  # viewings chosen by fame alone
IN_ORDER_SHARE = 0.6  # viewings in a series that go to its earliest unseen film

FAMOUS = """
    alien avatar back-to-the-future casablanca fight-club finding-nemo forrest-gump gladiator goodfellas
    inception interstellar jaws jurassic-park parasite psycho pulp-fiction raiders-of-the-lost-ark
    saving-private-ryan schindlers-list se7en spirited-away star-wars the-avengers the-dark-knight
    the-fellowship-of-the-ring the-godfather the-lion-king the-matrix the-shawshank-redemption the-shining
    the-silence-of-the-lambs titanic toy-story
"""

# Viewer 1 opens the dashboard, so their tastes are fixed and some obvious films are left to recommend.
SHOWCASE_TASTES = ["gangster film", "heist film", "Christopher Nolan"]
SHOWCASE_UNSEEN = {"the-prestige", "the-departed", "the-town", "reservoir-dogs"}
SHOWCASE_LENGTH = 24
SHOWCASE_SEED = 372  # its own, so that it can be chosen for a varied first list


@dataclass(frozen=True)
class Catalogue:
    available: dict[str, int]  # film -> the first moment it can be watched
    fame: dict[str, float]
    series: dict[str, list[str]]  # film -> its whole series, in order of release
    appeal: dict[str, float]  # taste -> how common it is
    liking: dict[str, dict[str, float]]  # taste -> film -> weight
    fans_of: dict[str, list[str]]  # film -> the tastes it satisfies outright


def read(name: str) -> list[list[str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return sorted(list(csv.reader(file))[1:])


def load_catalogue() -> Catalogue:
    # Labels give only the year, so a film becomes available when that year is over.
    available = {
        film: int(datetime(int(label[-5:-1]) + 1, 1, 1, tzinfo=UTC).timestamp())
        for film, label in read("items.csv")
    }
    fame = {film: 2.0 if film in FAMOUS.split() else 1.0 for film in available}
    facts = read("kg.csv")
    films_of: dict[tuple[str, str], list[str]] = defaultdict(list)
    for film, relation, attribute in facts:
        if relation in ("award received", "nominated for"):
            fame[film] += 0.05  # prizes draw viewers, but say little about what a film is like
        else:
            films_of[relation, attribute].append(film)

    series: dict[str, list[str]] = {}
    appeal: dict[str, float] = {}
    liking: dict[str, dict[str, float]] = {}
    fans_of: dict[str, list[str]] = defaultdict(list)
    # In relation order from the end, so that someone who directs and acts is followed as a director.
    for (relation, attribute), films in sorted(films_of.items(), reverse=True):
        if relation == "part of the series":
            series |= dict.fromkeys(films, sorted(films, key=available.__getitem__))
        if relation in TASTE_APPEAL and len(films) >= MIN_FILMS_PER_TASTE and attribute not in appeal:
            appeal[attribute] = TASTE_APPEAL[relation] * math.sqrt(len(films))
            near = resemblance(films, films_of, available)
            liking[attribute] = {film: fame[film] * ((film in films) + 0.25 * near[film]) for film in near}
            for film in films:
                fans_of[film].append(attribute)
    return Catalogue(available, fame, series, appeal, liking, fans_of)


def resemblance(
    films: list[str], films_of: Mapping[tuple[str, str], list[str]], available: Mapping[str, int]
) -> dict[str, float]:
    """How like `films` each film is, from 0 to 1: shared rare attributes, and a similar era."""
    score = dict.fromkeys(available, 0.0)
    for holders in films_of.values():
        if shared := len(set(films).intersection(holders)):
            for film in holders:
                score[film] += shared * math.log(len(available) / len(holders))
    for film in score:
        gap = min(abs(available[film] - available[other]) for other in films) / YEAR
        score[film] /= 1 + gap / 15
    best = max(value for film, value in score.items() if film not in films)
    return {film: min(value / best, 1.0) ** 4 for film, value in score.items()}


def draw(random: Random, weights: Mapping[str, float]) -> str:
    left = random.random() * math.fsum(weights.values())
    for key, weight in weights.items():
        left -= weight
        if left < 0:
            return key
    return max(weights, key=weights.__getitem__)


def draw_tastes(random: Random, catalogue: Catalogue) -> list[str]:
    """Two or three tastes. A later one usually comes from a film that the one before leads to."""
    tastes = [draw(random, catalogue.appeal)]
    wanted = 2 + (random.random() < 0.6)
    while len(tastes) < wanted:
        related = catalogue.fans_of[draw(random, catalogue.liking[tastes[-1]])]
        pool = related if related and random.random() < 0.7 else catalogue.appeal
        taste = draw(random, {taste: catalogue.appeal[taste] for taste in pool})
        if taste not in tastes:
            tastes.append(taste)
    return tastes


def watch(
    random: Random, catalogue: Catalogue, tastes: list[str], length: int, never: set[str]
) -> dict[str, int]:
    """One viewer's films and when they watched them. Interest drifts from the first taste to the last."""
    end = END - int(random.random() * YEAR)
    span = (3 + 7 * random.random()) * YEAR
    history: dict[str, int] = {}
    for step, time in enumerate(sorted(end - int(random.random() * span) for _ in range(length))):
        films = {
            film: fame**3
            for film, fame in catalogue.fame.items()
            if catalogue.available[film] <= time and film not in history and film not in never
        }
        if random.random() >= CASUAL_SHARE:
            focus = step / (length - 1) * (len(tastes) - 1)
            interest = {taste: 1 / (1 + 3 * (place - focus) ** 2) for place, taste in enumerate(tastes)}
            films = {
                film: math.fsum(weight * catalogue.liking[taste][film] for taste, weight in interest.items())
                for film in films
            }
        film = draw(random, films)
        if film in catalogue.series and random.random() < IN_ORDER_SHARE:
            film = next(part for part in catalogue.series[film] if part in films)
        history[film] = time
    return history


def simulate() -> str:
    """The text of interactions.csv."""
    random, catalogue = Random(SEED), load_catalogue()
    histories = [watch(Random(SHOWCASE_SEED), catalogue, SHOWCASE_TASTES, SHOWCASE_LENGTH, SHOWCASE_UNSEEN)]
    while len(histories) < VIEWERS:
        length = 15 + int(76 * random.random() ** 4)  # many light viewers and a few heavy ones
        histories.append(watch(random, catalogue, draw_tastes(random, catalogue), length, set()))
    rows = [
        f"{user},{film},{time}\n"
        for user, history in enumerate(histories, start=1)
        for film, time in history.items()
    ]
    return "user,item,timestamp\n" + "".join(rows)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "interactions.csv"
    target.write_bytes(simulate().encode())
