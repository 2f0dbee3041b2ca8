"""Where a video lies in its deployment's analysed period."""

from annotator.core.survey.maxn import WHOLE, Window
from annotator.core.survey.timeline import File, Period, Placed, lay_out
from annotator.videos.metadata import UNSORTED
from annotator.videos.models import Deployment, Video

FILE_FIELDS = ("pk", "name", "frame_count", "frame_rate", "position", "offset", "recorded_at")


def period_of(deployment: Deployment) -> Period | None:
    """None for unsorted videos, which come from anywhere and so share no clock."""
    return None if deployment.name == UNSORTED else Period(deployment.period_start, deployment.period_end)


def placed_files(deployment: Deployment) -> list[Placed]:
    files = map(File._make, deployment.videos.values_list(*FILE_FIELDS))
    return lay_out(files, period_of(deployment) or Period(), deployment.started_at)


def window_of(video: Video) -> Window:
    if period_of(video.deployment) in (None, Period()):
        return WHOLE
    return next((each.window for each in placed_files(video.deployment) if each.file.id == video.pk), WHOLE)
