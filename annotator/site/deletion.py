"""Deleting a video or a project, restoring it, and purging it for good with its files. Whoever may delete
something may restore it.
"""

import shutil
from collections.abc import Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator.behaviours.exporter import dataset_archive_name
from annotator.behaviours.models import Sample
from annotator.best import store
from annotator.best.models import BestGroundTruth, BestObject, BestTrack, PendingVideo, Release, ReleasedVideo
from annotator.clicks.services import queue_play_consolidation
from annotator.common import storage
from annotator.core.errors import InputError
from annotator.core.progress import Progress, sub_progress
from annotator.evaluation import services as evaluation
from annotator.evaluation.models import Drawing, Mistake
from annotator.exchange import services
from annotator.groundtruth.models import GroundTruth, Object, Track
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import wake_worker
from annotator.learning.training import TRAIN_JOB
from annotator.lengths.rigs import services as rigs
from annotator.projects.models import Project, Role, User
from annotator.projects.signals import context_changed
from annotator.site.models import KEPT_FOR, Deletion
from annotator.species import job_queue
from annotator.species.crops.clustering import refresh_clusters
from annotator.species.models import Crop, Vote
from annotator.videos import placement
from annotator.videos.files import stored_folder, work_folder
from annotator.videos.models import Deployment, Picture, Upload, Video
from annotator.videos.playback import discard_pieces
from annotator.videos.uploads import discard_upload
from games.flash.models import Click, Segment
from games.flash.services import end_levels_showing
from games.models import Session


def visible_deletions(user: User) -> QuerySet[Deletion]:
    """A video that was deleted before its project waits for the project to come back."""
    deletions = Deletion.objects.filter(Q(video=None) | Q(project__deleted=False))
    if not user.is_superuser:
        deletions = deletions.filter(project__in=user.memberships.filter(role=Role.ADMIN).values("project"))
    return deletions.select_related("project", "video")


def get_deletion(user: User, deletion_id: int) -> Deletion:
    return get_object_or_404(visible_deletions(user), pk=deletion_id)


# Deleting only sets a mark, and no row moves. The default managers leave out a marked video and all that is
# part of it (`videos.models.VideoPart`), and nobody has a role in a marked project.


PURGE_JOB = "site.purge"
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


def video_jobs(*videos: Video) -> QuerySet[Job]:
    """The jobs of some videos of one project."""
    ids = [video.pk for video in videos]
    return Job.with_deleted.filter(project=videos[0].project_id, input__video__in=ids)


def delete_video(video: Video, user: User) -> None:
    delete_videos(video.project, [video], user)


@transaction.atomic
def delete_videos(project: Project, videos: Sequence[Video], user: User) -> None:
    """Delete all of these videos or none, in a fixed number of queries."""
    listed = project.videos.filter(pk__in=[video.pk for video in videos])
    videos = list(listed.select_for_update().order_by("pk"))
    if not videos:
        return  # a double click, or another tab
    if released := listed.exclude(released=None).first():
        raise InputError(video_obstacle(released))
    listed.update(deleted=True)
    end_levels_showing(videos)
    video_jobs(*videos).update(deleted=True)
    _interrupt_jobs(video_jobs(*videos))
    # A job on the whole project may have listed a video, so it starts again. Training keeps what it read.
    running = project.jobs.filter(state=JobState.RUNNING).exclude(kind=TRAIN_JOB)
    _interrupt_jobs(running.filter(pk__in=[job.pk for job in running if job.input.get("video") is None]))
    _update_derived_data(project, videos, user)
    _schedule_purges([Deletion(project=project, video=video, deleted_by=user) for video in videos])


@transaction.atomic
def delete_project(project: Project, user: User) -> None:
    if obstacle := project_obstacle(project):
        raise InputError(obstacle)
    if Project.objects.filter(pk=project.pk).update(deleted=True):
        _interrupt_jobs(project.jobs.all())
        _schedule_purges([Deletion(project=project, deleted_by=user)])


def _interrupt_jobs(jobs: QuerySet[Job]) -> None:
    """A running job stops at its next report of progress, and goes back into the queue."""
    jobs.filter(state=JobState.RUNNING).update(state=JobState.QUEUED)


def _schedule_purges(deletions: list[Deletion]) -> None:
    """Store these with one time, by which they are known to belong together. A sweep finds their jobs."""
    now = timezone.now()
    for deletion in deletions:
        deletion.job = Job(
            kind=PURGE_JOB, title="Delete for good", priority=PURGE_PRIORITY, due_at=now + KEPT_FOR
        )
    Job.objects.bulk_create(deletion.job for deletion in deletions if deletion.job)
    Deletion.objects.bulk_create(deletions)
    Deletion.objects.filter(pk__in=[deletion.pk for deletion in deletions]).update(deleted_at=now)


