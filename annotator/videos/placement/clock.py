"""Gives each of a camera's files its place on the deployment's clock."""

import math
from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction

from annotator.core.camera_files import CameraFile, is_named_by_camera, order_files
from annotator.core.errors import InputError
from annotator.core.survey.placing import (
    TOUCHING,
    FileSpan,
    MovedFootage,
    follow_pictures,
    move_with_followers,
    place_camera_files,
    places_agree_with_times,
)
from annotator.videos.models import (
    CLOCK_FIELDS,
    MAX_SECONDS,
    Camera,
    Deployment,
    Period,
    Placing,
    Recording,
    Video,
    VideoState,
)
from annotator.videos.placement.cameras import announce_change, lock_deployment

BATCH = 500
PLACE_FIELDS = ["offset", "span", "placing"]


@transaction.atomic
def place_files(camera: Camera) -> None:
    """Place the camera's new files, and follow lengths that have changed. Periods stay on their pictures."""
    if place_without_announcing(camera):
        _announce_if_counted(camera)


@transaction.atomic
def length_changed(video: Video, *, periods_follow: bool = True) -> None:
    """Call this once a video's frames or rate are saved. Only files that run on from its end can move."""
    lock_deployment(video.deployment)
    stored = Video.with_deleted.select_related("recording__camera__deployment").get(pk=video.pk)
    if stored.placing == Placing.NONE or abs(_length(stored) - stored.span) >= TOUCHING:
        place_without_announcing(stored.camera, periods_follow=periods_follow)
        video.refresh_from_db(fields=PLACE_FIELDS)
    _announce_if_counted(stored.camera)


@transaction.atomic
def dates_changed(videos: Iterable[Video]) -> None:
    """Call this once videos' `recorded_at` is saved. Files move only if they contradict their times."""
    recordings = Recording.objects.select_related("camera__deployment")
    for camera in {each.camera for each in recordings.in_bulk({v.recording_id for v in videos}).values()}:
        lock_deployment(camera.deployment)
        files = [
            _file_span(each) for each in _in_filming_order([v for v in _files_of(camera) if not v.deleted])
        ]
        if not places_agree_with_times(files):
            origin = min(file.offset for file in files if file.offset is not None)
            place_without_announcing(camera, afresh=[Placing.AUTOMATIC], origin=origin)
            _announce_if_counted(camera)


@transaction.atomic
def place_afresh(camera: Camera) -> None:
    """Forget even fixed places, and use the camera's times and names. Periods keep their times."""
    place_without_announcing(camera, afresh=[Placing.AUTOMATIC, Placing.FIXED], periods_follow=False)
    announce_change(camera.deployment)


def fix_offset(video: Video, seconds: float, *, overrule: bool = True) -> None:
    """Set a video's place for good. An import does not `overrule` a place that is already fixed."""
    video.refresh_from_db(fields=["recording", "deployment", *PLACE_FIELDS])
    if overrule or video.placing != Placing.FIXED:
        fix_offsets(video.camera, {video.pk: seconds})
        video.refresh_from_db(fields=PLACE_FIELDS)


@transaction.atomic
def fix_offsets(camera: Camera, offsets: Mapping[int, float]) -> None:
    """Set places for good, by video id. Files that run on from these go along; periods keep their times."""
    if camera.deployment.is_unsorted:
        raise InputError("Unsorted videos share no clock. Put them in a deployment first.")
    if not all(math.isfinite(seconds) and abs(seconds) <= MAX_SECONDS for seconds in offsets.values()):
        raise InputError("That is not a time on the deployment's clock.")
    place_without_announcing(camera)
    videos = [video for video in _files_of(camera) if not video.deleted]
    places = move_with_followers(map(_file_span, videos), offsets)
    changed = [video for video in videos if video.pk in offsets or places[video.pk] != video.offset]
    for video in changed:
        video.offset = places[video.pk]
        video.placing = Placing.FIXED if video.pk in offsets else video.placing
    Video.objects.bulk_update(changed, PLACE_FIELDS, BATCH)
    _announce_if_counted(camera)


