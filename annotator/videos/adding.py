"""Gives a file its Video row. Files that are added from a folder on the server stay where they are."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from annotator.core.camera_files import (
    CameraFile,
    FileStart,
    file_start,
    is_named_by_camera,
    is_next_chapter,
    is_numbered_file,
)
from annotator.core.campaign import FilePlace, are_different_views
from annotator.core.errors import InputError, prefix_errors
from annotator.core.survey.dates import parse_time_zone, zone_info
from annotator.core.video import probe_video
from annotator.core.video.identity import file_fingerprint, read_stated_times
from annotator.projects.models import Project, User
from annotator.videos import files, placement
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, Camera, Deployment, Video, VideoState

# A video in one of these states takes the next file of its name.
AWAITING_A_FILE = (VideoState.NO_FILE, VideoState.FAILED)
ANYWHERE = FilePlace()


@dataclass(frozen=True)
class _NewFile:
    file_name: str
    fingerprint: str
    seconds: float
    start: FileStart


def add_video_file(
    project: Project,
    path: Path,
    *,
    user: User | None = None,
    deployment: Deployment | None = None,
    place: FilePlace = ANYWHERE,
    name: str | None = None,
    copy: bool = False,
    uploaded_as: str = "",
    batch: Collection[int] | None = None,
) -> Video:
    """Give a file its Video row, without ingesting it. `deployment` and `name` overrule those of `place`.

    If the project already has this file under this name, that video is returned. The file stays where it is,
    unless `copy` copies it into storage. An upload is moved into storage, and `uploaded_as` is the name that
    its sender gave it.

    Someone who adds many files gives `batch`, the ids of the other files' videos, and afterwards calls
    `placement.place_files` once for each camera.
    """
    file_name = uploaded_as or path.name
    # Someone may have renamed the video since its file was first added.
    same_name = Q(name=name) if name else Q(name=Path(file_name).stem) | Q(file_name=file_name)
    place = _complete_place(place, deployment, name or place.name or Path(file_name).stem)
    with prefix_errors(uploaded_as or str(path).encode(errors="replace").decode()):
        _check_name_and_path(place.name, path.resolve())
        probe, fingerprint = probe_video(path), file_fingerprint(path)
        video = _find_same_file(project.videos.filter(same_name), path, fingerprint, place, batch or ())
        if video and files.original_is_intact(video):
            return video
        if video is None:
            start = file_start(file_name, read_stated_times(path))
            file = _NewFile(file_name[-255:], fingerprint, probe.seconds or 0, start)
            video = _claim_video_row(project, file, place, user, on_clock=batch is None)
    video.file_name, video.size, video.source_path = file_name[-255:], path.stat().st_size, ""
    if copy or uploaded_as:
        files.store_video_file(video.original, path, "original", move=bool(uploaded_as))
    else:
        video.source_path = str(path.resolve())
    if video.state != VideoState.READY:
        video.state, video.error = VideoState.PENDING, ""
    video.save(update_fields=["file_name", "size", "source_path", "original", "state", "error"])
    return video


def check_name_is_free(
    project: Project, deployment: Deployment | None, place: FilePlace, file_name: str, size: int
) -> None:
    """Refuse an upload before it is sent, if a video of another size already has its name."""
    place = _complete_place(place, deployment, place.name or Path(file_name).stem)
    _refuse_name_clash(_namesakes(project, place).exclude(size=size))


def _complete_place(place: FilePlace, deployment: Deployment | None, name: str) -> FilePlace:
    return replace(place, deployment=deployment.name if deployment else place.deployment.strip(), name=name)


def _check_name_and_path(name: str, path: Path) -> None:
    if len(name) > 255:
        raise InputError("the name is longer than 255 characters")
    try:
        f"{name}{path}".encode()
    except UnicodeEncodeError as error:
        raise InputError("the name is not UTF-8 text. Rename the file or its folder") from error


def _find_same_file(
    videos: QuerySet[Video], path: Path, fingerprint: str, place: FilePlace, batch: Collection[int]
) -> Video | None:
    """The video that this file already is, wherever someone has moved it since.

    A copy in another camera, or elsewhere in one folder, is a video of its own.
    """
    source = str(path.resolve())
    # Until a video is ready, its file may grow: it may have been still arriving in its folder.
    growing = Q(source_path=source, state=VideoState.PENDING)
    alike = list(videos.filter(Q(fingerprint=fingerprint) | growing).order_by("pk"))
    own = (video for video in alike if video.source_path == source)
    free = (
        video
        for video in alike
        if video.pk not in batch and not are_different_views(video.camera.name, place.camera)
    )
    return next(own, None) or next(free, None)


def _camera_for(deployment: Deployment, place: FilePlace) -> Camera | None:
    """The camera that a file joins, if it exists.

    That may be one that an imported annotation file named otherwise, and that still waits for its footage.
    """
    if camera := placement.find_camera(deployment, place.camera):
        return camera
    for camera in deployment.cameras.filter(counted=place.counted):
        videos = placement.camera_videos(camera)
        if (
            not are_different_views(camera.name, place.camera)
            and not videos.exclude(state=VideoState.NO_FILE).exists()
            and (camera.counted or videos.filter(name=place.name).exists())
        ):
            return camera
    return None


def _namesakes(project: Project, place: FilePlace) -> QuerySet[Video]:
    """The videos that have the file's name in its camera.

    With no deployment given, the file could belong to any, so the whole project is searched. With no camera,
    a video that waits for this file in any of the deployment's will do.
    """
    videos = project.videos.filter(name=place.name).order_by("-recording__camera__counted", "pk")
    if not place.deployment:
        return videos
    deployment = project.deployments.filter(name=place.deployment).first()
    camera = deployment and _camera_for(deployment, place)
    if not deployment or not camera:
        return videos.none()
    own = videos.filter(recording__camera=camera)
    if place.camera or own.exists():
        return own
    return videos.filter(deployment=deployment, state=VideoState.NO_FILE)


def _refuse_name_clash(namesakes: QuerySet[Video]) -> None:
    if other := namesakes.exclude(state__in=AWAITING_A_FILE).first():
        raise InputError(
            f'a different video in the deployment "{other.deployment.name}" is called "{other.name}". '
            "Rename the file, or add it to another deployment or camera."
        )


def _claim_video_row(
    project: Project, file: _NewFile, place: FilePlace, user: User | None, *, on_clock: bool
) -> Video:
    try:
        with transaction.atomic():
            if place.deployment:
                placement.lock_deployment(get_or_create_deployment(project, place.deployment))
            namesakes = _namesakes(project, place)
            _refuse_name_clash(namesakes)
            video = namesakes.first() or Video(
                project=project,
                deployment=get_or_create_deployment(project, place.deployment or UNSORTED),
                deployment_chosen=bool(place.deployment),
                name=place.name,
                added_by=user,
                state=VideoState.NO_FILE,  # until its file is safely stored
            )
            camera = _prepare_camera(video.deployment, place)
            video.file_name, video.fingerprint = file.file_name, file.fingerprint
            video.warnings, video.timecode = _copy_warnings(video), file.start.timecode
            is_newly_dated = video.recorded_at is None and file.start.time is not None
            if is_newly_dated and file.start.time:
                video.recorded_at = _wall_clock(file.start.time, video.deployment)
            if video.pk:
                video.save()
                if is_newly_dated:
                    placement.dates_changed([video])
                return video
            recording = place.recording or _recording_continued(camera, video, file.seconds)
            return placement.add_video(
                video, camera=camera.name, recording=recording, seconds=file.seconds, place=on_clock
            )
    except IntegrityError as error:
        raise InputError(f'someone else is adding a video called "{place.name}" at this moment') from error


def _prepare_camera(deployment: Deployment, place: FilePlace) -> Camera:
    """The file's camera, with its name. A new one is counted if it is meant to be, whichever came first."""
    if not place.camera or deployment.is_unsorted:
        return placement.get_or_create_camera(deployment)
    camera = _camera_for(deployment, place)
    if camera is None:
        camera = placement.get_or_create_camera(deployment, place.camera)
        if place.counted:
            placement.set_counted_camera(camera)
    elif camera.name.casefold() != place.camera.strip().casefold():
        placement.rename_camera(camera, place.camera)
    return camera


