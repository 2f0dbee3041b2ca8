from collections import Counter
from random import Random

import pytest

from games.match import rules

A, B, C, ABSENT = 1, 2, 3, 9


@pytest.mark.parametrize(
    ("choice", "said", "points"),
    [
        (A, [{A}, {A}, {A}], 3),
        (A, [{A}, {A}, {B}], 2),
        (B, [{A}, {A}, {B}], 1),
        (C, [{A}, {A}, {B}], 0),
        (A, [{A}], 3),
        (A, [{A}, {B}], 2),
        (A, [{A}] * 5, 3),
        (B, [{A, B}], 3),
        (None, [{A}], 0),
        (None, [{ABSENT}], 3),
        (None, [{ABSENT}, {ABSENT}, {A}], 2),
        (None, [{ABSENT, A}], 0),
        (None, [set()], 3),
        (A, [], 1),
    ],
)
def test_a_choice_earns_a_point_for_each_of_three_judges(choice, said, points):
    assert rules.choice_points(choice, [A, B, C], [frozenset(each) for each in said]) == points


def test_candidates_are_the_clusters_species_then_look_alikes_in_no_telling_order():
    rng, positions, extras = Random(0), Counter(), set()
    for _ in range(700):
        offered = rules.choose_candidates(range(20), Counter({15: 9, 16: 1}), 7, rng, {15})
        assert len(set(offered)) == 7
        assert {15, 16, 0, 1, 2} < set(offered)
        positions[offered.index(15)] += 1
        extras |= set(offered)
    assert all(70 < positions[place] < 130 for place in range(7))
    assert extras == set(range(20))


@pytest.mark.parametrize("species", [2, 3, 7, 8, 30])
def test_removing_the_answer_does_not_change_the_number_of_candidates(species):
    count, last = rules.candidate_count(species, removing=True), species - 1
    for removed in (True, False):
        offered = rules.choose_candidates(
            range(species), Counter(), count, Random(1), {last}, removed=removed
        )
        assert (len(offered), last in offered) == (min(7, species - 1), not removed)


def prospects(count, kind, gold=True, votes=0):
    return [rules.AskableCrop(n, f"{kind}-{n // 2}", kind, gold, votes) for n in range(2 * count)]


@pytest.mark.parametrize(
    ("pool", "seen", "expected"),
    [
        (prospects(99, "a") + prospects(99, "b", gold=False), (), {"a": 25, "b": 25}),
        (prospects(3, "a") + prospects(99, "b", gold=False), (), {"a": 3, "b": 47}),
        (prospects(999, "common") + prospects(20, "rare"), (), {"common": 30, "rare": 20}),
        (prospects(60, "a") + prospects(60, "b"), {f"a-{n}" for n in range(60)}, {"b": 50}),
        (prospects(60, "a", votes=10) + prospects(60, "b"), (), {"b": 50}),
        (prospects(4, "a"), (), {"a": 4}),
        ([], (), {}),
    ],
)
def test_a_session_mixes_gold_and_kinds_and_asks_about_a_fish_once(pool, seen, expected):
    chosen = rules.choose_queries(pool, seen, 50, Random(2))
    assert Counter(each.kind for each in chosen) == expected
    assert len({each.fish for each in chosen}) == len(chosen)


def test_gold_has_no_place_of_its_own_in_the_order():
    pool = prospects(30, "a") + prospects(30, "b", gold=False)
    gold = Counter(
        place
        for seed in range(200)
        for place, p in enumerate(rules.choose_queries(pool, (), 50, Random(seed)))
        if p.gold
    )
    assert all(70 < gold[place] < 130 for place in range(50))