def _update_derived_data(project: Project, videos: Sequence[Video], user: User) -> None:
    """A video is part of its people's records and its deployment's period, and its crops are in clusters."""
    context_changed.send(project.pk)
    if Crop.with_deleted.filter(video__in=videos).exists():
        refresh_clusters(project)
        job_queue.queue_aggregation(project)
        if project.crops.filter(video__isnull=False, cluster=None).exists():
            job_queue.queue_clustering(project, user)


@transaction.atomic
def purge_now(deletion: Deletion) -> None:
    """Also starts again a purge that has failed."""
    Deletion.objects.filter(pk=deletion.pk).update(purging=True)
    waiting = Job.objects.filter(pk=deletion.job_id or 0).exclude(state=JobState.RUNNING)
    waiting.update(state=JobState.QUEUED, due_at=None, error="", crashes=0, finished_at=None)
    wake_worker()


@transaction.atomic
def restore_deletion(deletion: Deletion, user: User) -> Project | Video:
    """If its name has been taken meanwhile, it comes back under another."""
    if not Deletion.objects.filter(pk=deletion.pk, purging=False).delete()[0]:
        raise InputError(f"{deletion.name} can no longer be restored.")
    Job.objects.filter(pk=deletion.job_id or 0).delete()
    wake_worker()
    if deletion.video_id:
        return _restore_videos(deletion.project, [deletion.video_id], user)[0]
    project = Project.with_deleted.get(pk=deletion.project_id)
    project.name, project.deleted = _unused_name(project.name, Project.objects.all(), 100), False
    project.save(update_fields=["name", "deleted"])
    return project


@transaction.atomic
def restore_together(deletion: Deletion, user: User) -> list[Video]:
    """Restore the videos that were deleted in one go with this one, itself included."""
    together = Deletion.objects.filter(project=deletion.project_id, deleted_at=deletion.deleted_at)
    restorable = together.filter(video__isnull=False, purging=False)
    rows = list(restorable.select_for_update().values_list("pk", "job", "video"))
    if not rows:
        raise InputError(f"{deletion.name} can no longer be restored.")
    Deletion.objects.filter(pk__in=[pk for pk, _, _ in rows]).delete()
    Job.objects.filter(pk__in=[job for _, job, _ in rows]).delete()
    wake_worker()
    return _restore_videos(deletion.project, [video for _, _, video in rows], user)


def _restore_videos(project: Project, ids: Sequence[int], user: User) -> list[Video]:
    videos = list(Video.with_deleted.filter(pk__in=ids).select_related("deployment", "recording__camera"))
    for video in videos:
        _unmark_video(video)
    video_jobs(*videos).update(deleted=False)
    # The job that had taken them on has passed them over.
    PendingVideo.objects.filter(video__in=ids).update(queued=False)
    # Such as the plays of the levels that deleting ended.
    for video in project.videos.filter(pk__in=GroundTruth.plays.filter(video__in=ids).values("video")):
        queue_play_consolidation(video)
    _update_derived_data(project, videos, user)
    return videos


def _unmark_video(video: Video) -> None:
    was_in = video.deployment
    home = _restore_deployment(was_in)
    namesakes = placement.camera_videos(video.camera) if home == was_in else home.videos.all()
    video.name, video.deleted = _unused_name(video.name, namesakes, 255), False
    video.save(update_fields=["name", "deleted"])
    if home != was_in:
        placement.move_videos([video], home)
        drop_unused_deployment(was_in)


def _restore_deployment(deployment: Deployment) -> Deployment:
    """One that was removed meanwhile comes back, unless a new one has its name."""
    if not deployment.deleted:
        return deployment
    if listed := deployment.project.deployments.filter(name=deployment.name).first():
        return listed
    deployment.deleted = False
    deployment.save(update_fields=["deleted"])
    return deployment


def drop_unused_deployment(deployment: Deployment) -> None:
    """A removed deployment is kept only for the sake of its deleted videos."""
    Deployment.with_deleted.filter(pk=deployment.pk, deleted=True, videos=None).delete()


def _unused_name(name: str, others: QuerySet[Project] | QuerySet[Video], longest: int) -> str:
    candidate, number = name, 1
    while others.filter(name=candidate).exists():
        suffix = " (restored)" if number == 1 else f" (restored {number})"
        candidate, number = name[: longest - len(suffix)] + suffix, number + 1
    return candidate