def _announce_if_counted(camera: Camera) -> None:
    """With no period, every frame is analysed wherever its file lies."""
    if camera.counted and camera.deployment.periods.exists():
        announce_change(camera.deployment)


def _files_of(camera: Camera) -> list[Video]:
    fields = ("name", "file_name", "recording", "recorded_at", "timecode", "state", "deleted", "joined_at")
    videos = Video.with_deleted.filter(recording__camera=camera)
    return list(videos.only("kind", *fields, *PLACE_FIELDS, *CLOCK_FIELDS))


def _length(video: Video) -> float:
    return video.seconds if video.frame_count else video.span


def _file_span(video: Video, afresh: Sequence[Placing] = ()) -> FileSpan:
    is_placed = video.placing not in (Placing.NONE, *afresh)
    offset, is_fixed = video.offset if is_placed else None, is_placed and video.placing == Placing.FIXED
    return FileSpan(
        video.pk,
        video.recording_id,
        _length(video),
        video.recorded_at,
        offset,
        video.span,
        is_fixed,
        video.timecode,
    )


def ordering_name(video: Video) -> str:
    """The name that tells a video's order. If the camera gave it, renaming the video changes nothing."""
    # Two cards' files of one name are told apart by the card's name in front, which also orders them.
    names_its_card = video.name.endswith(f" {video.file_name.rpartition('.')[0]}")
    return video.file_name if is_named_by_camera(video.file_name) and not names_its_card else video.name


def _in_filming_order(videos: Sequence[Video]) -> list[Video]:
    files = [
        CameraFile(ordering_name(video), video.recorded_at, video.timecode, recording=str(video.recording_id))
        for video in videos
    ]
    return [videos[position] for position in order_files(files)]


def place_without_announcing(
    camera: Camera, *, afresh: Sequence[Placing] = (), origin: float = 0, periods_follow: bool = True
) -> bool:
    """Returns whether anything changed. Unsorted videos share no clock, and are left without a place."""
    if camera.deployment.is_unsorted:
        return False
    lock_deployment(camera.deployment)
    videos = _files_of(camera)
    listed = _in_filming_order([video for video in videos if not video.deleted])
    files = [_file_span(video, afresh) for video in listed]
    places = place_camera_files(files, origin)
    shifts = {video: places[video.pk] - video.offset for video in listed if video.placing != Placing.NONE}
    if camera.counted and periods_follow and any(shifts.values()):
        _keep_periods_on_their_pictures(camera.deployment, shifts)
    changed = _carry_deleted_files(videos, shifts)
    for video, file in zip(listed, files, strict=True):
        place = places[video.pk], file.length, Placing.FIXED if file.fixed else Placing.AUTOMATIC
        if place != (video.offset, video.span, video.placing):
            video.offset, video.span, video.placing = place
            changed.append(video)
    Video.with_deleted.bulk_update(changed, PLACE_FIELDS, BATCH)
    return bool(changed)


def _carry_deleted_files(videos: Sequence[Video], shifts: Mapping[Video, float]) -> list[Video]:
    """A deleted file moves with the one before it, so that it is restored to the right place."""
    carried, shift = [], 0.0
    for video in sorted(videos, key=lambda video: video.offset):
        shift = shifts.get(video, shift)
        if video.deleted and video.placing == Placing.AUTOMATIC and shift:
            video.offset += shift
            carried.append(video)
    return carried


def _keep_periods_on_their_pictures(deployment: Deployment, shifts: Mapping[Video, float]) -> None:
    """A period that was set before its footage came, as from a field sheet, means its times and stays."""
    periods = list(deployment.periods.all())
    for period in periods:
        footage = [
            MovedFootage(video.offset, video.offset + video.span, shift)
            for video, shift in shifts.items()
            if video.state == VideoState.READY and video.joined_at <= period.set_at
        ]
        period.start, period.end = follow_pictures(period.start, period.end, footage)
    Period.objects.bulk_update(periods, ["start", "end"])
