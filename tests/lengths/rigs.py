"""Calibrations, and deployments with two cameras."""

from annotator.core.stereo.sync import FrameOf, Moment
from annotator.lengths.models import SyncMethod
from annotator.lengths.rigs import services
from tests.core.stereo.scenes import make_rig
from tests.factories import make_video

REPORT = {
    **{"pairs": 1, "found": 1, "views": [["Frame 0", 0.2]], "left_out": [], "length_error": 0.001},
    **{"coverage": 0.3, "outlines": [[[0, 0, 0.6, 0, 0.6, 0.5, 0, 0.5]]] * 2},
}


def make_calibration(project, name="Rig", *, from_board=False):
    geometry, report = make_rig().to_json(), REPORT if from_board else {}
    return project.calibrations.create(name=name, geometry=geometry, source="Generated", report=report)


def make_cameras(project, name="Drop", **fields):
    """A video with no file in each of two cameras."""
    deployment = project.deployments.create(name=name)
    return [
        make_video(project, f"{name} {side}", camera=side, deployment=deployment, **fields)
        for side in ("Left", "Right")
    ]


def make_pair(project, name="Drop", calibration=None):
    """The right camera is 5 frames ahead."""
    left, right = make_cameras(project, name)
    services.add_sync_points([Moment(FrameOf(left.pk, 0), FrameOf(right.pk, 5))], SyncMethod.PICKED)
    return services.set_pair(left.deployment, left.camera, right.camera, calibration)
