"""Prepares a video that has been added, so that it can be played and read."""

import shutil
from collections.abc import Iterator

from annotator.common.locks import exclusive_lock
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress
from annotator.core.video import TranscodeResult, transcode_video
from annotator.core.video.identity import file_fingerprint
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import User
from annotator.videos import files
from annotator.videos.models import Video, VideoState
from annotator.videos.placement import length_changed
from annotator.videos.selectors import INGEST_JOB, ingest_job_key, ingest_jobs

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
    length_changed(video)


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
