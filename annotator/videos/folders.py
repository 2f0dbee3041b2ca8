"""Adding the videos in a folder on the server, where they stay."""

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
from annotator.jobs.registry import job_kind
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User
from annotator.videos.ingesting import queue_ingest
from annotator.videos.metadata import deployment_named
from annotator.videos.models import Deployment, VideoState
from annotator.videos.registering import add_file

ADD_FOLDER = "videos.add_folder"
_REFUSALS_SHOWN = 10


def videos_under(folder: Path) -> Iterator[Path]:
    """In name order, through subfolders but not through links to folders. Hidden files are passed over."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in VIDEO_SUFFIXES:
                yield Path(parent, name)


def subfolder_deployment(project: Project, folder: Path, path: Path) -> Deployment:
    """Named after the subfolder of `folder` that holds the file, however deep, or after `folder` itself."""
    parts = path.relative_to(folder).parts
    return deployment_named(project, parts[0] if len(parts) > 1 else folder.resolve().name)


def is_allowed(path: Path) -> bool:
    """Whether it really lies under a configured root, once links and `..` are followed."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in settings.VIDEO_ROOTS)


def allowed_folder(text: str) -> Path:
    # One message for every cause, so that it tells nothing of what lies outside the roots.
    if "\0" in text or not is_allowed(Path(text)) or not os.path.isdir(text):  # noqa: PTH112 (never raises)
        raise InputError("That is not one of the server's video folders.")
    return Path(text).resolve()


def subfolders(folder: Path) -> list[Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    visible = (child for child in children if not child.name.startswith(".") and child.name.isprintable())
    return [child for child in visible if child.is_dir() and is_allowed(child)]


def allowed_videos(folder: Path) -> list[Path]:
    return [path for path in videos_under(folder) if is_allowed(path) and path.is_file()]


def queue_folder(
    project: Project, folder: Path, user: User, *, deployment: Deployment | None, by_subfolder: bool
) -> Job:
    return enqueue(
        ADD_FOLDER,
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


@job_kind(ADD_FOLDER)
def _add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    project, folder = job.project, allowed_folder(job.input["folder"])
    deployment = project.deployments.filter(pk=job.input["deployment"]).first()
    paths, queued, refusals = allowed_videos(folder), 0, []
    for done, path in enumerate(paths):
        progress(done / len(paths), f"{done:,} of {len(paths):,} files")
        try:
            home = subfolder_deployment(project, folder, path) if job.input["by_subfolder"] else deployment
            video = add_file(project, path, user=job.created_by, deployment=home)
        except InputError as error:
            refusals.append(str(error))
            continue
        if video.state != VideoState.READY:
            queue_ingest(video, job.created_by)
            queued += 1
    summary = f"{queued:,} added, {len(paths) - queued - len(refusals):,} already here"
    if refusals:
        raise InputError(f"{summary}, {list_refusals(refusals)}")
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[project.pk])}


def list_refusals(refusals: list[str]) -> str:
    more = f"; and {len(refusals) - _REFUSALS_SHOWN:,} more" if len(refusals) > _REFUSALS_SHOWN else ""
    return f"{len(refusals):,} refused. {'; '.join(refusals[:_REFUSALS_SHOWN])}{more}"
