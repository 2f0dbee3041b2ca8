import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon

from annotator.core.annotation import MAX_VERTICES, Track
from annotator.core.geometry import contours
from annotator.core.keyframes import Keyframes

CASES = Path(__file__).parent.parent / "cases"
quick = settings(max_examples=60, deadline=None, derandomize=True)


def ring(flat):
    return None if flat is None else np.array(flat, float).reshape(-1, 2)


def keyframes_of(rows):
    track = Track.of(
        [row["frame"] for row in rows],
        [row["box"] for row in rows],
        [ring(row.get("contour")) for row in rows],
        occluded=[row.get("occluded", False) for row in rows],
        counts=[row.get("count", 1) for row in rows],
    )
    return Keyframes(track, np.array([row.get("outside", False) for row in rows], bool))


def circle(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)] * 50


@pytest.mark.parametrize("case", json.loads((CASES / "keyframes.json").read_text()), ids=lambda c: c["name"])
def test_keyframes_give_the_objects_that_the_editor_shows(case):
    dense = keyframes_of(case["keyframes"]).dense()
    assert dense.frames.tolist() == case["present"]
    for expected in case["objects"]:
        row = case["present"].index(expected["frame"])
        assert dense.boxes[row] == pytest.approx(expected["box"])
        if "contour" in expected:
            assert (Polygon(dense.contours[row]) ^ Polygon(ring(expected["contour"]))).area < 1e-6
        else:
            assert dense.contours[row] is None
        for name, column in [
            ("origin", dense.origins),
            ("occluded", dense.occluded),
            ("count", dense.counts),
        ]:
            if name in expected:
                assert column[row] == expected[name]


@pytest.mark.parametrize("case", json.loads((CASES / "contours.json").read_text()))
def test_irregular_contours_interpolate_as_in_the_editor(case):
    """The answers were recorded from this code: they hold the two languages together, no more."""
    (between,) = contours.interpolate_contours(ring(case["a"]), ring(case["b"]), np.array([case["fraction"]]))
    assert between == pytest.approx(ring(case["between"]), abs=1e-3)


@quick
@given(st.sets(st.integers(0, 30)))
def test_a_track_with_gaps_comes_back_from_its_keyframes(frames):
    track = Track.of(sorted(frames), [[f, 1, 2, 3] for f in sorted(frames)], origins=2)
    back = Keyframes.of(track).dense()
    assert back.frames.tolist() == track.frames.tolist()
    assert back.boxes.tolist() == track.boxes.tolist()
    assert back.origins.tolist() == track.origins.tolist()


@quick
@given(st.dictionaries(st.integers(0, 30), st.booleans()), st.integers(0, 30), st.integers(0, 32))
def test_a_window_is_that_part_of_the_whole(outside, start, stop):
    rows = [{"frame": f, "box": [f * f, 0, 4, 4], "outside": outside[f]} for f in sorted(outside)]
    whole, window = keyframes_of(rows).dense(), keyframes_of(rows).dense(start, stop)
    expected = whole.take((whole.frames >= start) & (whole.frames < stop))
    assert window.frames.tolist() == expected.frames.tolist()
    assert window.boxes.tolist() == expected.boxes.tolist()


@quick
@given(st.integers(3, 150), st.integers(0, 149), st.booleans())
def test_a_contour_redrawn_from_any_vertex_in_either_direction_keeps_its_shape(count, start, backwards):
    shape = circle(count) * np.random.default_rng(count).uniform(0.5, 1, (count, 1))
    redrawn = np.roll(shape, start, axis=0)[:: -1 if backwards else 1]
    (between,) = contours.interpolate_contours(shape, redrawn, np.array([0.5]))
    assert (Polygon(between) ^ Polygon(shape)).area < 1e-6


def test_interpolation_stays_within_the_vertex_limit():
    assert len(contours.align_contours(circle(MAX_VERTICES), circle(MAX_VERTICES - 7))[0]) == MAX_VERTICES


def test_a_contour_with_no_size_interpolates():
    assert np.isfinite(contours.interpolate_contours(np.ones((3, 2)), circle(5), np.array([0.5]))).all()


def test_the_area_is_positive_whichever_way_a_contour_runs():
    oblong = contours.box_to_contour(np.array([0, 0, 20, 10.0]))
    assert contours.contour_area(oblong[::-1]) == 200
    assert contours.contour_area(oblong) == 200
