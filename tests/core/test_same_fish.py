import json

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.proposals import count_misses
from annotator.core.same_fish import (
    MAX_ANCHOR_BOXES,
    BoxesByFrame,
    best_matching_box,
    box_overlap,
    find_anchored_tracks,
    make_anchor,
)
from tests.core.consensus.scenes import swim
from tests.paths import ROOT

CASES = json.loads((ROOT / "tests/cases/same_fish.json").read_text())


@pytest.mark.parametrize("case", CASES["overlaps"], ids=lambda case: case["name"])
def test_the_overlap_is_the_same_both_ways_round_and_in_a_table(case):
    boxes = np.array([case["a"], case["b"]], dtype=float)
    expected = np.array([[1, case["overlap"]], [case["overlap"], 1]])
    assert box_overlap(boxes[:, None], boxes[None]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("case", CASES["anchors"], ids=lambda case: case["name"])
def test_an_anchor_finds_its_fish(case):
    tracks = [Track.of(each["frames"], each["boxes"]) for each in case["tracks"]]
    assert find_anchored_tracks(case["anchor"], tracks) == case["found"]


def test_the_anchor_of_a_long_track_is_bounded_and_reaches_both_ends():
    anchor = make_anchor(swim(0, 1000))
    assert (len(anchor["boxes"]), anchor["frames"][0], anchor["frames"][-1]) == (MAX_ANCHOR_BOXES, 0, 999)
    assert find_anchored_tracks(anchor, [swim(0, 1000, y=90), swim(0, 1000)]) == [1]


def test_boxes_are_looked_up_by_frame():
    index = BoxesByFrame([swim(5, 9), swim(0, 6, y=90)])
    assert [index.on_frame(frame)[1].tolist() for frame in (0, 5, 8, 9)] == [[1], [0, 1], [0], []]
    assert best_matching_box(index.on_frame(5)[0], swim(5, 6, y=92).boxes[0], 0.5) == 1
    assert best_matching_box(BoxesByFrame([]).on_frame(0)[0], [0, 0, 9, 9], 0.5) is None


def test_a_clicked_fish_inside_a_proposed_box_was_proposed():
    clicked = Annotation((swim(x=20, y=10, size=(0, 0)),), Coverage.whole(20))
    misses = count_misses(clicked, Annotation((swim(),), Coverage.whole(20)), [])
    assert (misses.fish, misses.unproposed) == (1, 0)
