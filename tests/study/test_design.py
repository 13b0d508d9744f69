"""Counterbalancing, personas and power."""

from collections import Counter
from itertools import combinations, islice, pairwise

import numpy as np
import pytest
from scipy import stats

import kgx
from kgx import KgxError, study
from kgx.figures.diagram import extent
from kgx.study import assignment, key


def spread(counts, among):
    return max(counts[one] for one in among) - min(counts[one] for one in among)


@pytest.mark.parametrize("size", range(2, 7))
@pytest.mark.parametrize("seed", range(3))
def test_sides_and_order_are_balanced_for_every_number_of_participants(size, seed):
    names = "abcdef"[:size]
    pairs = [frozenset(pair) for pair in combinations(names, 2)]
    sides, places = Counter(), [Counter() for _ in pairs]
    for pages in islice(assignment.within(names, np.random.default_rng(seed)), 130):
        assert Counter(map(frozenset, pages)) == Counter(pairs)
        sides.update(pages)
        for place, page in zip(places, pages, strict=True):
            place[frozenset(page)] += 1
        assert all(abs(sides[a, b] - sides[b, a]) <= 1 for a, b in pairs)
        assert all(abs(sum(sides[a, b] - sides[b, a] for b in names)) <= 1 for a in names)
        assert all(spread(place, pairs) <= 1 for place in places)


@pytest.mark.parametrize(("size", "cycle"), [(2, 4), (3, 12), (4, 12), (5, 20)])
def test_a_full_cycle_crosses_sides_with_places_and_balances_what_follows_what(size, cycle):
    dealt = list(islice(assignment.within("abcde"[:size], np.random.default_rng(1)), cycle))
    n = len(dealt[0])
    crossed = Counter(entry for pages in dealt for entry in enumerate(pages))
    assert len(crossed) == 2 * n * n and len(set(crossed.values())) == 1
    following = Counter(step for pages in dealt for step in pairwise(map(frozenset, pages)))
    assert len(following) == n * (n - 1) and len(set(following.values())) <= 1


@pytest.mark.parametrize("size", [2, 3, 5])
def test_groups_are_equal_for_every_number_of_participants_and_follow_no_pattern(size):
    names = "abcde"[:size]
    dealt = [pages[0][0] for pages in islice(assignment.between(names, np.random.default_rng(0)), 90)]
    assert all(spread(Counter(dealt[:n]), names) <= 1 for n in range(1, 91))
    assert dealt[:-size] != dealt[size:]


def test_each_persona_is_seen_from_both_sides_or_with_every_explainer(within, between):
    assert (key.key_table(within).groupby("persona")["A"].agg(sorted).map(tuple) == ("explod", "pem")).all()
    assert (key.key_table(between).groupby("persona")["explainer"].nunique() == 2).all()


def test_personas_are_distinct_seeded_and_spread_over_real_strata(demo):
    train, users = demo.dataset.train, demo.dataset.active_users
    drawn = assignment.draw_personas(train, users, 60, np.random.default_rng(0))
    assert drawn == assignment.draw_personas(train, users, 60, np.random.default_rng(0))
    assert drawn != assignment.draw_personas(train, users, 60, np.random.default_rng(1))
    strata = {stratum for _, stratum in drawn}
    assert len(strata) == 6 and len(dict(drawn)) == 60
    assert all(spread(Counter(s for _, s in drawn[:n]), strata) <= 1 for n in range(1, 61))

    def of(words, measure):
        return [measure(train.history(user).items) for user, stratum in drawn if words in stratum]

    assert max(of("short", len)) <= min(of("medium", len)) <= max(of("medium", len)) <= min(of("long", len))
    popularity = lambda items: train.item_counts[items].mean()  # noqa: E731
    assert max(of("long history, niche", popularity)) <= min(of("long history, mainstream", popularity))
    assert len(assignment.draw_personas(train, users[:2], 9, np.random.default_rng(0))) == 2


