"""Which frames of each video lie within its deployment's periods, and so count in a survey."""

from collections.abc import Collection, Iterable
from typing import Any

from annotator.core.survey.maxn import WHOLE_VIDEO, AnalysedWindow
from annotator.core.survey.timeline import AnalysedPeriod, DeploymentFile
from annotator.projects.models import Project, Role
from annotator.videos.models import IN_SAMPLES, Deployment, Video
from annotator.videos.selectors import files_by_deployment, periods_by_deployment, videos_among

PERIOD_SETTER = Role.EXPERT  # the least role that sets a period in the editor, since it changes the results


def analysed_windows(
    project: Project, only: Deployment | None = None, among: Collection[int] | None = None
) -> dict[int, list[AnalysedWindow]]:
    """The windows that count in each video, by its id. A video that is left out counts whole.

    A video outside every period has no window, nor has one from an uncounted camera, nor an image set.
    """
    subject = only or project
    found: dict[int, list[AnalysedWindow]] = {
        pk: [] for pk in videos_among(subject, among).exclude(IN_SAMPLES).values_list("pk", flat=True)
    }
    if periods := {pk: own for pk, own in periods_by_deployment(subject).items() if own}:
        files = files_by_deployment(subject, among)
        for pk, own in periods.items():
            found |= {file.id: _windows_of(file, own) for file in files[pk]}
    return found


def _windows_of(file: DeploymentFile, periods: Iterable[AnalysedPeriod]) -> list[AnalysedWindow]:
    windows = dict.fromkeys(period.window(file.offset, file.clock) for period in periods)
    return [each for each in windows if each == WHOLE_VIDEO or each.clip([(0, file.clock.frame_count)])]


def video_periods(video: Video) -> dict[str, Any]:
    """The deployment's periods as the editor takes them, each with its frames in this video."""
    deployment = video.deployment
    periods = periods_by_deployment(deployment)[deployment.pk] if video.frames_are_linked else []
    return {
        "unsorted": deployment.is_unsorted or not video.frames_are_linked,
        "counted": video.camera.counted,
        "offset": video.offset,
        "periods": [
            {
                "name": period.name,
                "start": period.start,
                "end": period.end,
                "frames": period.window(video.offset, video.clock).clip([(0, video.frame_count)]),
            }
            for period in periods
        ],
    }
