from pathlib import Path
from typing import NamedTuple

from annotator.common.signals import Signal
from annotator.core.progress import Progress
from annotator.core.reframing import Reframing
from annotator.core.renumbering import Renumbering
from annotator.core.video.consumer import FrameConsumer
from annotator.core.video.reader import VideoFootage
from annotator.projects.models import Project, User
from annotator.videos.figures import FiguresRequest
from annotator.videos.models import Deployment, Video


class DataSetChoice(NamedTuple):
    """What somebody has said about a data set's pictures. The import decides the rest."""

    name: str = ""
    deployment: str = ""
    kind: str = ""
    rate: float | None = None


frames_wanted = Signal[[Video, VideoFootage, bool | None], FrameConsumer | None]()
"""This ready video is about to be decoded from end to end. Answer with a consumer to be fed its frames.

The last argument says whether to pre-annotate it. With None, the project's setting decides.
"""

stills_proposals_wanted = Signal[[Video, Progress], None]()
"""A command was asked to pre-annotate these stills, which have no decode to share. Do it in this process."""

frames_renumbered = Signal[[Video, Renumbering], None]()
"""Some frames of this video proved undecodable, so later ones have new numbers.

Move whatever names its frames, or drop what can be made again. Receivers may queue a job.
"""

frames_resized = Signal[[Video, Reframing], None]()
"""This video's footage has come, at another size than its imported annotations. Scale them."""

footage_arrived = Signal[[Video], bool]()
"""This video has just been given its first footage, in a transaction that an InputError undoes.

Answer whether annotations that were imported before it have been moved to other frames.
"""

ingest_finished = Signal[[Video, User | None], None]()
"""A job has prepared this video, which this user added. The `ingest` command does not send it."""

data_set_arrived = Signal[[Project, User, str, Path, DataSetChoice], str]()
"""This user wants the labels in a zip, of this name and at this path, imported with its pictures.

Answer with the address of the page to go on at.
"""

timeline_changed = Signal[[Deployment], None]()
"""Other frames of this deployment may now be analysed: its periods, places or counted camera have changed."""

figures_wanted = Signal[[FiguresRequest], None]()
"""Someone is listing these videos. Fill in the figures that they may see, in a fixed number of queries."""
