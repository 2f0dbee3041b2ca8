import numpy as np
import pytest

from annotator.core.consensus.still_images import SHAPE_METHODS, WorkerShape, aggregate_shapes
from annotator.core.errors import InputError
from benchmarks import crowd

BOX = np.array([10.0, 10, 40, 20])


@pytest.mark.parametrize("method", SHAPE_METHODS)
def test_only_those_who_looked_at_an_item_vote_on_it(method):
    answers = [
        WorkerShape("x", "a", BOX),
        WorkerShape("y", "a", BOX),
        WorkerShape("y", "b"),
        WorkerShape("y", "c"),
    ]
    assert [(each.item, each.box.tolist()) for each in aggregate_shapes(answers, method)] == [("x", [*BOX])]


def test_a_repeated_row_is_one_object():
    assert len(aggregate_shapes([WorkerShape("x", "a", BOX)] * 2)) == 1


def test_nothing_gives_nothing():
    assert aggregate_shapes([]) == aggregate_shapes([WorkerShape("x", "a")]) == []


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="default, majority"):
        aggregate_shapes([], "best")


def test_a_real_crowd_that_marks_little_does_not_collapse_in_any_order(samples):
    answers, truth = (
        [a for a in crowd.read("pedestrians", f) if int(a.item) < 200] for f in ("answers", "truth")
    )
    answers = crowd.thinned(answers)
    found, backwards = aggregate_shapes(answers), aggregate_shapes(answers[::-1])
    assert crowd.f1(truth, found) > crowd.f1(truth, aggregate_shapes(answers, "majority")) + 0.2
    assert [(f.box.tolist(), f.confidence) for f in found] == [
        (f.box.tolist(), f.confidence) for f in backwards
    ]


@pytest.mark.parametrize(("x", "count"), [(10, 1), (200, 2)])
def test_a_whole_and_its_part_are_rivals_when_nobody_marked_both(x, count):
    answers = [WorkerShape("x", str(n), BOX if n % 2 else np.array([x, 10.0, 8, 8])) for n in range(21)]
    assert len(aggregate_shapes(answers)) == count
