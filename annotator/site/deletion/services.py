"""Deleting a video or a project, and taking that back.

Deleting only sets a mark, and no row moves. The default managers leave out a marked video and all that is
part of it (`videos.models.VideoPart`), and nobody has a role in a marked project.
"""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.best import pending
from annotator.best.releases.models import Release
from annotator.clicks import queueing as click_jobs
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue, wake_worker
from annotator.learning.queueing import TRAIN
from annotator.projects.models import Project, User
from annotator.projects.signals import context_changed
from annotator.site.models import Deletion
from annotator.species import queueing as species_jobs
from annotator.species.models import Crop
from annotator.species.organising import describe_clusters
from annotator.videos.models import Deployment, Video
from games.flash.opening import end_levels_showing

PURGE = "site.purge"
PURGE_PRIORITY = -1000  # below everything, since pre-annotation gives way to any job that waits above it


def video_obstacle(video: Video) -> str:
    release = Release.objects.filter(videos__video=video).first()
    if release is None:
        return ""
    return f"{video.name} cannot be deleted: it is in the release “{release.title}”, which never changes."


def project_obstacle(project: Project) -> str:
    challenge = project.challenges.filter(published=True, deadline__gt=timezone.now()).first()
    if challenge is None:
        return ""
    return (
        f"{project.name} cannot be deleted while people can enter its challenge “{challenge.title}”. "
        "Wait for the deadline, bring it forward, or delete the challenge."
    )


def jobs_on(video: Video) -> QuerySet[Job]:
    return Job.with_deleted.filter(project=video.project_id, input__video=video.pk)


@transaction.atomic
def delete_video(video: Video, user: User) -> None:
    if not Video.objects.filter(pk=video.pk).update(deleted=True):
        return  # a double click, or another tab
    if obstacle := video_obstacle(video):
        raise InputError(obstacle)
    end_levels_showing([video])
    jobs_on(video).update(deleted=True)
    _interrupt(jobs_on(video))
    # A job on the whole project may have listed the video, so it starts again. Training keeps what it read.
    running = video.project.jobs.filter(state=JobState.RUNNING).exclude(kind=TRAIN)
    _interrupt(running.filter(pk__in=[job.pk for job in running if job.input.get("video") is None]))
    _update_derived_data(video, user)
    _schedule_purge(Deletion.objects.create(project=video.project, video=video, deleted_by=user))


@transaction.atomic
def delete_project(project: Project, user: User) -> None:
    if obstacle := project_obstacle(project):
        raise InputError(obstacle)
    if Project.objects.filter(pk=project.pk).update(deleted=True):
        _interrupt(project.jobs.all())
        _schedule_purge(Deletion.objects.create(project=project, deleted_by=user))


def _interrupt(jobs: QuerySet[Job]) -> None:
    """A running job stops at its next report of progress, and goes back into the queue."""
    jobs.filter(state=JobState.RUNNING).update(state=JobState.QUEUED)


def _schedule_purge(deletion: Deletion) -> None:
    deletion.job = enqueue(
        PURGE, None, title="Delete for good", input={}, priority=PURGE_PRIORITY, due_at=deletion.kept_until
    )
    deletion.save(update_fields=["job"])


def _update_derived_data(video: Video, user: User) -> None:
    """A video is part of its people's records and its deployment's period, and its crops are in clusters."""
    project = video.project
    context_changed.send(project.pk)
    if Crop.with_deleted.filter(video=video).exists():
        describe_clusters(project)
        species_jobs.aggregation(project)
        if project.crops.filter(video__isnull=False, cluster=None).exists():
            species_jobs.organising(project, user)


@transaction.atomic
def purge_now(deletion: Deletion) -> None:
    """Also starts again a purge that has failed."""
    Deletion.objects.filter(pk=deletion.pk).update(purging=True)
    waiting = Job.objects.filter(pk=deletion.job_id or 0).exclude(state=JobState.RUNNING)
    waiting.update(state=JobState.QUEUED, due_at=None, error="", crashes=0, finished_at=None)
    wake_worker()


@transaction.atomic
def restore(deletion: Deletion, user: User) -> Project | Video:
    """If its name has been taken meanwhile, it comes back under another."""
    if not Deletion.objects.filter(pk=deletion.pk, purging=False).delete()[0]:
        raise InputError(f"{deletion.name} can no longer be restored.")
    Job.objects.filter(pk=deletion.job_id or 0).delete()
    wake_worker()
    if deletion.video_id:
        return _restore_video(Video.with_deleted.get(pk=deletion.video_id), user)
    project = Project.with_deleted.get(pk=deletion.project_id)
    project.name, project.deleted = _free_name(project.name, Project.objects.all(), 100), False
    project.save(update_fields=["name", "deleted"])
    return project


def _restore_video(video: Video, user: User) -> Video:
    was_in = video.deployment
    video.deployment = _restore_deployment(was_in)
    video.name, video.deleted = _free_name(video.name, video.deployment.videos.all(), 255), False
    video.save(update_fields=["name", "deployment", "deleted"])
    drop_if_unused(was_in)
    jobs_on(video).update(deleted=False)
    pending.marks_on(video).update(queued=False)  # the job that had taken it on has passed it over
    if GroundTruth.plays.filter(video=video).exists():  # such as those of the levels that deleting ended
        click_jobs.queue(video)
    _update_derived_data(video, user)
    return video


def _restore_deployment(deployment: Deployment) -> Deployment:
    """One that was removed meanwhile comes back, unless a new one has its name."""
    if listed := deployment.project.deployments.filter(name=deployment.name).first():
        return listed
    deployment.deleted = False
    deployment.save(update_fields=["deleted"])
    return deployment


def drop_if_unused(deployment: Deployment) -> None:
    """A removed deployment is kept only for the sake of its deleted videos."""
    Deployment.with_deleted.filter(pk=deployment.pk, deleted=True, videos=None).delete()


def _free_name(name: str, others: QuerySet[Project] | QuerySet[Video], longest: int) -> str:
    candidate, number = name, 1
    while others.filter(name=candidate).exists():
        suffix = " (restored)" if number == 1 else f" (restored {number})"
        candidate, number = name[: longest - len(suffix)] + suffix, number + 1
    return candidate
