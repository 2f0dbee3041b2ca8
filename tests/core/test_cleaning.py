from itertools import islice

import numpy as np
import pytest

from annotator.core.crops import grids
from annotator.core.crops.grids import UNLABELLED, CropMap, read_marks
from annotator.core.errors import InputError
from benchmarks.labeller import label_all, marks


def reef(sizes, seed=0, spread=0.12):
    """Generated points: a clump for each species."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(0, spread, (len(truth), 8))
    return (np.eye(8)[truth] + noise).astype(np.float32), truth


def knowing(points, label=UNLABELLED, refused=()):
    return CropMap(points, np.broadcast_to(label, len(points)), np.array(refused, np.int64).reshape(-1, 2))


@pytest.mark.parametrize(
    ("given", "same", "different", "bad"),
    [
        ({}, [9, 1, 2, 3], [], []),
        ({"different": [2], "bad": [3]}, [9, 1], [2], [3]),
        ({"different": [2], "bad": [2, 9]}, [1, 3], [], [9, 2]),
        ({"ignore_from": 2, "different": [2], "bad": [3]}, [9, 1], [], []),
        ({"ignore_from": 1}, [9], [], []),
        ({"unloaded": [9, 2, 3], "bad": [3]}, [1], [], [3]),
    ],
)
def test_marks(given, same, different, bad):
    said = read_marks(9, [1, 2, 3], **given)
    assert (said.same, said.different, said.bad) == (same, different, bad)


@pytest.mark.parametrize("given", [{"different": [9]}, {"ignore_from": 9}, {"bad": [4]}, {"ignore_from": 4}])
def test_impossible_marks_are_refused(given):
    with pytest.raises(InputError):
        read_marks(9, [1, 2, 3], **given)


@pytest.mark.parametrize(
    ("alike", "red", "yellow"),
    [("", [], None), ("111", [], None), ("1101111", [2], None), ("11000010", [], 2), ("000", [], 0)],
)
def test_the_scripted_labeller_pays_for_every_wrong_crop(alike, red, yellow):
    found = marks(np.array([each == "1" for each in alike], bool))
    assert (found[0].tolist(), found[1]) == (red, yellow)


@pytest.mark.parametrize(
    "choose", [grids.largest_group_screen, grids.rarest_crop_screen, grids.cluster_screen]
)
@pytest.mark.parametrize(
    ("sizes", "spread"), [((1,), 0.1), ((1, 1), 0.1), ((30, 4), 0), ((60, 30, 3, 1), 0.5)]
)
def test_every_crop_is_labelled_in_the_end(choose, sizes, spread):
    points, truth = reef(sizes, spread=spread)
    *_, last = islice(label_all(points, truth, choose, size=20), len(truth))
    assert last.right == len(truth)


@pytest.mark.parametrize("seed", range(3))
def test_a_grid_puts_the_representatives_species_first(seed):
    points, truth = reef((40, 25, 15), seed)
    rows = grids.screen_around(knowing(points), 50, np.arange(80))[1:]
    assert sorted(rows[:24]) == [row for row in np.flatnonzero(truth == 1) if row != 50]


def test_a_label_joins_two_looks_of_one_species():
    points, truth = reef((30, 30, 30))
    label = np.where(np.arange(90) % 2, np.array([7, 8, 7])[truth], UNLABELLED)
    rows = grids.screen_around(knowing(points, label), 0, np.arange(0, 90, 2))[1:]
    assert np.bincount(truth[rows[:29]]).tolist() == [14, 0, 15]


def test_a_crop_marked_different_does_not_lead_that_labels_grid_again():
    points, _ = reef((40,))
    label, free = np.repeat([5, UNLABELLED], 20), np.arange(20, 40)
    best = grids.screen_around(knowing(points, label), 20, free)[1]
    assert best not in grids.screen_around(knowing(points, label, [(best, 5)]), 20, free)[:18]


def test_the_hunt_finds_one_odd_fish_in_a_large_collection():
    points, truth = reef((8000, 4000, 1))
    label = np.where((np.arange(len(truth)) % 50 == 1) & (truth < 2), truth, UNLABELLED)
    assert (
        truth[grids.rarest_crop_screen(knowing(points, label), np.flatnonzero(label == UNLABELLED))[0]] == 2
    )


def test_labels_are_ranked_without_the_representatives_own():
    points = np.array([[0], [1], [2], [9]], np.float32)
    assert grids.rank_labels(knowing(points, np.array([3, 5, 4, 3])), 0).tolist() == [5, 4, 3]


def test_a_label_that_the_representative_was_removed_from_comes_last():
    known = knowing(np.array([[0], [1], [2]], np.float32), np.array([UNLABELLED, 5, 4]), [(0, 5)])
    assert grids.rank_labels(known, 0).tolist() == [4, 5]
