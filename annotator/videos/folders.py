"""Adds the videos in a folder on the server."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import reverse

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.core.video import VIDEO_SUFFIXES
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.videos.adding import add_video_file
from annotator.videos.ingest import queue_ingest
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import Deployment, VideoState

ADD_FOLDER_JOB = "videos.add_folder"
_REFUSALS_SHOWN = 10


def find_video_files(folder: Path) -> Iterator[Path]:
    """The video files in a folder and its subfolders, in order of name.

    Hidden files and links to folders are skipped.
    """
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in VIDEO_SUFFIXES:
                yield Path(parent, name)


def subfolder_deployment(project: Project, folder: Path, path: Path) -> Deployment:
    """The deployment named after the top subfolder of `folder` that holds the file.

    A file that lies directly in `folder` gets the deployment named after `folder` itself.
    """
    parts = path.relative_to(folder).parts
    return get_or_create_deployment(project, parts[0] if len(parts) > 1 else folder.resolve().name)


def is_in_video_roots(path: Path) -> bool:
    """Whether the path lies under one of the configured video roots, once links and `..` are followed."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in settings.VIDEO_ROOTS)


def resolve_video_folder(text: str) -> Path:
    # One message for every cause, so that it tells nothing of what lies outside the roots.
    if "\0" in text or not is_in_video_roots(Path(text)) or not os.path.isdir(text):  # noqa: PTH112 (never raises)
        raise InputError("That is not one of the server's video folders.")
    return Path(text).resolve()


def allowed_subfolders(folder: Path) -> list[Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    visible = (child for child in children if not child.name.startswith(".") and child.name.isprintable())
    return [child for child in visible if child.is_dir() and is_in_video_roots(child)]


def allowed_video_files(folder: Path) -> list[Path]:
    return [path for path in find_video_files(folder) if is_in_video_roots(path) and path.is_file()]


def queue_add_folder(
    project: Project, folder: Path, user: User, *, deployment: Deployment | None, by_subfolder: bool
) -> Job:
    return enqueue_job(
        ADD_FOLDER_JOB,
        project,
        title=f"Add the folder {folder.name}",
        input={
            "folder": str(folder),
            "deployment": deployment and deployment.pk,
            "by_subfolder": by_subfolder,
        },
        user=user,
        key=f"folders:{project.pk}",
    )


def summarize_refusals(refusals: list[str]) -> str:
    more = f"; and {len(refusals) - _REFUSALS_SHOWN:,} more" if len(refusals) > _REFUSALS_SHOWN else ""
    return f"{len(refusals):,} refused. {'; '.join(refusals[:_REFUSALS_SHOWN])}{more}"


def add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    project, folder = job.project, resolve_video_folder(job.input["folder"])
    deployment = project.deployments.filter(pk=job.input["deployment"]).first()
    paths, queued, refusals = allowed_video_files(folder), 0, []
    for done, path in enumerate(paths):
        progress(done / len(paths), f"{done:,} of {len(paths):,} files")
        try:
            home = subfolder_deployment(project, folder, path) if job.input["by_subfolder"] else deployment
            video = add_video_file(project, path, user=job.created_by, deployment=home)
        except InputError as error:
            refusals.append(str(error))
            continue
        if video.state != VideoState.READY:
            queue_ingest(video, job.created_by)
            queued += 1
    summary = f"{queued:,} added, {len(paths) - queued - len(refusals):,} already here"
    if refusals:
        raise InputError(f"{summary}, {summarize_refusals(refusals)}")
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[project.pk])}
