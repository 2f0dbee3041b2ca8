"""Tiling, and linking an ONNX file's sightings, with a hand-built network that finds coloured squares."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.geometry.boxes import box_centres
from annotator.core.onnx import detector
from annotator.core.onnx.exporters import Detections, open_network
from annotator.core.vision.detection import at_least, stitch
from annotator.core.vision.detection.tracks import FrameSighting
from annotator.videos.files import open_footage
from tests.core.onnx.graphs import spot_finder, spots
from tests.factories import make_stills

OPTIONS = detector.SearchOptions({0: "Red", 1: None}, threshold=0.6)
LARGE = (208, 112)


@pytest.fixture(scope="module")
def network():
    return open_network(spot_finder().SerializeToString())


@given(st.tuples(st.integers(1, 9000), st.integers(1, 9000)), st.sampled_from([(640, 640), (640, 384)]))
def test_a_small_fish_is_whole_on_some_tile_wherever_it_is(size, network_size):
    tiles = np.array(detector.tile_boxes(size, network_size))
    assert bool(len(tiles)) == (max(np.divide(size, network_size)) >= 2)
    assert len(tiles) <= detector.MAX_TILES_ACROSS**2
    for axis in range(2 if len(tiles) else 0):
        starts, side = np.unique(tiles[:, axis]), tiles[0, 2 + axis]
        assert (starts[0], starts[-1] + side) == (0, size[axis])
        assert (np.diff(starts) <= side * (1 - detector.TILE_OVERLAP) + 1).all()


def likely(network, footage, options=OPTIONS):
    return at_least(detector.search_footage(network, options, footage).annotation).tracks


def test_small_fish_are_found_once_each_and_only_in_tiles(network, project):
    # In one tile, where four overlap, across a tile's edge, and of a label that is left out.
    marks = [(10, 10, 0), (56, 56, 1), (112, 20, 0), (190, 90, 2)]
    footage = open_footage(make_stills(project, frames=[spots(LARGE, *marks), spots((64, 48), (30, 20, 0))]))
    found = [(t.frames[0], *box_centres(t.boxes[0]).round(), t.taxon) for t in likely(network, footage)]
    assert sorted(found) == [(0, 10, 10, "Red"), (0, 56, 56, None), (0, 112, 20, "Red"), (1, 30, 20, "Red")]
    untiled = likely(network, footage, replace(OPTIONS, tiled=False, threshold=0.9))
    assert [track.frames[0] for track in untiled] == [1]


def test_a_tile_must_be_surer_than_the_whole_picture_and_more_so_among_large_fish(network):
    picture = spots(LARGE, (10, 10, 0)) // 255 * 204  # a score of 0.8

    def tiled_score(*boxes):
        whole = Detections(np.reshape(boxes, (-1, 4)), np.ones(len(boxes)), np.zeros(len(boxes), int))
        return detector.add_small_fish(network, OPTIONS, picture, whole).scores[len(boxes)]

    assert tiled_score() == tiled_score([90, 50, 8, 8]) == pytest.approx(0.595, abs=0.001)
    assert tiled_score([90, 50, 80, 40]) == pytest.approx(0.351, abs=0.001)


def test_a_fish_is_one_track_across_a_gap_and_two_stretches(network, project):
    marks = [[(8 + 2 * n, 20, 0)] for n in range(20)]
    marks[7], marks[15] = [], [*marks[15], (10, 50, 0)]  # a miss, and a flash
    frames = [spots((64, 64), *each) for each in marks]
    footage = open_footage(make_stills(project, kind="sequence", frames=frames, rate=5))
    options = replace(OPTIONS, threshold=0.998)
    halves = [detector.search_footage(network, options, footage, start, start + 10) for start in (0, 10)]
    [track] = at_least(stitch(halves).annotation).tracks
    assert track.taxon == "Red"
    assert box_centres(track.boxes).tolist() == [pytest.approx([8 + 2 * n, 20]) for n in range(20)]
    assert track.certainty.argmin() == 7


def test_a_track_takes_the_name_that_the_model_was_surest_of_overall():
    seen = [(3, "Wrasse"), (1, "Chromis"), (1, "Chromis"), (0, None)]
    chain = [
        FrameSighting(step, np.array([5.0, 5, 9, 9]), detector.NO_OUTLINE, np.zeros(3), odds, taxon)
        for step, (odds, taxon) in enumerate(seen)
    ]
    assert detector._chain_to_track(chain, 1, LARGE, LARGE).taxon == "Chromis"


def test_a_time_lapse_keeps_a_fish_that_is_on_one_picture_with_its_name(network, project):
    frames = [spots((64, 64)), spots((64, 64), (30, 30, 0)), spots((64, 64))]
    [track] = likely(network, open_footage(make_stills(project, kind="sequence", frames=frames, rate=0.1)))
    assert (track.frames.tolist(), track.taxon) == ([1], "Red")


def test_video_is_tiled_only_while_that_finds_more(network, project, monkeypatch):
    frames = [spots(LARGE, *[(20 + n, 20, 0)] * (n >= 23)) for n in range(45)]
    footage = open_footage(make_stills(project, kind="sequence", frames=frames, rate=5))
    tiled, add = [], detector.add_small_fish
    monkeypatch.setattr(detector, "add_small_fish", lambda *given: tiled.append(1) or add(*given))
    [track] = likely(network, footage, replace(OPTIONS, threshold=0.95))
    assert track.frames.tolist() == list(range(23, 45))
    assert len(tiled) < 30
