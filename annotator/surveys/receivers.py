from django.db import transaction

from annotator.best.models import Release
from annotator.best.signals import consolidation_starting, release_created, version_built
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.signals import edit_applied
from annotator.jobs.services import enqueue_job
from annotator.jobs.signals import worker_started
from annotator.projects.access import role_in_project
from annotator.projects.models import Project
from annotator.surveys import exporter, tallies
from annotator.surveys.services import swap_period_from_video
from annotator.videos.models import Deployment
from annotator.videos.signals import timeline_changed
from annotator.videos.windows import PERIOD_SETTER

MAX_VIDEOS_COUNTED_AT_ONCE = 30  # while somebody waits; more are left to a job

version_built.connect(tallies.count_new_version)


@edit_applied.connect
def change_period(ground_truth: GroundTruth, client: str, edit: Json) -> None:
    if "period" not in edit:
        return
    video, author = ground_truth.video, ground_truth.author
    if not author or (role_in_project(author, video.project_id) or 0) < PERIOD_SETTER:
        raise InputError("Only an expert or an admin can set a period.")
    swap_period_from_video(video, edit["period"])


@timeline_changed.connect
def refresh_tallies_of_deployment(deployment: Deployment) -> None:
    """It waits for the commit, since counting would hold up other writers. Pages are right without it."""
    if deployment.videos.count() > MAX_VIDEOS_COUNTED_AT_ONCE:
        enqueue_job(tallies.RECOUNT_JOB, deployment.project, title="Count fish again", input={}, key="survey")
        return

    def refresh() -> None:
        tallies.refresh_stale_tallies(deployment.project, deployment)

    transaction.on_commit(refresh, robust=True)


@consolidation_starting.connect
def refresh_tallies(project: Project, progress: Progress) -> list[str]:
    tallies.refresh_stale_tallies(project)
    return []


@release_created.connect
def freeze_survey_of_release(release: Release) -> None:
    exporter.freeze_survey(release)


@worker_started.connect
def freeze_earlier_surveys() -> None:
    """Releases made by earlier versions of Shoalmark hold their fish, but no survey."""
    for release in Release.objects.filter(survey=None):
        exporter.freeze_survey(release)
