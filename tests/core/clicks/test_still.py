import numpy as np
import pytest

from annotator.core.clicks.baselines import cluster_by_dbscan
from annotator.core.clicks.still_images import MAX_WORKERS, STILL_CLICK_METHODS, WorkerClick, aggregate_clicks
from annotator.core.errors import InputError
from benchmarks.spots import SIMULATED, f1, moved_by_rescaling, rescaled, simulate

THREE = [(10, 10), (50, 50), (90, 10)]


def found(*workers):
    clicks = [
        WorkerClick("p", str(n), point) for n, points in enumerate(workers) for point in points or [None]
    ]
    return sorted(tuple(spot.point.round()) for spot in aggregate_clicks(clicks))


@pytest.mark.parametrize(
    ("workers", "expected"),
    [
        ([[], []], []),
        ([[(0, 0)]], [(0, 0)]),
        ([THREE], THREE),
        ([THREE, THREE, THREE, [(200, 200)]], THREE),
        ([[(10, 10)], [], []], []),
        ([[(10, 10)], [(10, 10)], [(300, 200)]], [(10, 10)]),
        ([[(99, 100)], [(101, 100)], [(100, 100)]], [(100, 100)]),
        ([[(300, 300 + n) for n in range(9)], *[[(10, 10 + n)] for n in (-1, 0, 0, 1)]], [(10, 10)]),
    ],
)
def test_known_answers(workers, expected):
    assert found(*workers) == expected


@pytest.mark.parametrize("crowd", SIMULATED)
def test_simulated_crowds(crowd):
    answers, truth = simulate(**SIMULATED[crowd], seed=2)
    assert f1(truth, aggregate_clicks(answers)) > 0.85


def test_neither_the_unit_nor_the_order_of_rows_matters():
    answers = [WorkerClick(i, w, p and (round(p[0]), round(p[1]))) for i, w, p in simulate(spammers=3)[0]]
    spots = aggregate_clicks(answers)
    assert moved_by_rescaling(answers[::-1], spots, 0.0137) < 1e-6


def test_each_picture_has_its_own_scale():
    answers, truth = simulate(pictures=2)
    large = rescaled([each for each in answers if each.item == "1"], 20)
    spots = aggregate_clicks([each for each in answers if each.item == "0"] + large)
    assert f1(truth, [s._replace(point=s.point / 20) if s.item == "1" else s for s in spots]) > 0.95


def test_dbscan_takes_its_radius_from_the_picture():
    points, qualities = np.array([(0, 0), (8, 0), (0, 8), (300, 300)], float), np.ones(4)
    assert cluster_by_dbscan(points, qualities) == []
    (only,) = cluster_by_dbscan(points, qualities, (640, 480))
    assert (only.members.tolist(), only.r) == ([0, 1, 2], 0.75)


@pytest.mark.parametrize("method", STILL_CLICK_METHODS)
def test_too_many_workers_are_refused(method):
    with pytest.raises(InputError, match="1,001 workers"):
        aggregate_clicks([WorkerClick("p", str(n), (n, n)) for n in range(MAX_WORKERS + 1)], method)