def test_the_stimuli_are_the_workspaces_and_cite_only_what_the_persona_shows(demo, within):
    for profile in within.profiles[:6]:
        for name, stimulus in profile.stimuli.items():
            table = demo.explain("ease", name, user=profile.source).to_frame()
            assert ["".join(part.text for part in one) for one in stimulus.sentences] == list(
                table["sentence"]
            )
            cited = {item for cell in table["history_items"] for item in cell.split("|")}
            data = demo.dataset
            assert {data.items.labels[data.item_index(item)] for item in cited} <= set(profile.history)


def test_personas_are_chosen_so_that_the_explainers_differ_and_keep_their_strata(demo):
    chosen, drawn = (
        study.create(demo, ["explod", "pem"], 12, pictures=False, random_personas=at_random)
        for at_random in (False, True)
    )
    assert key.key_table(chosen)["identical"].sum() < key.key_table(drawn)["identical"].sum() / 2
    assert [one.stratum for one in chosen.profiles] == [one.stratum for one in drawn.profiles]
    candidates = [(1, "a"), (2, "b"), (3, "a"), (4, "b"), (5, "a"), (6, "b"), (7, "a")]
    wasted = {1: 3, 2: 0, 3: 1, 5: 2, 7: 1}  # b's others need no look
    assert assignment.most_telling(candidates, 3, wasted.__getitem__) == [(3, "a"), (2, "b"), (7, "a")]


def test_fewer_personas_repeat(demo):
    made = study.create(demo, ["explod", "pem"], 9, n_personas=2, pictures=False)
    assert [one.profile for one in made.participants] == [0, 0, 1, 1, 0, 0, 1, 1, 0]


def test_the_sample_size_is_the_first_papers():
    assert study.participants_needed("within", effect=0.5, alpha=0.05, wanted=0.9) == 47
    assert study.power(46) < 0.9 <= study.power(47)
    assert study.participants_needed("between", 3) == 3 * study.participants_needed("between", 2) // 2


@pytest.mark.parametrize(("design", "participants"), [("within", 30), ("between", 100)])
def test_power_matches_simulated_rank_tests(design, participants):
    random = np.random.default_rng(0)
    if design == "within":
        p = stats.wilcoxon(random.normal(0.5, 1, (4000, 30)), axis=1, method="asymptotic").pvalue
    else:
        p = stats.mannwhitneyu(*(random.normal(mean, 1, (4000, 50)) for mean in (0, 0.5)), axis=1).pvalue
    assert study.power(participants, design) == pytest.approx((p < 0.05).mean(), abs=0.025)


@pytest.mark.parametrize("effect", [0.02, 0.1, 1, 3, 5])
def test_power_rises_with_the_sample_for_any_effect(effect):
    powers = [study.power(n, effect=effect) for n in (1, 3, 10, 100, 5000, 500_000)]
    assert powers == sorted(powers) and powers[0] == 0 and powers[-1] == pytest.approx(1)


@pytest.mark.parametrize("mistake", [{"effect": 0}, {"effect": 1e-9}, {"alpha": 1}, {"wanted": 1}])
def test_impossible_power_is_refused(mistake):
    with pytest.raises(KgxError):
        study.participants_needed(**mistake)


def test_a_persons_pictures_have_one_width_and_keep_their_lanes():
    made = study.create(kgx.open(), ["explod2", "explod"], 8)
    pictures = [[one.picture for one in profile.stimuli.values()] for profile in made.profiles]
    assert all(first.width == second.width for first, second in pictures)
    assert any(link.lanes for first, _ in pictures for link in first.links)
    for picture in (picture for pair in pictures for picture in pair):
        assert max(box.x + extent(box)[1] for box in picture.boxes) == pytest.approx(
            picture.width - 10, abs=0.2
        )
        assert {x for link in picture.links for x, _, _ in link.lanes} <= {box.x for box in picture.boxes}
