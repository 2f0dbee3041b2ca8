"""People's changes to when and where a sample was taken."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.projects.models import Project
from annotator.videos.metadata import edit_video, save_deployment
from annotator.videos.models import Deployment, Period, Video
from annotator.videos.periods import delete_period, save_period
from annotator.videos.placement import lock_deployment

SAME_TIME = 1e-6  # seconds


@transaction.atomic
def edit_periods(
    deployment: Deployment,
    removed: Iterable[Period],
    changed: Mapping[Period, Mapping[str, Any]],
    added: Iterable[AnalysedPeriod],
) -> None:
    """Make all of these changes, or none. `changed` has the new values of each period's edited fields."""
    lock_deployment(deployment)
    for period in removed:
        delete_period(period)
    for period, changes in changed.items():
        for field, value in changes.items():
            setattr(period, field, value)
        save_period(period)
    for each in added:
        if not _find_period(deployment, each.name, each):  # or it was sent twice
            save_period(Period(deployment=deployment, name=each.name, start=each.start, end=each.end))


@transaction.atomic
def swap_period(
    deployment: Deployment, name: str, before: AnalysedPeriod | None, after: AnalysedPeriod | None, known: int
) -> None:
    """Change the period of this name from `before` to `after`, where None means that there is none.

    The sender knows of `known` periods. If they or `before` are out of date, nothing changes. Sending it
    twice is harmless.
    """
    lock_deployment(deployment)
    period, count = _find_period(deployment, name, before), deployment.periods.count()
    if period is None and (_find_period(deployment, name, after) if after else count < known):
        return
    if (before and period is None) or count != known:
        raise InputError("The periods were changed elsewhere, so nothing was changed here.")
    if after:
        period = period or Period(deployment=deployment, name=name)
        period.start, period.end = after.start, after.end
        save_period(period)
    elif period:
        delete_period(period)


def swap_period_from_video(video: Video, asked: Mapping[str, Any]) -> None:
    """Make a change that `PeriodSwapSerializer` has checked. Its times may count from the video's frames."""
    if not video.frames_are_linked:
        raise InputError(f"{video.name} is an image set, which has no times to set a period by.")
    before, after = (_on_deployment_clock(video, asked[side]) for side in ("before", "after"))
    swap_period(video.deployment, asked["name"], before, after, asked["known"])


def _on_deployment_clock(video: Video, times: Mapping[str, Any] | None) -> AnalysedPeriod | None:
    if times is None:
        return None
    origin = 0.0
    if "frame" in times:
        if times["frame"] >= video.frame_count:
            raise InputError(f"{video.name} has no such frame.")
        origin = video.offset + video.clock.seconds(times["frame"])
    start, end = (None if times[edge] is None else origin + times[edge] for edge in ("start", "end"))
    return AnalysedPeriod(start, end)


def _find_period(deployment: Deployment, name: str, times: AnalysedPeriod | None) -> Period | None:
    def same(ours: float | None, theirs: float | None) -> bool:
        return ours == theirs if ours is None or theirs is None else abs(ours - theirs) < SAME_TIME

    if times is None:
        return None
    named = deployment.periods.filter(name=name)
    return next((each for each in named if same(each.start, times.start) and same(each.end, times.end)), None)


@transaction.atomic
def fill_sample_gaps(
    project: Project,
    sample: SurveySample,
    date: datetime | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
) -> None:
    """Save a date or a position that a sample lacked.

    Only a deployment has a position, so an unsorted video that gets one also gets its own deployment.
    """
    deployment = project.deployments.get(pk=sample.place.id)
    if not sample.is_video:
        deployment.started_at = date or deployment.started_at
        if latitude is not None:
            deployment.latitude, deployment.longitude = latitude, longitude
        save_deployment(deployment)
        return
    video = project.videos.get(pk=sample.parts[0].placed.file.id)
    if latitude is not None:
        deployment = Deployment(
            project=project, name=video.name[:200], latitude=latitude, longitude=longitude
        )
        try:
            save_deployment(deployment)
        except InputError as error:
            raise InputError(f"{error} Move the video there, or rename it.") from error
    edit_video(video, deployment=deployment, recorded_at=date or video.recorded_at)
