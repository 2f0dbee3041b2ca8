"""Prepares a video that has been added, in two steps.

The ingest makes it ready to annotate as soon as it can, from the container's tables if those can be trusted.
The scan comes later: one decode that checks the tables, and feeds everything that needs every frame.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from django.db import transaction

from annotator.common.locks import exclusive_lock
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, sub_progress
from annotator.core.reframing import Reframing, fits_frame, format_size
from annotator.core.video import FrameIndex, VideoFootage, VideoProbe, probe_video
from annotator.core.video.identity import file_fingerprint
from annotator.core.video.index import FrameFlag
from annotator.core.video.playback import playback_rate
from annotator.core.video.scan import OnProgress, ScanResult, check_video, feed_consumers
from annotator.core.video.tables import index_from_tables
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import User
from annotator.videos import files, playback
from annotator.videos.models import CLOCK_FIELDS, Video, VideoState
from annotator.videos.placement import length_changed
from annotator.videos.selectors import INGEST_JOB, ingest_job_key, ingest_jobs
from annotator.videos.signals import (
    footage_arrived,
    frames_renumbered,
    frames_resized,
    frames_wanted,
    stills_proposals_wanted,
)

SCAN_JOB = "videos.scan"
# Somebody is waiting for an ingest, and nobody for a scan. One that turns out long must not hold up the rest.
INGEST_PRIORITY, LONG_INGEST_PRIORITY, SCAN_PRIORITY = 1, 0, -2
# A video with no more pixels than this in all its frames decodes in about a second, so it is decoded first.
SMALL_VIDEO_PIXELS = 200_000_000

# Only these fields are saved, because people may edit the others meanwhile.
_INDEX_FIELDS = ["index", "warnings", "playback_rate", *CLOCK_FIELDS]
_READY_FIELDS = [
    "state",
    "error",
    "size",
    "fingerprint",
    "codec",
    "thumbnail",
    "width",
    "height",
    "pixel_aspect",
]


def ingest_video(video: Video, progress: Progress) -> None:
    """Make the video ready in this process, carrying on from any earlier attempt. A ready one is skipped."""
    # A command and a worker may both try to ingest the same video.
    with exclusive_lock(f"ingest-{video.pk}"):
        video.refresh_from_db()
        if video.state == VideoState.READY:
            return
        try:
            path = files.original_path(video)
            with prefix_errors(video.file_name):
                probe = probe_video(path)
                _check_fits_annotations(video, probe)
                index, warnings = _first_index(video, path, probe, progress)
                thumbnail = VideoFootage(path, index, probe.picture.size).thumbnail(
                    probe.picture.pixel_aspect
                )
        except InputError as error:
            if video.has_original:
                video.state, video.error = VideoState.FAILED, str(error)
                video.save(update_fields=["state", "error"])
            raise
        video.refresh_from_db()
        # The file may have been still arriving in its folder when it was registered.
        video.size, video.fingerprint = path.stat().st_size, file_fingerprint(path)
        video.warnings += [*_scaling_warnings(video, probe), *warnings]
        imported_length = video.frame_count
        marked = (video.width, video.height) if video.width else probe.picture.size
        video.width, video.height = probe.picture.size
        video.pixel_aspect, video.codec = probe.picture.pixel_aspect, probe.codec
        video.state, video.error = VideoState.READY, ""
        video.thumbnail.name = files.store_thumbnail(video, thumbnail)
        _take_index(video, index, files.store_frame_index(video, index))
        with transaction.atomic():
            video.save(update_fields=_READY_FIELDS + _INDEX_FIELDS)
            if marked != probe.picture.size:
                frames_resized.send(video, Reframing.between(marked, probe.picture.size))
            if imported_length and not any(footage_arrived.send(video)) and imported_length > len(index):
                video.warnings.append(
                    f"The annotations were imported for {imported_length:,} frames, "
                    f"and the file has only {len(index):,}."
                )
                video.save(update_fields=["warnings"])
        length_changed(video)
        shutil.rmtree(_journal_folder(video), ignore_errors=True)


def _first_index(
    video: Video, path: Path, probe: VideoProbe, progress: Progress
) -> tuple[FrameIndex, list[str]]:
    """An index by the quickest way that is safe, and warnings about the file."""
    # Annotations that were imported before the footage came already count the frames of a full decode.
    annotated = bool(video.frame_count)
    pixels = (probe.expected_frames or 0) * probe.picture.width * probe.picture.height
    if not annotated and pixels > SMALL_VIDEO_PIXELS and (index := index_from_tables(path, probe)):
        return index, []
    result = check_video(path, _journal_folder(video), _count_frames(progress))
    return result.index, result.warnings


def _journal_folder(video: Video) -> Path:
    return files.work_folder(video) / "scan"


def _count_frames(progress: Progress) -> OnProgress:
    return lambda done, total: progress(min(done / total, 0.99) if total else 0, f"{done:,} frames")


def _take_index(video: Video, index: FrameIndex, stored_as: str) -> None:
    video.index.name = stored_as
    video.playback_rate = float(playback_rate(index.rate))
    video.warnings += index.clock_warnings()
    video.take_clock(index)


def _check_fits_annotations(video: Video, probe: VideoProbe) -> None:
    marked, picture = (video.width, video.height), probe.picture
    if video.width and not fits_frame(marked, picture.size, picture.pixel_aspect):
        raise InputError(
            f"its frames are {format_size(picture.size)}, and the annotations that wait for it were made at "
            f"{format_size(marked)}, which is another shape. Add the annotated file, or rename this one"
        )


def _scaling_warnings(video: Video, probe: VideoProbe) -> Iterator[str]:
    marked, size = (video.width, video.height), probe.picture.size
    if video.width and marked != size:
        yield f"The annotations were made at {format_size(marked)}, and were scaled to {format_size(size)}."


def scan_video(video: Video, progress: Progress, *, preannotate: bool | None = False) -> None:
    """Decode a ready video once, in this process, if it is unchecked or anything needs its frames.

    It carries on from any earlier attempt. With `preannotate` as None, the project's setting decides.
    Stills have nothing to check, and no decode to share.
    """
    if video.is_stills:
        if preannotate:
            stills_proposals_wanted.send(video, progress)
        return
    with exclusive_lock(f"scan-{video.pk}"):
        video.refresh_from_db()
        if _scan_once(video, progress, preannotate):
            _scan_once(video, progress, preannotate)


def _scan_once(video: Video, progress: Progress, preannotate: bool | None) -> bool:
    """Returns whether it found a fault in the file, which may change what needs its frames."""
    footage, result = files.open_video_footage(video), None
    with ExitStack() as stack, prefix_errors(video.file_name):
        wanting = filter(None, frames_wanted.send(video, footage, preannotate))
        consumers = [stack.enter_context(closing(each)) for each in wanting]
        if not footage.index.checked:
            result = check_video(
                footage.path,
                _journal_folder(video),
                _count_frames(progress),
                unchecked=footage.index,
                consumers=consumers,
            )
            _save_checked(video, footage.index, result)
            if result.renumbering:
                return True
        elif consumers:
            feed_consumers(footage.path, footage.index, consumers, _count_frames(progress))
        for consumer in consumers:
            consumer.finish()
    return result is not None and len(result.index.flagged(FrameFlag.DAMAGED | FrameFlag.RESIZED)) > 0


def _save_checked(video: Video, unchecked: FrameIndex, result: ScanResult) -> None:
    stored_as = files.store_frame_index(video, result.index)
    with transaction.atomic():
        video.refresh_from_db(from_queryset=Video.with_deleted.select_for_update())
        outdated = unchecked.clock_warnings()
        video.warnings = [each for each in video.warnings if each not in outdated] + result.warnings
        _take_index(video, result.index, stored_as)
        video.save(update_fields=_INDEX_FIELDS)
        if result.renumbering:
            length_changed(video)
            frames_renumbered.send(video, result.renumbering)
    if not result.renumbering:
        files.discard_unchecked_index(video)
    shutil.rmtree(_journal_folder(video))


def ingest_generated_video(video: Video, progress: Progress) -> None:
    """Make a small clip ready, with its copy for browsers. Unlike a scan, this feeds nothing else."""
    ingest_video(video, sub_progress(progress, 0, 0.3))
    footage = files.open_video_footage(video)
    if writer := playback.copy_writer(video, footage):
        with closing(writer):
            report = _count_frames(sub_progress(progress, 0.3, 1))
            feed_consumers(footage.path, footage.index, [writer], report)
            writer.finish()


def queue_ingest(video: Video, user: User | None) -> Job:
    """Return the video's unfinished ingest job if it has one, or else queue a new one."""
    return ingest_jobs([video]).filter(state__in=UNFINISHED).first() or enqueue_job(
        INGEST_JOB,
        video.project,
        title=f"Prepare {video.name}",
        input={"video": video.pk},
        user=user,
        key=ingest_job_key(video),
        priority=INGEST_PRIORITY,
    )


def latest_scan_job(video: Video) -> Job | None:
    return Job.objects.filter(kind=SCAN_JOB, key=f"scan:{video.pk}").first()


def queue_scan(video: Video, user: User | None) -> Job:
    """Return the video's unfinished scan job if it has one, or else queue a new one."""
    if (job := latest_scan_job(video)) and job.state in UNFINISHED:
        return job
    return enqueue_job(
        SCAN_JOB,
        video.project,
        title=f"Go through every frame of {video.name}",
        input={"video": video.pk},
        user=user,
        key=f"scan:{video.pk}",
        priority=SCAN_PRIORITY,
    )
