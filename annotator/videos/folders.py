"""Adding the videos in a folder on the server, where they stay."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from annotator.core.errors import InputError
from annotator.core.video import VIDEO_SUFFIXES
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User
from annotator.videos.metadata import deployment_named
from annotator.videos.models import Deployment

ADD_FOLDER = "videos.add_folder"
_REFUSALS_SHOWN = 10


def videos_under(folder: Path) -> Iterator[Path]:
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
    return deployment_named(project, parts[0] if len(parts) > 1 else folder.resolve().name)


def is_allowed(path: Path) -> bool:
    """Whether the path lies under one of the configured video roots, once links and `..` are followed."""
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


def list_refusals(refusals: list[str]) -> str:
    more = f"; and {len(refusals) - _REFUSALS_SHOWN:,} more" if len(refusals) > _REFUSALS_SHOWN else ""
    return f"{len(refusals):,} refused. {'; '.join(refusals[:_REFUSALS_SHOWN])}{more}"
