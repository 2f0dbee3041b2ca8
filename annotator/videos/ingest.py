"""Adds videos to a project. A file first gets its Video row, and is then transcoded so that it can be played
and read.

Videos that are added from a folder on the server stay where they are.
"""

import os
import shutil
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from annotator.common.locks import exclusive_lock
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.core.video import VIDEO_SUFFIXES, TranscodeResult, probe_video, transcode_video
from annotator.core.video.identity import file_fingerprint, time_in_name
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.projects.signals import context_changed
from annotator.videos import files
from annotator.videos.metadata import get_or_create_deployment
from annotator.videos.models import UNSORTED, Deployment, Video, VideoState
from annotator.videos.selectors import INGEST_JOB, analysed_period, ingest_job_key, ingest_jobs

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
            video.save()
    except IntegrityError as error:
        raise InputError(f'someone else is adding a video called "{name}" at this moment') from error
    return video


# An ingest saves only these fields, because people may edit the others while it runs.
_RESULT_FIELDS = [
    *("state", "error", "warnings", "size", "fingerprint", "codec", "index", "playback", "thumbnail"),
    *("width", "height", "pixel_aspect", "frame_count", "playback_rate", "file_rate", "frame_rate", "timing"),
]


def ingest_video(video: Video, progress: Progress) -> None:
    """Transcode the video in this process, carrying on from any earlier attempt. A ready one is skipped."""
    folder = files.work_folder(video)

    def report(done: int, expected: int | None) -> None:
        progress(min(done / expected, 0.99) if expected else 0, f"{done:,} frames")

    # A command and a worker may both try to ingest the same video.
    with exclusive_lock(f"ingest-{video.pk}"):
        video.refresh_from_db()
        if video.state == VideoState.READY:
            return
        try:
            path = files.original_path(video)
            with prefix_errors(video.file_name):
                result = transcode_video(path, folder, report)
        except InputError as error:
            if video.has_original:
                video.state, video.error = VideoState.FAILED, str(error)
                video.save(update_fields=["state", "error"])
            raise
        video.refresh_from_db()
        # The file may have been still arriving in its folder when it was registered.
        video.size, video.fingerprint = path.stat().st_size, file_fingerprint(path)
        _save_transcoded(video, result)
        shutil.rmtree(folder)


def _save_transcoded(video: Video, result: TranscodeResult) -> None:
    index = result.playback.with_name("index.bin")
    index.write_bytes(result.index.pack())
    files.store_video_file(video.index, index, index.name, move=True)
    files.store_video_file(video.playback, result.playback, result.playback.name, move=True)
    files.store_video_file(video.thumbnail, result.thumbnail, result.thumbnail.name, move=True)
    picture = result.picture
    warnings = [
        *video.warnings,
        *_mismatch_warnings(video, result),
        *result.warnings,
        *result.index.clock_warnings(),
    ]
    video.width, video.height, video.pixel_aspect = picture.width, picture.height, picture.pixel_aspect
    video.codec = result.codec
    video.playback_rate = float(result.playback_rate)
    video.take_clock(result.index)
    video.state, video.error, video.warnings = VideoState.READY, "", warnings
    video.save(update_fields=_RESULT_FIELDS)
    if analysed_period(video.deployment) not in (
        None,
        AnalysedPeriod(),
    ):  # its length moves the files that follow it
        context_changed.send(video.project_id)


def _mismatch_warnings(video: Video, result: TranscodeResult) -> Iterator[str]:
    """Warn if annotations that were imported before the footage came seem to be for another cut of it."""
    width, height = result.picture.width, result.picture.height
    if video.width and (video.width, video.height) != (width, height):
        yield (
            f"The annotations were imported for {video.width}x{video.height} frames, "
            f"and the file is {width}x{height}. Nothing was rescaled."
        )
    if video.frame_count > len(result.index):
        yield (
            f"The annotations were imported for {video.frame_count:,} frames, "
            f"and the file has only {len(result.index):,}."
        )


def queue_ingest(video: Video, user: User | None) -> Job:
    """Return the video's unfinished ingest job if it has one, or else queue a new one."""
    return ingest_jobs([video]).filter(state__in=UNFINISHED).first() or enqueue_job(
        INGEST_JOB,
        video.project,
        title=f"Prepare {video.name}",
        input={"video": video.pk},
        user=user,
        key=ingest_job_key(video),
    )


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