# The large tables are emptied in short batches, so that no autosave waits on SQLite, and the last delete
# takes the rest. Files go before their rows, which after a crash still say what is left to do.


PURGE_BATCH_SIZE = 900


def purge_deletion(deletion: Deletion, progress: Progress) -> None:
    if not Deletion.objects.filter(pk=deletion.pk).update(purging=True):
        return  # restored at the last moment
    if deletion.video:
        _purge_video(deletion.video, progress)
    else:
        _purge_project(deletion.project, progress)


def _purge_video(video: Video, progress: Progress) -> None:
    shutil.rmtree(work_folder(video), ignore_errors=True)
    discard_pieces(video)
    for file in (video.original, video.index, video.playback, video.thumbnail):
        file.delete(save=False)
    storage.delete_folder(stored_folder(video.pk))
    store.delete_memos(video.pk)
    for upload in Upload.with_deleted.filter(video=video):
        discard_upload(upload)
    _delete_crops(Crop.with_deleted.filter(video=video), sub_progress(progress, 0, 0.2))
    large_tables: list[QuerySet[Any]] = [
        Click.objects.filter(segment__clip__video=video),
        Segment.objects.filter(clip__video=video),
        Mistake.with_deleted.filter(scored__video=video),
        Drawing.objects.filter(scored__video=video),
        Sample.with_deleted.filter(video=video),
        BestObject.objects.filter(track__video=video),
        BestTrack.objects.filter(video=video),
        BestGroundTruth.with_deleted.filter(video=video),
        Object.objects.filter(ground_truth__video=video),
        Track.objects.filter(ground_truth__video=video),
        GroundTruth.with_deleted.filter(video=video),
        Picture.with_deleted.filter(video=video),
        video_jobs(video),
    ]
    _delete_in_batches(large_tables, sub_progress(progress, 0.2, 1))
    deployment = video.deployment
    video.delete()
    placement.drop_empty_recordings([deployment.pk])
    drop_unused_deployment(deployment)


def _purge_project(project: Project, progress: Progress) -> None:
    _delete_project_files(project)
    for released in ReleasedVideo.objects.filter(release__project=project).only("pk"):
        released.delete()  # it would hold on to its video
    videos = list(Video.with_deleted.filter(project=project))
    for done, video in enumerate(videos):
        _purge_video(video, sub_progress(progress, 0.8 * done / len(videos), 0.8 * (done + 1) / len(videos)))
    _delete_crops(project.crops.all(), sub_progress(progress, 0.8, 0.9))
    played = Session.objects.filter(arcade__project=project)
    _delete_in_batches([played, project.jobs.all()], sub_progress(progress, 0.9, 1))
    project.delete()


def _delete_crops(crops: QuerySet[Crop], progress: Progress) -> None:
    total, done = crops.count(), 0
    while images := dict(crops.values_list("pk", "image")[:PURGE_BATCH_SIZE]):
        progress(done / max(total, 1))
        for name in filter(None, images.values()):
            default_storage.delete(name)
        Vote.with_deleted.filter(crop__in=images).delete()
        Crop.with_deleted.filter(pk__in=images).delete()
        done += len(images)


def _delete_in_batches(tables: list[QuerySet[Any]], progress: Progress) -> None:
    for done, rows in enumerate(tables):
        while ids := list(rows.order_by().values_list("pk", flat=True)[:PURGE_BATCH_SIZE]):
            progress(done / len(tables))
            rows.filter(pk__in=ids).delete()


def _delete_project_files(project: Project) -> None:
    for upload in project.uploads.all():
        discard_upload(upload)
    for dataset in project.behaviour_datasets.all():
        default_storage.delete(dataset_archive_name(dataset))
    for model in project.trained_models.all():
        default_storage.delete(str(model.file.name))
    for job in project.jobs.filter(kind=evaluation.EVALUATION_JOB):
        for _, name in job.input["files"]:
            default_storage.delete(name)
    exchanges = project.jobs.filter(kind__startswith="exchange.", input__has_key="folder")
    folders = [
        *(f"{services.STORAGE_ROOT}/{job.input['folder']}" for job in exchanges),
        f"crops/{project.pk}",
        rigs.uploads_folder(project.pk),
        *(f"crop-uploads/{batch.pk}" for batch in project.crop_batches.all()),
        *(f"challenges/{challenge.pk}" for challenge in project.challenges.all()),
    ]
    for folder in folders:
        storage.delete_folder(folder)
