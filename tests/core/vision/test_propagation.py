"""Propagation on generated footage: a spotted oval that swims over a textured bed."""

from itertools import islice

import cv2
import numpy as np
import pytest
import shapely

from annotator.core.errors import InputError
from annotator.core.geometry.boxes import bounding_box, iou
from annotator.core.stills import FootageKind
from annotator.core.video import Footage, write_video
from annotator.core.vision.propagation import MarkedFish, Propagator, propagator
from tests.real_stills import read_stills

FRAMES = 60
ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
OVAL = np.column_stack([18 * np.cos(ANGLES), 10 * np.sin(ANGLES)])


def outline(frame, speed=3):
    return OVAL + np.array([40 + speed * frame, 80 + 25 * np.sin(frame / 9)])


def sighting(frame, speed=3):
    return MarkedFish(frame, bounding_box(outline(frame, speed)))


def film(folder, hidden=(), speed=3, pan=0, zoom=1):
    blotches = np.random.default_rng(0).integers([40, 90, 90], [150, 170, 180], (24, 64, 3), np.uint8)
    bed = cv2.resize(blotches, (512, 160), interpolation=cv2.INTER_CUBIC)

    def picture(frame):
        pixels = bed[:, pan * frame : pan * frame + 256].copy()
        if frame not in hidden:
            ring = outline(frame, speed)
            cv2.fillPoly(pixels, [np.round(ring - 0.5).astype(np.int32)], (220, 150, 40))
            cv2.circle(pixels, ring.mean(axis=0).astype(int).tolist(), 5, (30, 30, 30), -1)
        return cv2.resize(pixels, None, fx=zoom, fy=zoom)

    write_video(folder / "clip.mp4", map(picture, range(FRAMES)), 25)
    return Propagator(Footage.of(folder / "clip.mp4"))


def worst_fit(steps):
    return min(iou(step.box, sighting(step.frame).box) for step in steps)


