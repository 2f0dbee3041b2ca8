"""Removing a deleted video or project for good, with its files.

The large tables are emptied in short batches, so that no autosave waits on SQLite, and the last delete takes
the rest. Files go before their rows, which after a crash still say what is left to do.
"""

import shutil
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotator.behaviours.exporting import archive_name
from annotator.behaviours.models import Sample
from annotator.best import memos
from annotator.best.models import BestGroundTruth, BestObject, BestTrack
from annotator.best.releases.models import ReleasedVideo
from annotator.core.progress import Progress, share
from annotator.evaluation import services as evaluation
from annotator.evaluation.models import Drawing, Mistake
from annotator.exchange import keeping
from annotator.groundtruth.models import GroundTruth, Object, Track
from annotator.projects import storage
from annotator.projects.models import Project
from annotator.site.deletion.services import drop_if_unused, jobs_on
from annotator.site.models import Deletion
from annotator.species.models import Crop, Vote
from annotator.videos.files import work_folder
from annotator.videos.models import Upload, Video
from annotator.videos.uploads import discard
from games.flash.models import Click, Segment
from games.models import Session

BATCH = 900


def purge(deletion: Deletion, progress: Progress) -> None:
    if not Deletion.objects.filter(pk=deletion.pk).update(purging=True):
        return  # restored at the last moment
    if deletion.video:
        _purge_video(deletion.video, progress)
    else:
        _purge_project(deletion.project, progress)


def _purge_video(video: Video, progress: Progress) -> None:
    shutil.rmtree(work_folder(video), ignore_errors=True)
    for file in (video.original, video.index, video.playback, video.thumbnail):
        file.delete(save=False)
    storage.delete_folder(f"videos/{video.pk}")
    memos.forget(video.pk)
    for upload in Upload.with_deleted.filter(video=video):
        discard(upload)
    _delete_crops(Crop.with_deleted.filter(video=video), share(progress, 0, 0.2))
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
        jobs_on(video),
    ]
    _delete_in_batches(large_tables, share(progress, 0.2, 1))
    deployment = video.deployment
    video.delete()
    drop_if_unused(deployment)


def _purge_project(project: Project, progress: Progress) -> None:
    _delete_project_files(project)
    for released in ReleasedVideo.objects.filter(release__project=project).only("pk"):
        released.delete()  # it would hold on to its video
    videos = list(Video.with_deleted.filter(project=project))
    for done, video in enumerate(videos):
        _purge_video(video, share(progress, 0.8 * done / len(videos), 0.8 * (done + 1) / len(videos)))
    _delete_crops(project.crops.all(), share(progress, 0.8, 0.9))
    played = Session.objects.filter(arcade__project=project)
    _delete_in_batches([played, project.jobs.all()], share(progress, 0.9, 1))
    project.delete()


def _delete_crops(crops: QuerySet[Crop], progress: Progress) -> None:
    total, done = crops.count(), 0
    while images := dict(crops.values_list("pk", "image")[:BATCH]):
        progress(done / max(total, 1))
        for name in filter(None, images.values()):
            default_storage.delete(name)
        Vote.with_deleted.filter(crop__in=images).delete()
        Crop.with_deleted.filter(pk__in=images).delete()
        done += len(images)


def _delete_in_batches(tables: list[QuerySet[Any]], progress: Progress) -> None:
    for done, rows in enumerate(tables):
        while ids := list(rows.order_by().values_list("pk", flat=True)[:BATCH]):
            progress(done / len(tables))
            rows.filter(pk__in=ids).delete()


def _delete_project_files(project: Project) -> None:
    for upload in project.uploads.all():
        discard(upload)
    for dataset in project.behaviour_datasets.all():
        default_storage.delete(archive_name(dataset))
    for model in project.trained_models.all():
        default_storage.delete(str(model.file.name))
    for job in project.jobs.filter(kind=evaluation.JOB_KIND):
        for _, name in job.input["files"]:
            default_storage.delete(name)
    exchanges = project.jobs.filter(kind__startswith="exchange.", input__has_key="folder")
    folders = [
        *(f"{keeping.ROOT}/{job.input['folder']}" for job in exchanges),
        f"crops/{project.pk}",
        *(f"crop-uploads/{batch.pk}" for batch in project.crop_batches.all()),
        *(f"challenges/{challenge.pk}" for challenge in project.challenges.all()),
    ]
    for folder in folders:
        storage.delete_folder(folder)
