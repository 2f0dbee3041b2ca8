"""The work on a rig that reads its footage: sync by sound, calibration, and a check of the calibration."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse

from annotator.common import storage
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, sub_progress
from annotator.core.stereo import sound
from annotator.core.stereo.chessboard import Board, PicturePair, calibrate_from_pictures
from annotator.core.stereo.fit import judge_fit
from annotator.core.stereo.sync import Moment
from annotator.core.stills import decode_picture
from annotator.core.wording import format_count
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.lengths.models import Calibration, StereoPair, SyncMethod
from annotator.lengths.rigs import services
from annotator.lengths.rigs.selectors import (
    StereoFootage,
    StereoFrames,
    stereo_footage,
    stereo_pair,
    sync_points,
)
from annotator.videos.files import original_path, read_frame
from annotator.videos.models import Video

BOARD_FRAMES = 150  # that are searched for the board
CHECKED_FRAMES = 3


def _footage(job: Job) -> StereoFootage:
    if (pair := stereo_pair(job.input["deployment"])) is None:
        raise InputError("The deployment no longer has two cameras.")
    return stereo_footage(pair)


def _result(pair: StereoPair, summary: str) -> dict[str, Any]:
    return {"summary": summary, "url": reverse("lengths:stereo", args=[pair.deployment_id])}


@job_kind(services.SOUND_JOB)
def sync_by_sound(job: Job, progress: Progress) -> dict[str, Any]:
    footage = _footage(job)
    pair = footage.pair
    heard = _listen(footage, sub_progress(progress, 0, 0.8, "Listening"))
    lefts, rights = (
        [v for v in footage.videos_of(side.pk) if v in heard] for side in (pair.left, pair.right)
    )
    if not (lefts and rights):
        raise InputError(
            f"{pair.right.name if lefts else pair.left.name} has no sound. Pick a frame in each."
        )
    pieces = [(video, start) for video in lefts for start in sound.piece_starts(heard[video])]
    moments: list[Moment] = []
    for done, (left, start) in enumerate(pieces):
        progress(0.8 + 0.2 * done / len(pieces), "Comparing")
        for right in rights:
            if match := sound.match_piece(heard[left], start, heard[right]):
                here, there = _true_seconds(left, match.left), _true_seconds(right, match.right)
                moments += filter(None, [footage.sync.moment_at(left.pk, here, right.pk, there)])
    if not moments:
        raise InputError("The two cameras' sound has too little in common to be sure. Pick a frame in each.")
    with transaction.atomic():
        sync_points(pair.deployment_id).filter(method=SyncMethod.SOUND).delete()
        services.add_sync_points(moments, SyncMethod.SOUND)
    return _result(pair, f"The sound matches in {format_count(len(moments), 'place')}.")


def _listen(footage: StereoFootage, progress: Progress) -> dict[Video, sound.Loudness]:
    videos = [video for video in footage.videos.values() if video.has_original and not video.is_stills]
    heard = {}
    for done, video in enumerate(videos):
        path, step = (
            original_path(video),
            sub_progress(progress, done / len(videos), (done + 1) / len(videos)),
        )
        with prefix_errors(video.name):
            if (loudness := sound.read_loudness(path, step)).any():
                heard[video] = loudness
    return heard


def _true_seconds(video: Video, in_file: float) -> float:
    return in_file * video.clock.duration / video.file_clock.duration


@job_kind(services.CHECK_JOB)
def check_fit(job: Job, progress: Progress) -> dict[str, Any]:
    """Cameras that are plainly the wrong way round are put right."""
    footage = _footage(job)
    pair, views = footage.pair, _views_to_check(footage)
    if pair.calibration is None or not views:
        return _result(pair, "There are no pictures to check the calibration against.")
    fit = judge_fit(footage.rig(views[0]), (_pictures(each)[1:] for each in views))
    if not fit.is_known:
        return _result(pair, "The pictures show too little detail to check the calibration against.")
    if fit.is_swapped:
        with transaction.atomic():
            now = services.get_or_create_pair(pair.deployment)
            if (now.left, now.right, now.calibration) == (pair.left, pair.right, pair.calibration):
                services.set_pair(pair.deployment, pair.right, pair.left, pair.calibration)
        swapped = f"The pictures show that {pair.right.name} is the calibration's left camera"
        return _result(pair, f"{swapped}, so the two have been swapped.")
    share = f"{fit.as_given:,} of {fit.details:,} details that both cameras see lie where it expects them"
    if not fit.fits:
        raise InputError(
            f"The calibration does not fit this footage: only {share}. It may be another rig's, a camera may "
            "have been knocked, or the cameras may be out of sync."
        )
    return _result(pair, f"The calibration fits this footage: {share}.")


def _views_to_check(footage: StereoFootage) -> list[StereoFrames]:
    """From the longest files. Without sync any frames will do, if the rig stood still."""
    sides = [
        [video for video in footage.videos_of(camera.pk) if video.has_frames]
        for camera in (footage.pair.left, footage.pair.right)
    ]
    if not all(sides):
        return []
    left, right = (max(videos, key=lambda video: video.frame_count) for videos in sides)
    views = []
    for share in np.linspace(0, 1, CHECKED_FRAMES + 2)[1:-1]:
        here, there = int(share * left.frame_count), int(share * right.frame_count)
        synced = footage.frames_with(left, here)
        views.append(
            synced if synced and synced.right.has_frames else StereoFrames(left, here, right, there, 0)
        )
    return views


def _pictures(frames: StereoFrames) -> PicturePair:
    left, right = read_frame(frames.left, frames.left_frame), read_frame(frames.right, frames.right_frame)
    return PicturePair(f"Frame {frames.left_frame}", left, right)


@job_kind(services.BOARD_JOB)
def calibrate_from_chessboard(job: Job, progress: Progress) -> dict[str, Any]:
    """The board is in a deployment's footage, or in pictures that were uploaded for this alone."""
    board, is_uploaded = Board(*job.input["board"]), "folder" in job.input
    pictures = (_uploaded_pairs if is_uploaded else _filmed_pairs)(job, sub_progress(progress, 0, 0.95))
    try:
        rig, error, report = calibrate_from_pictures(pictures, board)
    except InputError:
        _discard_uploads(job)
        raise
    calibration = services.add_calibration(
        Calibration(
            project=job.project,
            name=job.input["name"],
            geometry=rig.to_json(),
            source=f"A chessboard with squares of {board.square_mm:g} mm, in {job.input['source']}",
            error_px=error,
            report=asdict(report),
            created_by=job.created_by,
        )
    )
    _discard_uploads(job)
    pair = stereo_pair(job.input.get("deployment", 0))
    if pair and pair.calibration is None:
        with suppress(InputError):  # the pictures were of another size; the calibration's page will say so
            services.give_calibration(calibration, [pair.deployment], job.created_by)
    return {
        "summary": f"{calibration.name}: an error of {error:.2f} pixels, from {len(report.views)} views.",
        "url": reverse("lengths:calibration", args=[calibration.pk]),
    }


