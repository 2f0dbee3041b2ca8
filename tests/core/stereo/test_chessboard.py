import numpy as np
import pytest

from annotator.core.errors import InputError
from annotator.core.stereo.chessboard import Board, calibrate_from_views
from benchmarks.stereo import OPENCV_BASELINE, calibrate_samples
from tests.core.stereo.scenes import BASELINE, BOARD, board_views, make_rig

SIZE = (640, 480)


@pytest.mark.parametrize(
    ("board", "roll", "quarters"), [(BOARD, 0, 2), (BOARD, 180, 2), (Board(6, 6, 40), 0, 1)]
)
def test_views_may_number_the_board_from_any_corner(board, roll, quarters):
    views = board_views(make_rig(roll=roll), board=board)
    turned = [view._replace(right=np.rot90(view.right, n * quarters)) for n, view in enumerate(views)]
    rig, error, report = calibrate_from_views(turned, board, SIZE, SIZE)
    assert rig.right.centre == pytest.approx([BASELINE, 0, 0], abs=4)
    assert rig.baseline == pytest.approx(BASELINE, rel=0.01)
    assert error < 0.2 and report.left_out == [] and report.length_error < 0.005


def test_a_view_in_which_the_board_moved_between_the_cameras_is_left_out():
    views = board_views(make_rig())
    views[3] = views[3]._replace(right=views[3].right + 9)
    rig, _, report = calibrate_from_views(views, BOARD, SIZE, SIZE)
    assert report.left_out == ["3"] and rig.baseline == pytest.approx(BASELINE, rel=0.01)


def out_of_sync(views):
    return [view._replace(right=views[n - 1].right) for n, view in enumerate(views)]


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        (board_views(make_rig(), 2) * 9, "hardly moves"),
        (board_views(make_rig(), tilt=1), "faces one way"),
        (out_of_sync(board_views(make_rig(), 7)), "in sync"),
    ],
)
def test_views_that_cannot_give_right_lengths_are_refused(views, cause):
    with pytest.raises(InputError, match=cause):
        calibrate_from_views(views, BOARD, SIZE, SIZE)


def test_real_pictures_give_opencvs_baseline(samples):
    rig, error, _ = calibrate_samples()
    assert rig.baseline == pytest.approx(OPENCV_BASELINE, rel=0.01) and error < 0.3
