from django.db import transaction

from annotator.best.models import Release
from annotator.best.signals import consolidation_starting, release_created, version_built
from annotator.core.attributes import AttributeRole
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.signals import edit_applied
from annotator.jobs.signals import worker_started
from annotator.lengths.signals import maxn_frames_wanted
from annotator.projects.access import role_in_project
from annotator.projects.models import Attribute, Project
from annotator.projects.signals import attributes_changed
from annotator.surveys import exporter, tallies
from annotator.surveys.measuring import maxn_frames
from annotator.surveys.services import swap_period_from_video
from annotator.videos.models import Deployment
from annotator.videos.signals import timeline_changed
from annotator.videos.windows import PERIOD_SETTER

MAX_VIDEOS_COUNTED_AT_ONCE = 30  # while somebody waits; more are left to a job

maxn_frames_wanted.connect(maxn_frames)
version_built.connect(tallies.count_new_version)
attributes_changed.connect(tallies.queue_recount_if_stages_differ)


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
        tallies.queue_recount(deployment.project)
        return

    def refresh() -> None:
        tallies.refresh_stale_tallies(deployment.project, deployment)

    transaction.on_commit(refresh, robust=True)


@consolidation_starting.connect
def refresh_tallies(project: Project, progress: Progress) -> list[str]:
    tallies.refresh_stale_tallies(project)
    return []


@worker_started.connect
def count_earlier_tallies_by_stage() -> None:
    """Tallies made by earlier versions of Shoalmark know of no life stages."""
    staged = Attribute.objects.filter(role=AttributeRole.LIFE_STAGE.value)
    for project in Project.objects.filter(pk__in=staged.values("project")):
        tallies.queue_recount_if_stages_differ(project)


@release_created.connect
def freeze_survey_of_release(release: Release) -> None:
    exporter.freeze_survey(release)


@worker_started.connect
def freeze_earlier_surveys() -> None:
    """Releases made by earlier versions of Shoalmark hold their fish, but no survey."""
    for release in Release.objects.filter(survey=None):
        exporter.freeze_survey(release)
