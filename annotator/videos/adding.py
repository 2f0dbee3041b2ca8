"""Gives a file its Video row. Files that are added from a folder on the server stay where they are."""

from datetime import UTC
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from annotator.core.camera_files import time_in_name
from annotator.core.errors import InputError, prefix_errors
from annotator.core.video import probe_video
from annotator.core.video.identity import file_fingerprint
from annotator.projects.models import Project, User
from annotator.videos import files
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, Deployment, Video, VideoState
from annotator.videos.placement import add_video

# A video in one of these states takes the next file of its name.
_AWAITING_A_FILE = (VideoState.NO_FILE, VideoState.FAILED)


def add_video_file(
    project: Project,
    path: Path,
    *,
    user: User | None = None,
    deployment: Deployment | None = None,
    name: str | None = None,
    copy: bool = False,
    uploaded_as: str = "",
) -> Video:
    """Give a file its Video row, without ingesting it.

    If the project already has this file under this name, that video is returned. The file stays where it is,
    unless `copy` copies it into storage. An upload is moved into storage, and `uploaded_as` is the name that
    its sender gave it.
    """
    file_name = uploaded_as or path.name
    # Someone may have renamed the video since its file was first added.
    same_name = Q(name=name) if name else Q(name=Path(file_name).stem) | Q(file_name=file_name)
    name = name or Path(file_name).stem
    with prefix_errors(uploaded_as or str(path).encode(errors="replace").decode()):
        _check_name_and_path(name, path.resolve())
        probe_video(path)
        mark = file_fingerprint(path)
        # Until a video is ready, its file may grow: it may have been still arriving in its folder.
        growing = Q(source_path=str(path.resolve()), state=VideoState.PENDING)
        video = project.videos.filter(same_name, Q(fingerprint=mark) | growing).first()
        if video and files.original_is_intact(video):
            return video
        video = video or _claim_video_row(project, deployment, name, mark, user)
    video.file_name, video.size, video.source_path = file_name[-255:], path.stat().st_size, ""
    if copy or uploaded_as:
        files.store_video_file(video.original, path, "original", move=bool(uploaded_as))
    else:
        video.source_path = str(path.resolve())
    if video.state != VideoState.READY:
        video.state, video.error = VideoState.PENDING, ""
    video.save(update_fields=["file_name", "size", "source_path", "original", "state", "error"])
    return video


def check_name_is_free(project: Project, deployment: Deployment | None, name: str, size: int) -> None:
    """Refuse an upload before it is sent, if a video of another size already has its name."""
    _refuse_name_clash(_videos_named(project, deployment, name).exclude(size=size))


def _check_name_and_path(name: str, path: Path) -> None:
    if len(name) > 255:
        raise InputError("the name is longer than 255 characters")
    try:
        f"{name}{path}".encode()
    except UnicodeEncodeError as error:
        raise InputError("the name is not UTF-8 text. Rename the file or its folder") from error


def _videos_named(project: Project, deployment: Deployment | None, name: str) -> QuerySet[Video]:
    """The videos with this name in the deployment.

    With no deployment given, the file could belong to any, so the whole project is searched.
    """
    return (deployment or project).videos.filter(name=name)


def _refuse_name_clash(namesakes: QuerySet[Video]) -> None:
    if other := namesakes.exclude(state__in=_AWAITING_A_FILE).first():
        raise InputError(
            f'a different video in the deployment "{other.deployment.name}" is called "{other.name}". '
            "Rename the file, or add it to another deployment."
        )


def _claim_video_row(
    project: Project, deployment: Deployment | None, name: str, mark: str, user: User | None
) -> Video:
    namesakes = _videos_named(project, deployment, name)
    _refuse_name_clash(namesakes)
    video = namesakes.first() or Video(
        project=project,
        deployment=deployment or get_or_create_deployment(project, UNSORTED),
        deployment_chosen=deployment is not None,
        name=name,
        added_by=user,
        state=VideoState.NO_FILE,  # until its file is safely stored
    )
    if not video.recorded_at and (clock := time_in_name(name)):
        video.recorded_at = clock.replace(tzinfo=UTC)
    others = project.videos.exclude(pk=video.pk)
    video.fingerprint, video.warnings = mark, []
    if twin := others.filter(fingerprint=mark).first():
        video.warnings.append(f'This is a copy of "{twin.name}": the same file under another name.')
    if other := others.filter(name=name).first():
        video.warnings.append(
            f'A different video in the deployment "{other.deployment.name}" has this name too.'
        )
    try:
        with transaction.atomic():
            video.save() if video.pk else add_video(video)
    except IntegrityError as error:
        raise InputError(f'someone else is adding a video called "{name}" at this moment') from error
    return video