def contour_iou(a, b):
    a, b = shapely.Polygon(a), shapely.Polygon(b)
    return (a & b).area / (a | b).area


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return film(tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize(
    ("start", "until", "frames"),
    [
        (5, 50, range(6, 51)),
        (50, 5, range(49, 4, -1)),
        (55, 999, range(56, FRAMES)),
        (3, -9, range(2, -1, -1)),
        (7, 7, []),
    ],
)
def test_a_box_is_followed_either_way_and_gains_a_contour(plain, start, until, frames):
    steps = list(plain.follow(sighting(start), until))
    assert [step.frame for step in steps] == list(frames)
    for step in steps:
        assert contour_iou(step.contour, outline(step.frame)) > 0.75
        assert iou(step.box, sighting(step.frame).box) > 0.75
        assert not step.doubtful


def test_a_loose_box_stays_loose_and_a_contour_gives_its_bounds(plain):
    loose = np.array([-6, -6, 12, 12])
    *_, boxed = plain.follow(MarkedFish(5, sighting(5).box + loose), 30)
    assert iou(boxed.box, sighting(30).box + loose) > 0.8
    *_, outlined = plain.follow(MarkedFish(5, sighting(5).box, outline(5)), 30)
    assert outlined.box == pytest.approx(bounding_box(outlined.contour))
    assert contour_iou(outlined.contour, outline(30)) > 0.8


def test_it_stops_when_the_fish_hides_rather_than_drifting(tmp_path):
    steps = list(film(tmp_path, hidden=range(25, FRAMES)).follow(sighting(5), FRAMES))
    assert steps[-1].frame == 24


def test_it_stops_when_the_fish_leaves(tmp_path):
    steps = list(film(tmp_path, speed=6).follow(sighting(5, speed=6), FRAMES))
    assert 34 <= steps[-1].frame <= 39  # half of it is out on frame 36, and all on 39
    assert all(step.box[0] + step.box[2] <= 256 for step in steps)


def test_a_short_absence_is_bridged_and_marked_doubtful(tmp_path):
    steps = list(film(tmp_path, hidden=(20, 21)).follow(sighting(5), 40))
    assert [step.frame for step in steps] == list(range(6, 41))
    assert [step.frame for step in steps if step.doubtful] == [20, 21]


def test_a_panning_camera_does_not_lose_the_fish(tmp_path):
    steps = list(film(tmp_path, pan=4).follow(sighting(5), 55))
    assert len(steps) == 50
    assert worst_fit(steps) > 0.6


def test_large_frames_are_answered_in_their_own_pixels(tmp_path):
    *_, step = film(tmp_path, zoom=4).follow(MarkedFish(5, 4 * sighting(5).box, 4 * outline(5)), 15)
    assert contour_iou(step.contour, 4 * outline(15)) > 0.8


def test_only_the_frames_taken_are_read(plain, monkeypatch):
    next(plain.follow(sighting(0), 1))  # makes the background
    read, numbers = Footage.read, []

    def counted(*arguments):
        for number, picture in read(*arguments):
            numbers.append(number)
            yield number, picture

    monkeypatch.setattr(Footage, "read", counted)
    list(islice(plain.follow(sighting(0), FRAMES), 3))
    assert numbers == [0, 1, 2, 3]
    numbers.clear()
    next(plain.follow(sighting(59), 0))
    assert len(numbers) == propagator.FIRST_BLOCK


@pytest.mark.parametrize(("a", "b"), [(5, 45), (45, 5), (5, 7), (5, 6), (5, 5)])
def test_a_refit_gives_the_frames_strictly_between(plain, a, b):
    steps = list(plain.refit(sighting(a), sighting(b)))
    assert [step.frame for step in steps] == list(range(min(a, b) + 1, max(a, b)))
    assert all(worst_fit([step]) > 0.75 and not step.doubtful for step in steps)


def test_a_refit_uses_both_ends_and_interpolates_where_the_fish_is_hidden(tmp_path):
    steps = list(film(tmp_path, hidden=range(20, 32)).refit(sighting(5), sighting(50)))
    assert [step.frame for step in steps] == list(range(6, 50))
    assert [step.frame for step in steps if step.doubtful] == list(range(20, 32))
    assert worst_fit(step for step in steps if not step.doubtful) > 0.75


@pytest.mark.parametrize("box", [(0, 0, 256, 160), (100, 100, 0.5, 0.5), (-30, -30, 31, 31), (0, 9, 900, 1)])
def test_odd_boxes_give_usable_steps_or_none(plain, box):
    ends = [MarkedFish(frame, np.array(box, float)) for frame in (5, 15)]
    for step in (*plain.follow(ends[0], 15), *plain.refit(*ends)):
        assert np.isfinite(step.box).all()
        assert (step.box[2:] > 0).all()
        assert len(step.contour) >= 3
        assert 0 <= step.certainty <= 1


@pytest.mark.parametrize(
    ("frame", "box", "cause"),
    [
        (FRAMES, (9, 9, 9, 9), "no frame 60"),
        (0, (9, 9, 0, 0), "draw a box"),
        (0, (np.nan, 9, 9, 9), "draw a box"),
        (0, (300, 9, 9, 9), "outside the picture"),
    ],
)
def test_a_start_that_cannot_be_followed_is_refused_at_once(plain, frame, box, cause):
    with pytest.raises(InputError, match=cause):
        plain.follow(MarkedFish(frame, np.array(box, float)), 10)


@pytest.mark.parametrize(("start", "until"), [(0, 57), (57, 0)])
def test_a_real_dull_fish_is_followed_behind_a_bright_rod(samples, start, until):
    footage, truth = read_stills("deepfish", FootageKind.SEQUENCE)
    boxes = [track.boxes[0] for track in truth.tracks]
    steps = list(Propagator(footage).follow(MarkedFish(start, boxes[start]), until))
    assert len(steps) == 57
    assert np.mean([iou(step.box, boxes[step.frame]) > 0.5 for step in steps]) > 0.85
