"""A simulated stereo rig, whose cameras are 500 mm apart, and people who measure with it."""

import numpy as np

from annotator.core.stereo.rig import Rig, StereoCamera
from annotator.lengths.models import Calibration, Measurement, StereoPair, SyncPoint
from annotator.projects.services import get_or_create_member
from annotator.projects.taxa import get_or_create_taxon
from tests.factories import make_video

SIZE = (320, 240)
_LENS = np.array([[300.0, 0, 160], [0, 300, 120], [0, 0, 1]])
RIG = Rig(
    StereoCamera(_LENS, size=SIZE), StereoCamera(_LENS, translation=np.array([-500.0, 0, 0]), size=SIZE)
)
WRASSE, BREAM = "Coris auricularis", "Chrysophrys auratus"


def clicks(length=400.0, *, x=0.0, y=0.0, z=2000.0):
    """The snout and tail in each view. By default, the left view has them at (160, 120) and (220, 120)."""
    ends = [[x, y, z], [x + length, y, z]]
    return RIG.left.project(ends).tolist(), RIG.right.project(ends).tolist()


class Tank:
    """The right camera started 10 frames earlier."""

    def __init__(self, project, name="tank"):
        self.project, self.deployment = project, project.deployments.create(name=name)
        self.left, self.right = (
            make_video(project, f"{name}-{side}", camera=side, deployment=self.deployment)
            for side in ("Left", "Right")
        )
        self.calibration = Calibration.objects.create(project=project, name=name, geometry=RIG.to_json())
        self.pair = StereoPair.objects.create(
            deployment=self.deployment,
            left=self.left.camera,
            right=self.right.camera,
            calibration=self.calibration,
        )
        self.sync = SyncPoint.objects.create(
            video=self.left, frame=0, other_video=self.right, other_frame=10, method="picked"
        )

    def measure(self, username, length=400.0, *, frame=5, taxon=WRASSE, mark=None, **place):
        left, right = clicks(length, **place)
        return Measurement.objects.create(
            video=self.left,
            frame=frame,
            points=left,
            method="stereo",
            author=get_or_create_member(self.project, username),
            taxon=taxon and get_or_create_taxon(self.project, taxon),
            mark=mark and mark[1],
            mark_frame=mark and mark[0],
            calibration=self.calibration,
            other_video=self.right,
            other_frame=frame + 10,
            other_points=right,
            sizes=[SIZE, SIZE],
        )
