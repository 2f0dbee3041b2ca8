import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from annotator.core.clicks.baselines import cluster_by_paper, find_ambiguous_points, k_means

A, B, C = [(10, 10)], [(90, 10)], [(50, 200)]


@pytest.mark.parametrize(
    ("points", "quality", "expected"),
    [
        ([], 1, []),
        (A, 1, [(10, 10, 1)]),
        (A * 5, 0.4, []),  # r_c must be over the threshold
        (A * 5, 0.5, [(10, 10, 0.5)]),
        (A * 5 + B * 5, 1, [(10, 10, 0.5), (90, 10, 0.5)]),
        (A * 7 + B * 3, 1, [(34, 10, 1)]),  # the weaker fish fails, so k falls to 1
        (A * 5 + B * 5 + C * 8, 1, [(50, 10, 10 / 18), (50, 200, 8 / 18)]),  # never three fish
        (A * 5 + B * 5 + [(50, 10)], 1, [(10, 10, 5 / 11), (90, 10, 5 / 11)]),  # pruned, but still in N
    ],
)
def test_known_answers(points, quality, expected):
    found = cluster_by_paper(np.array(points, float).reshape(-1, 2), np.full(len(points), quality))
    assert sorted((*each.centre, each.r) for each in found) == [pytest.approx(each) for each in expected]


@pytest.mark.parametrize("seed", range(10))
def test_pruning_follows_the_silhouette(seed):
    points = np.random.default_rng(seed).uniform(0, 100, (30, 2))
    labels = k_means(points, 2 + seed)
    expected = (np.abs(silhouette_samples(points, labels)) < 0.1) & (np.bincount(labels)[labels] > 1)
    assert find_ambiguous_points(points, labels).tolist() == expected.tolist()


def test_the_order_of_clicks_changes_nothing():
    rng = np.random.default_rng(0)
    points, order = rng.normal(A * 20 + B * 20, 3).round(), rng.permutation(40)
    one, other = cluster_by_paper(points, np.ones(40)), cluster_by_paper(points[order], np.ones(40))
    assert one
    assert [sorted(order[each.members]) for each in other] == [each.members.tolist() for each in one]
