import cv2
import numpy as np
import pytest

from annotator.core.demo import Reef
from annotator.core.geometry.boxes import bounding_box


def mask_of(contour, reef):
    fine = np.zeros((reef.height * 4, reef.width * 4), np.uint8)
    cv2.fillPoly(fine, [np.round(contour * 4 - 0.5).astype(np.int32)], 255)
    return cv2.resize(fine, reef.size, interpolation=cv2.INTER_AREA) > 127


def masks_on(frame, truth, reef):
    return [
        (mask_of(track.contours[row], reef), track.occluded[row])
        for track in truth.tracks
        for row in np.flatnonzero(track.frames == frame)
    ]


@pytest.mark.parametrize("seed", [1, 2])
def test_contours_sit_on_the_rendered_fish(seed):
    reef = Reef(seed, 200, 640, 360)
    truth = reef.truth()
    for frame in range(0, 200, 25):
        change = np.abs(reef.frame(frame).astype(int) - reef.background(frame)).max(axis=2)
        outlined = np.any([mask for mask, _ in masks_on(frame, truth, reef)], axis=0).astype(np.uint8)
        # A fish that is barely in view has no contour, so the sides are left out.
        inner = np.s_[:, 25:-25]
        assert (change[outlined > 0] > 3).mean() > 0.995
        assert not (change > 20)[inner][cv2.dilate(outlined, np.ones((3, 3)))[inner] == 0].any()


def test_of_two_fish_that_overlap_much_one_is_occluded_and_a_lone_fish_never_is():
    reef = Reef(2, 200, 320, 180)
    truth = reef.truth()
    crossings = 0
    for frame in range(0, 200, 10):
        fish = masks_on(frame, truth, reef)
        for mask, occluded in fish:
            others = [(other, hidden) for other, hidden in fish if other is not mask and (other & mask).any()]
            assert others or not occluded
            for other, hidden in others:
                if (other & mask).sum() > 0.25 * max(other.sum(), mask.sum()):
                    crossings += 1
                    assert occluded or hidden
    assert crossings


@pytest.mark.parametrize("size", [(32, 32), (65, 49), (90, 160), (400, 40)])
def test_any_size_gives_frames_and_boxes_that_fit_it(size):
    reef = Reef(3, 3, *size)
    assert [(frame.shape, frame.dtype) for frame in reef.frames()] == [((size[1], size[0], 3), np.uint8)] * 3
    assert len(reef.truth().tracks) >= 6
    for track in reef.truth().tracks:
        assert np.allclose(track.boxes, [bounding_box(contour) for contour in track.contours])
        assert all((contour >= 0).all() and (contour <= size).all() for contour in track.contours)


def test_a_seed_always_gives_the_same_clip_and_another_seed_does_not():
    first, again, other = (Reef(seed, 4, 96, 54) for seed in (5, 5, 6))
    assert np.array_equal(list(first.frames())[3], again.frame(3))
    assert np.array_equal(first.truth().tracks[0].boxes, again.truth().tracks[0].boxes)
    assert not np.array_equal(first.frame(3), other.frame(3))


def test_the_background_moves():
    reef = Reef(0, 30, 160, 90)
    assert (reef.background(0) != reef.background(25)).any(axis=2).mean() > 0.3


def test_fish_of_many_species_enter_turn_and_leave_without_jumping():
    truth = Reef(4, 1500).truth()
    assert len({track.taxon for track in truth.tracks}) == 8
    assert len({track.key for track in truth.tracks}) == len(truth.tracks)
    assert any(track.frames[0] > 0 and track.frames[-1] < 1499 for track in truth.tracks)
    residents = [track for track in truth.tracks if len(track) == 1500]
    assert residents
    assert all(track.boxes[:, 2].min() < 0.5 * track.boxes[:, 2].max() for track in residents)
    for track in truth.tracks:
        assert np.abs(np.diff(track.boxes, axis=0)).max(initial=0) < 20
        for row in (0, -1):
            x, _, width, _ = track.boxes[row]
            assert track.frames[row] in (0, 1499) or x == 0 or x + width == pytest.approx(960)


@pytest.mark.parametrize("arguments", [{"frame_count": 0}, {"width": 8}, {"rate": 0}])
def test_an_impossible_clip_is_refused(arguments):
    with pytest.raises(ValueError, match="a reef needs"):
        Reef(**arguments)