def _copy_warnings(video: Video) -> list[str]:
    others, warnings = video.project.videos.exclude(pk=video.pk), []
    if twin := others.filter(fingerprint=video.fingerprint).first():
        if twin.name == video.name:
            warnings.append(f'This is a copy of a file in "{twin.deployment.name}", {twin.camera.name}.')
        else:
            warnings.append(f'This is a copy of "{twin.name}": the same file under another name.')
    # Cameras number their files alike, so a campaign would be full of this warning.
    if not is_named_by_camera(video.file_name):
        elsewhere = others.exclude(deployment=video.deployment)
        if other := elsewhere.filter(name=video.name).first():
            warnings.append(
                f'A different video in the deployment "{other.deployment.name}" has this name too.'
            )
    return warnings


def _wall_clock(time: datetime, deployment: Deployment) -> datetime:
    """A file's time as it is stored. The first file to state a zone gives it to an undated deployment."""
    if time.tzinfo and deployment.time_zone:
        time = time.astimezone(zone_info(deployment.time_zone))
    elif time.tzinfo and not (
        deployment.is_unsorted
        or deployment.started_at
        or deployment.videos.exclude(recorded_at=None).exists()
    ):
        with suppress(InputError):
            deployment.time_zone = parse_time_zone(f"{time:%z}") if time.utcoffset() else "UTC"
            deployment.save(update_fields=["time_zone"])
    return time.replace(tzinfo=UTC)


def _recording_continued(camera: Camera, video: Video, seconds: float) -> str:
    """The recording of the file just before or after, for a camera that numbers chapters like recordings."""
    if not is_numbered_file(video.file_name):
        return ""
    new = CameraFile(video.file_name, video.recorded_at, video.timecode, seconds)
    columns = ("file_name", "recorded_at", "timecode", "span", "recording__name")
    for values in placement.camera_videos(camera).values_list(*columns):
        other = CameraFile(*values)
        if is_next_chapter(other, new) or is_next_chapter(new, other):
            return other.recording
    return ""
