import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from annotator.core.stereo.matching import fish_ends, propose_points
from annotator.core.stereo.measuring import measure_length
from tests.core.stereo.scenes import make_rig, picture_of_plane, reef_pictures

RIG = make_rig(distortion=(0, 0, 0, 0, 0))
LENGTH = 120  # mm


def generated_fish(heading, place):
    """Both views of a flat, blotched fish against a wall in haze, and its ends in each."""
    body = cv2.ellipse(np.zeros((60, LENGTH + 1), np.uint8), (60, 30), (60, 25), 0, 0, 360, 255, -1)
    blotches = cv2.GaussianBlur(np.random.default_rng(5).random(body.shape), (0, 0), 4)
    skin = cv2.normalize(blotches, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    pose = Rotation.from_euler("yz", heading, degrees=True), np.array(place, float)
    ends = pose[0].apply([[-LENGTH / 2, 0, 0], [LENGTH / 2, 0, 0]]) + place
    cameras = RIG.left, RIG.right
    pictures = [
        np.where(
            picture_of_plane(camera, body, 1, *pose) > 230,
            picture_of_plane(camera, skin, 1, *pose),
            wall // 5 + 40,
        )
        for camera, wall in zip(cameras, reef_pictures(RIG), strict=True)
    ]
    return pictures, [camera.project(ends) for camera in cameras]


@pytest.mark.parametrize(
    ("heading", "place"),
    [
        ((0, 0), (80, 0, 500)),
        ((35, 20), (120, -50, 520)),
        ((-30, 170), (60, 60, 450)),
        ((10, 85), (90, 0, 480)),
    ],
)
def test_the_other_views_ends_give_the_fishs_length(heading, place):
    pictures, (left, right) = generated_fish(heading, place)
    proposed = propose_points(RIG, *pictures, left)
    assert np.abs(proposed - right).max() < 4
    assert measure_length(RIG, left, proposed).length_mm == pytest.approx(LENGTH, rel=0.03)


def test_one_can_start_in_the_right_view():
    pictures, (left, right) = generated_fish((20, 10), (80, 0, 500))
    assert np.abs(propose_points(RIG.reversed(), *pictures[::-1], right) - left).max() < 4


def test_nothing_is_proposed_in_a_view_that_has_nothing_like_the_fish():
    (picture, _), (left, _) = generated_fish((0, 0), (80, 0, 500))
    assert propose_points(RIG, picture, np.full_like(picture, 90), left) is None


@pytest.mark.parametrize("ends", [[[300, 200], [300, 200]], [[300, 200], [303, 202]]])
def test_clicks_with_no_flank_between_them_get_no_proposal(ends):
    assert propose_points(RIG, *reef_pictures(RIG), ends) is None


FORKED = [(0, 0), (30, 20), (80, 4), (110, 18), (95, 0), (110, -18), (80, -4), (30, -20)]


@pytest.mark.parametrize("degrees", [0, 40, 90, 180, 250])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_contours_ends_are_the_snout_and_the_fork(degrees, direction):
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()[:2, :2]
    contour, ends = (np.array(each) @ turn.T + 300 for each in (FORKED[::direction], [(0, 0), (95, 0)]))
    assert fish_ends(contour) == pytest.approx(ends, abs=0.1)


def test_a_bent_fishs_ends_are_its_tips():
    angles = np.linspace(0, np.pi, 30)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    ends = fish_ends(np.vstack([50 * arc, 45 * arc[::-1]]))
    assert sorted(ends[:, 0]) == pytest.approx([-50, 50])


def test_a_contour_with_no_area_has_ends():
    assert fish_ends([(0, 0), (5, 0), (9, 0)]).tolist() == [[0, 0], [9, 0]]