def _discard_uploads(job: Job) -> None:
    if "folder" in job.input:
        storage.delete_folder(job.input["folder"])


def _filmed_pairs(job: Job, progress: Progress) -> Iterator[PicturePair]:
    footage, (video_id, start, stop) = _footage(job), job.input["frames"]
    if video_id not in footage.videos:
        raise InputError("The video has been deleted.")
    frames = np.unique(np.linspace(start, stop - 1, BOARD_FRAMES).round().astype(int)).tolist()
    views = list(filter(None, (footage.frames_with(footage.videos[video_id], frame) for frame in frames)))
    if not views:
        raise InputError("The two cameras are not in sync here. Sync them first.")
    for done, view in enumerate(views):
        progress(done / len(views), "Looking for the board")
        yield _pictures(view)


def _uploaded_pairs(job: Job, progress: Progress) -> Iterator[PicturePair]:
    def picture(name: str, stored: str) -> Any:
        try:
            with default_storage.open(stored) as stream, prefix_errors(name):
                return decode_picture(stream)
        except FileNotFoundError:
            raise InputError("The pictures are no longer kept. Upload them again.") from None

    for done, (left, right) in enumerate(job.input["pictures"]):
        progress(done / len(job.input["pictures"]), "Looking for the board")
        yield PicturePair(left[0], picture(*left), picture(*right))
