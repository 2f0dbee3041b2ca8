from math import log2

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from annotator.core.metrics.agreement import (
    cohen_kappa,
    compare_modes,
    majority_labels,
    ndcg_by_image,
    to_family_level,
)

pytestmark = pytest.mark.filterwarnings("error")


def single(labels):
    return {image: [label] for image, label in enumerate(labels)}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([], [], None),
        ([1], [2], None),
        ([1, 1], [1, 1], None),
        ([1, 1], [2, 2], (0, 0, 2)),
        ([1, 2, 3], [1, 2], (1, 0, 2)),
        ([1, 2], [2, 1], (-1, 0, 2)),
        ([1] * 25 + [0] * 25, [1] * 20 + [0] * 5 + [1] * 10 + [0] * 15, (0.4, 0, 50)),
    ],
)
def test_kappa(first, second, expected):
    assert cohen_kappa(single(first), single(second)) == pytest.approx(expected)
    assert cohen_kappa(single(second), single(first)) == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(-2, 5), st.integers(-2, 5)), min_size=2, max_size=30))
def test_kappa_is_that_of_scikit_learn(pairs):
    first, second = zip(*pairs, strict=True)
    assume(len({*first, *second}) > 1)
    assert cohen_kappa(single(first), single(second)).mean == pytest.approx(cohen_kappa_score(first, second))


def test_a_or_b_is_drawn_at_random_and_agrees_at_family_level():
    sure = single([1, 2, 3, 4] * 25)
    torn = {image: [1, 2] if label < 3 else [3, 4] for image, (label,) in sure.items()}
    found = cohen_kappa(sure, torn)
    assert found.mean == pytest.approx(1 / 3, abs=0.03)
    assert 0.04 < found.deviation < 0.1
    assert found == cohen_kappa(sure, {image: labels[::-1] for image, labels in reversed(torn.items())})
    family = {1: -1, 2: -1, 3: -2, 4: -2}
    assert cohen_kappa(to_family_level(sure, family), to_family_level(torn, family)) == (1, 0, 100)


def test_the_majority_keeps_ties():
    assert majority_labels({0: [1, 2, 2], 1: [3, 4], 2: []}) == {0: [2], 1: [3, 4]}


IDEAL = 2 + 1 / log2(3)


@pytest.mark.parametrize(
    ("votes", "k", "random_player", "expected"),
    [
        ([1], 1, False, 1),
        ([9], 5, False, 0),
        ([2, 2, 1], 1, False, 0.5),
        ([1, 2], 1, False, 0.75),
        ([1], 5, False, 2 / IDEAL),
        ([2, 2, 1], 5, False, (1 + 2 / log2(3)) / IDEAL),
        ([1, 1, 2, 9], 1, True, 2.5 / 4),
        ([1, 1, 2, 9], 5, True, 5 / 4 / IDEAL),
    ],
)
def test_ndcg_gains_a_point_for_each_expert(votes, k, random_player, expected):
    experts = [{0: [1], 1: [1]}, {0: [1, 2]}]
    found = ndcg_by_image({0: votes, 1: [], 2: [1]}, experts, k, random_player=random_player)
    assert found == pytest.approx({0: expected})


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({0: 1}, {1: 1}, None),
        ({0: 1}, {0: 0.5, 1: 0}, (1, 0.5, 1, 1)),
        ({0: 0.1 + 0.2, 1: 1}, {0: 0.3, 1: 1}, (0.65, 0.65, 2, 1)),
        (dict.fromkeys(range(6), 1), {at: at / 10 for at in range(6)}, (1, 0.25, 6, 2 / 2**6)),
    ],
)
def test_modes_are_compared_on_the_images_they_share(first, second, expected):
    assert compare_modes(first, second) == pytest.approx(expected)
