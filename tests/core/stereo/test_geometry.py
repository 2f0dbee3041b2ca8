import cv2
import numpy as np
import pytest

from annotator.core.errors import InputError
from annotator.core.stereo.fit import judge_fit
from annotator.core.stereo.measuring import epipolar_curve, measure_length, measure_lengths
from annotator.core.stereo.rig import Rig
from benchmarks.stereo import against_eventmeasure
from tests.core.stereo.scenes import make_rig, reef_pictures

FISH = np.array([[-100, 50, 1400], [200, 50, 1800.0]])  # 500 mm long
WIDE_LENS = (-0.3, 0.1, 0.002, 0.001, -0.015)


def clicks(rig, fish=FISH):
    return rig.left.project(fish), rig.right.project(fish)


@pytest.mark.parametrize("options", [{}, {"distortion": WIDE_LENS}, {"distortion": [0] * 5}, {"roll": 180}])
def test_true_clicks_give_the_length_and_the_range_from_between_the_cameras(options):
    rig = Rig.from_json(make_rig(**options).to_json())
    length, distance, rms, _ = measure_length(rig, *clicks(rig))
    assert (length, distance, rms) == pytest.approx((500, np.linalg.norm([50, 50, 1600]), 0), abs=1e-5)


def test_a_lens_is_opencvs_and_is_undone_out_to_the_corners():
    camera = make_rig(distortion=WIDE_LENS).right
    corners = np.array([[0, 0], [640, 0], [640, 480.0]])
    points = camera.centre + 900 * camera.rays(corners)
    turn = cv2.Rodrigues(camera.rotation)[0]
    theirs = cv2.projectPoints(points, turn, camera.translation, camera.matrix, camera.distortion)[0]
    assert theirs[:, 0] == pytest.approx(corners, abs=1e-5)


def test_rms_is_half_the_gap_between_the_rays_at_the_worse_end():
    rig = make_rig()
    left, _ = clicks(rig)
    right = rig.right.project(FISH + np.array([[0, 3, 0], [0, 12, 0]]))
    assert measure_length(rig, left, right).rms_mm == pytest.approx(6, rel=0.01)


def test_precision_is_the_spread_of_lengths_from_clicks_that_err_by_a_pixel():
    rig = make_rig()
    ahead = np.array([[100, 0, 1400], [100, 0, 1800.0]])  # where errors in x, y and z are independent
    shaky = np.array(clicks(rig, ahead))[:, None] + np.random.default_rng(0).normal(size=(2, 2000, 2, 2))
    spread = measure_lengths(rig, *shaky)[:, 0].std()
    assert measure_length(rig, *clicks(rig, ahead)).precision_mm == pytest.approx(spread, rel=0.05)


def test_real_clicks_give_eventmeasures_rms_and_precision(samples):
    assert against_eventmeasure() == pytest.approx([0, 0, 0, 0], abs=0.02)


def test_rays_that_meet_behind_the_cameras_give_no_length():
    with pytest.raises(InputError, match="swapped"):
        measure_length(make_rig(), [[100, 240], [120, 240]], [[500, 240], [520, 240]])


@pytest.mark.parametrize("reverse", [False, True])
def test_the_epipolar_curve_bends_through_the_true_point_and_stays_in_the_frame(reverse):
    rig = make_rig(distortion=WIDE_LENS)
    rig, point = rig.reversed() if reverse else rig, np.array([100, 330, 1000])
    curve, (x, y) = epipolar_curve(rig, rig.left.project(point)), rig.right.project(point)
    curve = curve[::-1] if reverse else curve
    assert (np.diff(curve[:, 0]) > 0).all() and (curve >= 0).all() and (curve <= (640, 480)).all()
    assert np.interp(x, *curve.T) == pytest.approx(y, abs=0.05)
    assert abs(np.interp(x, *curve[[0, -1]].T) - y) > 2


def test_a_calibration_serves_the_same_picture_at_another_size():
    rig = make_rig()
    left, right = clicks(rig)
    assert measure_length(rig.at_sizes((1280, 960), (320, 240)), left * 2, right / 2)[0] == pytest.approx(500)


@pytest.mark.parametrize(
    ("calibrated", "size", "cause"),
    [((640, 480), (1280, 720), "another shape"), (None, (1280, 960), "about 640 × 480")],
)
def test_a_frame_that_the_calibration_may_not_fit_is_refused(calibrated, size, cause):
    with pytest.raises(InputError, match=cause):
        make_rig().calibrated_at(calibrated).at_sizes(size, size)


def test_pictures_tell_whether_a_calibration_fits_is_swapped_or_is_another_rigs():
    rig = make_rig(distortion=[0] * 5)
    left, right = reef_pictures(rig)
    fit, swapped = judge_fit(rig, [(left, right)]), judge_fit(rig, [(right, left)])
    other = judge_fit(make_rig(roll=20), [(left, right)])
    assert [(each.fits, each.is_swapped) for each in (fit, other)] == [(True, False), (False, False)]
    assert swapped.is_swapped
    assert not judge_fit(rig, [(0 * left, 0 * right)]).is_known
