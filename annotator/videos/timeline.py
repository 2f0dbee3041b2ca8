"""Where a video lies in its deployment's analysed period."""

from collections import defaultdict

from annotator.core.survey.maxn import WHOLE, Window
from annotator.core.survey.timeline import File, Period, Placed, lay_out
from annotator.projects.models import Project
from annotator.videos.metadata import UNSORTED
from annotator.videos.models import Deployment, Video


def files_by_deployment(subject: Project | Deployment) -> defaultdict[int, list[File]]:
    """The videos as the core's timeline takes them, by deployment id."""
    fields = ("pk", "name", "frame_count", "frame_rate", "position", "offset", "recorded_at")
    files = defaultdict(list)
    for deployment, *values in subject.videos.order_by().values_list("deployment", *fields):
        files[deployment].append(File(*values))
    return files


def period_of(deployment: Deployment) -> Period | None:
    """The deployment's analysed period. Unsorted videos come from anywhere and share no clock: None."""
    return None if deployment.name == UNSORTED else Period(deployment.period_start, deployment.period_end)


def placed_files(deployment: Deployment) -> list[Placed]:
    """The deployment's videos in order, each with its place on the deployment's clock."""
    files = files_by_deployment(deployment)[deployment.pk]
    return lay_out(files, period_of(deployment) or Period(), deployment.started_at)


def windows_in(project: Project, only: Deployment | None = None) -> dict[int, Window]:
    """The analysed frames by video id, for the videos whose deployment has an analysed period."""
    deployments = [only] if only else project.deployments.exclude(period_start=None, period_end=None)
    limited = {each.pk: period for each in deployments if (period := period_of(each)) and period != Period()}
    files = files_by_deployment(only or project) if limited else {}
    return {
        each.file.id: each.window for pk, period in limited.items() for each in lay_out(files[pk], period)
    }


def window_of(video: Video) -> Window:
    """The video's frames that lie within its deployment's analysed period."""
    return windows_in(video.project, video.deployment).get(video.pk, WHOLE)
