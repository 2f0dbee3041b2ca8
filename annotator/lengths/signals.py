from typing import NamedTuple

from annotator.common.signals import Signal
from annotator.lengths.models import StereoPair
from annotator.projects.models import User
from annotator.videos.models import Deployment, Video


class MaxNFrame(NamedTuple):
    period: str  # its name, if the deployment has several
    taxon: str | None
    maxn: int
    video: int  # its id
    frame: int


calibration_given = Signal[[StereoPair], None]()
"""This pair has another calibration, or its cameras have changed sides. Its lengths must follow."""

sync_changed = Signal[[Deployment], None]()
"""A sync point of this deployment has been added or removed, so other frames may now be of one moment."""

maxn_frames_wanted = Signal[[User, Video], list[MaxNFrame]]()
"""This user is about to measure this video. Answer with the MaxN values of its samples that they may see."""
