"""Deleting a video or a project, and taking that back."""

import uuid

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.best import memos, pending
from annotator.best.releases.models import Release
from annotator.core.errors import InputError
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue, wake_worker
from annotator.projects.models import Project, User
from annotator.projects.signals import context_changed
from annotator.site.deletion import purging
from annotator.site.deletion.moving import Move, Mover, move_back
from annotator.site.housekeeping import site_project
from annotator.site.models import Deletion
from annotator.species import queueing as species_jobs
from annotator.species.organising import describe_clusters
from annotator.videos.models import Deployment, Video
from games.flash.models import Opening
from games.flash.opening import close_videos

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


@transaction.atomic
def delete_video(video: Video, user: User) -> None:
    home = video.project
    if not Video.objects.select_for_update().filter(pk=video.pk, project=home).first():
        return  # a double click
    if obstacle := video_obstacle(video):
        raise InputError(obstacle)
    was_playable = Opening.objects.filter(video=video).exists()
    close_videos([video])
    holder = Project.objects.create(name=_hidden_name(), hidden=True)
    mover = Mover(holder)
    mover.take(video)
    mover.detach(home.jobs.filter(input__video=video.pk), optional=False)
    if crops := set(video.crops.values_list("pk", flat=True)):
        unanswered = home.cleaning_screens.filter(answered_at=None).values_list("pk", "crops")
        home.cleaning_screens.filter(
            pk__in=[pk for pk, ids in unanswered if crops.intersection(ids)]
        ).delete()
        _settle_crops(home, user)
    _leave_or_join(home)
    memos.forget(video.pk)
    _keep(
        Deletion(
            holder=holder,
            home=home,
            name=video.name,
            moves=mover.moves,
            was_playable=was_playable,
            deleted_by=user,
        )
    )


@transaction.atomic
def delete_project(project: Project, user: User) -> None:
    if obstacle := project_obstacle(project):
        raise InputError(obstacle)
    if Project.objects.filter(pk=project.pk).update(name=_hidden_name(), hidden=True):
        _keep(Deletion(holder=project, name=project.name, deleted_by=user))


def _hidden_name() -> str:
    return f" deleted {uuid.uuid4().hex}"


def _keep(deletion: Deletion) -> None:
    active = deletion.holder.jobs.filter(state__in=[JobState.QUEUED, JobState.RUNNING])
    deletion.paused = list(active.values_list("pk", flat=True))
    active.update(state=JobState.PAUSED)
    deletion.save()
    deletion.job = enqueue(
        purging.JOB_KIND,
        site_project(),
        title="Delete for good",
        input={},
        priority=PURGE_PRIORITY,
        due_at=deletion.kept_until,
    )
    deletion.save(update_fields=["job"])


def _leave_or_join(project: Project) -> None:
    """A video is part of its people's records, and has a place in its deployment's period."""
    context_changed.send(project.pk)


def _settle_crops(project: Project, user: User) -> None:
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
    Job.objects.filter(pk__in=deletion.paused, state=JobState.PAUSED).update(state=JobState.QUEUED)
    wake_worker()
    if deletion.home:
        return _restore_video(deletion, deletion.home, user)
    project = deletion.holder
    project.name, project.hidden = _free_name(deletion.name, Project.objects.all(), 100), False
    project.save()
    return project


def _restore_video(deletion: Deletion, home: Project, user: User) -> Video:
    video = deletion.holder.videos.select_related("deployment").get()
    moves = [Move(*each) for each in deletion.moves]
    was_in = next(each.old for each in moves if (each.model, each.field) == ("videos.Video", "deployment"))
    deployment = _deployment_for(video.deployment, home, was_in)
    video.name = _free_name(video.name, deployment.videos.exclude(pk=video.pk), 255)
    video.project, video.deployment = home, deployment
    video.save(update_fields=["name", "project", "deployment"])
    move_back(moves)
    deletion.holder.delete()
    pending.marks_on(video).update(queued=False)
    _leave_or_join(home)
    if deletion.was_playable:
        Opening.objects.get_or_create(video=video)
    if video.crops.exists():
        _settle_crops(home, user)
    return video


def _deployment_for(stand_in: Deployment, home: Project, was_in: int) -> Deployment:
    """Where the deployment has been removed meanwhile, its copy takes its place."""
    found = home.deployments.filter(pk=was_in).first() or home.deployments.filter(name=stand_in.name).first()
    if found is None:
        stand_in.project = home
        stand_in.save()
    return found or stand_in


def _free_name(name: str, others: QuerySet[Project] | QuerySet[Video], longest: int) -> str:
    candidate, number = name, 1
    while others.filter(name=candidate).exists():
        suffix = " (restored)" if number == 1 else f" (restored {number})"
        candidate, number = name[: longest - len(suffix)] + suffix, number + 1
    return candidate
