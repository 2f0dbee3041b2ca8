"""Puts videos in their deployment, camera and recording, and on the deployment's clock.

Nothing else creates a video or sets its `deployment`, `recording` or `offset`, so these stay in step.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.core.camera_files import CameraFile, is_named_by_camera, order_files, recording_name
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
from annotator.projects.signals import context_changed
from annotator.videos.models import (
    CLOCK_FIELDS,
    FIRST_CAMERA,
    MAX_SECONDS,
    Camera,
    Deployment,
    Period,
    Placing,
    Recording,
    Video,
    VideoState,
)
from annotator.videos.signals import timeline_changed

_BATCH = 500
_PLACE_FIELDS = ["offset", "span", "placing"]


def lock_deployment(deployment: Deployment) -> None:
    """Within a transaction, makes changes to one deployment's clock take turns."""
    list(Deployment.with_deleted.select_for_update().filter(pk=deployment.pk).values_list("pk"))


def announce_change(deployment: Deployment) -> None:
    context_changed.send(deployment.project_id)
    timeline_changed.send(deployment)


# Cameras


def camera_videos(camera: Camera) -> QuerySet[Video]:
    return Video.objects.filter(recording__camera=camera)


def find_camera(deployment: Deployment, name: str = "") -> Camera | None:
    """The camera of this name in any letter case, or the counted one if no name is given."""
    cameras, name = deployment.cameras.all(), name.strip().casefold()
    if not name or deployment.is_unsorted:
        return next((camera for camera in cameras if camera.counted), None)
    return next((camera for camera in cameras if camera.name.casefold() == name), None)


@transaction.atomic
def get_or_create_camera(deployment: Deployment, name: str = "") -> Camera:
    """As `find_camera`. A new camera is the counted one unless that already has videos."""
    lock_deployment(deployment)
    if camera := find_camera(deployment, name):
        return camera
    name = FIRST_CAMERA if deployment.is_unsorted or not name.strip() else _valid_camera_name(name)
    counted = find_camera(deployment)
    takes_over = counted is None or not camera_videos(counted).exists()
    if takes_over:
        deployment.cameras.update(counted=False)
    return deployment.cameras.create(name=name, counted=takes_over)


def _valid_camera_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise InputError("A camera's name must be plain text of at most 200 characters.")
    return name


@transaction.atomic
def rename_camera(camera: Camera, name: str) -> None:
    lock_deployment(camera.deployment)
    name = _valid_camera_name(name)
    if (other := find_camera(camera.deployment, name)) and other != camera:
        raise InputError(f'"{camera.deployment.name}" already has a camera called "{other.name}".')
    camera.name = name
    camera.save(update_fields=["name"])


@transaction.atomic
def set_counted_camera(camera: Camera) -> None:
    lock_deployment(camera.deployment)
    cameras = Camera.objects.filter(deployment=camera.deployment_id)
    if cameras.filter(pk=camera.pk, counted=False).exists():
        cameras.update(counted=False)
        cameras.filter(pk=camera.pk).update(counted=True)
        announce_change(camera.deployment)
    camera.counted = True


def drop_empty_recordings(deployments: Iterable[int]) -> None:
    """A recording lasts as long as a video of it, even a deleted one, and so does a camera not counted."""
    Recording.objects.filter(camera__deployment__in=deployments, videos=None).delete()
    Camera.objects.filter(deployment__in=deployments, counted=False, recordings=None).delete()


def _recordings_named(camera: Camera, names: Iterable[str]) -> dict[str, Recording]:
    wanted = list(dict.fromkeys(names))
    known = camera.recordings.all() if len(wanted) > _BATCH else camera.recordings.filter(name__in=wanted)
    found = {recording.name: recording for recording in known}
    new = [Recording(camera=camera, name=name) for name in wanted if name not in found]
    return found | {recording.name: recording for recording in Recording.objects.bulk_create(new, _BATCH)}


# Adding and moving videos


@transaction.atomic
def add_video(
    video: Video, *, camera: str = "", recording: str = "", seconds: float = 0, place: bool = True
) -> Video:
    """Save a new video in a camera of its `deployment`, which is the counted one unless `camera` names one.

    With no `recording`, the video's name tells which it is of. `seconds` stands for its length until its
    frames are known. To add many, leave each without a `place` and then call `place_files` once.
    """
    home = get_or_create_camera(video.deployment, camera)
    _refuse_name_clash(home, [video])
    name = (recording or recording_name(_camera_name_for(video)) or video.name)[:255]
    video.recording = _recordings_named(home, [name])[name]
    video.span = seconds if 0 < seconds <= MAX_SECONDS else 0
    video.save()
    if place:
        place_files(home)
        video.refresh_from_db(fields=_PLACE_FIELDS)
    return video


def check_name_is_unused(video: Video) -> None:
    _refuse_name_clash(video.camera, [video])


def _refuse_name_clash(camera: Camera, videos: Sequence[Video]) -> None:
    others = camera_videos(camera)
    if len(videos) == 1:
        others = others.filter(name=videos[0].name)
    arriving = {video.pk for video in videos}
    taken = {name for pk, name in others.values_list("pk", "name") if pk not in arriving}
    for video in videos:
        if video.name in taken:
            where = f'deployment "{camera.deployment.name}"'
            if camera.deployment.cameras.count() > 1:
                where = f'camera "{camera.name}" of the {where}'
            raise InputError(f'The {where} already has a video called "{video.name}".')
        taken.add(video.name)


@transaction.atomic
def move_videos(
    videos: Iterable[Video], deployment: Deployment, camera: str = "", *, chosen: bool = True
) -> None:
    """Move videos into a deployment, all or none, and place them there. Those left behind do not move.

    With no `camera` named, each camera's footage stays apart. All of a camera's footage keeps its places in a
    camera that had none, and brings its periods to a deployment that had none. Unless the deployment was
    `chosen` by a person, an import may move the videos again.
    """
    videos = list(videos)
    if any(video.project_id != deployment.project_id for video in videos):
        raise InputError("There is no such deployment in this project.")
    lock_deployment(deployment)
    recordings = Recording.objects.select_related("camera").in_bulk({video.recording_id for video in videos})
    sources = {each.camera_id: each.camera for each in recordings.values()}
    homes = _destination_cameras(sources.values(), deployment, camera)
    arrivals = defaultdict(list)
    for video in videos:
        source = recordings[video.recording_id].camera_id
        if homes[source].pk != source:
            arrivals[homes[source]].append(video)
    for home, own in arrivals.items():
        _refuse_name_clash(home, own)
        changes: dict[str, Any] = {"deployment": deployment, "deployment_chosen": chosen}
        came_from = {recordings[video.recording_id].camera for video in own}
        if len(came_from) == 1 and _is_whole_move(own, whole := came_from.pop(), home):
            if whole.counted and home.counted and not deployment.periods.exists():
                Period.objects.filter(deployment=whole.deployment_id).update(deployment=deployment)
        else:
            changes |= {"joined_at": timezone.now(), "placing": Placing.NONE, "offset": 0}
        named = _recordings_named(home, (recordings[video.recording_id].name for video in own))
        for video in own:
            video.recording = named[recordings[video.recording_id].name]
            for field, value in changes.items():
                setattr(video, field, value)
        Video.with_deleted.bulk_update(own, ["name", "recording"], _BATCH)  # slow, so only for what differs
        Video.with_deleted.filter(pk__in=[video.pk for video in own]).update(**changes)
        _place_files(home)
    if arrivals:
        touched = {deployment.pk, *(source.deployment_id for source in sources.values())}
        drop_empty_recordings(touched)
        Camera.objects.filter(deployment__in=touched, deployment__videos=None).delete()
        if any(source.counted for source in sources.values()):
            _pass_on_counting(deployment)
        announce_change(deployment)


def _is_whole_move(videos: Sequence[Video], source: Camera, home: Camera) -> bool:
    return (
        not home.deployment.is_unsorted
        and camera_videos(source).count() == len(videos)
        and not camera_videos(home).exists()
    )


def _destination_cameras(sources: Iterable[Camera], deployment: Deployment, name: str) -> dict[int, Camera]:
    """Where each camera's videos go, by its id."""
    known = {camera.name.casefold(): camera for camera in deployment.cameras.all()}
    counted = next((camera for camera in known.values() if camera.counted), None)
    if name or deployment.is_unsorted:
        return dict.fromkeys((source.pk for source in sources), get_or_create_camera(deployment, name))
    homes = {}
    for source in sorted(sources, key=lambda camera: not camera.counted):
        key = source.name.casefold()
        # The name that a first camera gets by default says nothing about which camera it is.
        is_plain = source.name == FIRST_CAMERA or (key not in known and FIRST_CAMERA.casefold() in known)
        if counted and source.counted and is_plain and source.deployment_id != deployment.pk:
            homes[source.pk] = counted
            continue
        if key not in known:
            known[key] = deployment.cameras.create(name=source.name, counted=counted is None)
            counted = counted or known[key]
        homes[source.pk] = known[key]
    return homes


def _pass_on_counting(deployment: Deployment) -> None:
    """A deployment that videos were moved into, or within, counts a camera that has footage.

    One that they left does not start to count another camera, which would change its results unasked.
    """
    heir = deployment.cameras.filter(counted=False).first()
    if heir and deployment.cameras.filter(counted=True, recordings=None).delete()[0]:
        Camera.objects.filter(pk=heir.pk).update(counted=True)


# Places on the clock


@transaction.atomic
def place_files(camera: Camera) -> None:
    """Place the camera's new files, and follow lengths that have changed. Periods stay on their pictures."""
    if _place_files(camera):
        _announce_if_counted(camera)


@transaction.atomic
def length_changed(video: Video, *, periods_follow: bool = True) -> None:
    """Call this once a video's frames or rate are saved. Only files that run on from its end can move."""
    lock_deployment(video.deployment)
    stored = Video.with_deleted.select_related("recording__camera__deployment").get(pk=video.pk)
    if stored.placing == Placing.NONE or abs(_length(stored) - stored.span) >= TOUCHING:
        _place_files(stored.camera, periods_follow=periods_follow)
        video.refresh_from_db(fields=_PLACE_FIELDS)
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
            _place_files(camera, afresh=[Placing.AUTOMATIC], origin=origin)
            _announce_if_counted(camera)


@transaction.atomic
def place_afresh(camera: Camera) -> None:
    """Forget even fixed places, and use the camera's times and names. Periods keep their times."""
    _place_files(camera, afresh=[Placing.AUTOMATIC, Placing.FIXED], periods_follow=False)
    announce_change(camera.deployment)


def fix_offset(video: Video, seconds: float, *, overrule: bool = True) -> None:
    """Set a video's place for good. An import does not `overrule` a place that is already fixed."""
    video.refresh_from_db(fields=["recording", "deployment", *_PLACE_FIELDS])
    if overrule or video.placing != Placing.FIXED:
        fix_offsets(video.camera, {video.pk: seconds})
        video.refresh_from_db(fields=_PLACE_FIELDS)


@transaction.atomic
def fix_offsets(camera: Camera, offsets: Mapping[int, float]) -> None:
    """Set places for good, by video id. Files that run on from these go along; periods keep their times."""
    if camera.deployment.is_unsorted:
        raise InputError("Unsorted videos share no clock. Put them in a deployment first.")
    if not all(math.isfinite(seconds) and abs(seconds) <= MAX_SECONDS for seconds in offsets.values()):
        raise InputError("That is not a time on the deployment's clock.")
    _place_files(camera)
    videos = [video for video in _files_of(camera) if not video.deleted]
    places = move_with_followers(map(_file_span, videos), offsets)
    changed = [video for video in videos if video.pk in offsets or places[video.pk] != video.offset]
    for video in changed:
        video.offset = places[video.pk]
        video.placing = Placing.FIXED if video.pk in offsets else video.placing
    Video.objects.bulk_update(changed, _PLACE_FIELDS, _BATCH)
    _announce_if_counted(camera)


def _announce_if_counted(camera: Camera) -> None:
    """With no period, every frame is analysed wherever its file lies."""
    if camera.counted and camera.deployment.periods.exists():
        announce_change(camera.deployment)


def _files_of(camera: Camera) -> list[Video]:
    fields = ("name", "file_name", "recording", "recorded_at", "timecode", "state", "deleted", "joined_at")
    videos = Video.with_deleted.filter(recording__camera=camera)
    return list(videos.only(*fields, *_PLACE_FIELDS, *CLOCK_FIELDS))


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


def _camera_name_for(video: Video) -> str:
    """The name that tells a video's order. If the camera gave it, renaming the video changes nothing."""
    # Two cards' files of one name are told apart by the card's name in front, which also orders them.
    names_its_card = video.name.endswith(f" {video.file_name.rpartition('.')[0]}")
    return video.file_name if is_named_by_camera(video.file_name) and not names_its_card else video.name


def _in_filming_order(videos: Sequence[Video]) -> list[Video]:
    files = [
        CameraFile(
            _camera_name_for(video), video.recorded_at, video.timecode, recording=str(video.recording_id)
        )
        for video in videos
    ]
    return [videos[position] for position in order_files(files)]


def _place_files(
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
    Video.with_deleted.bulk_update(changed, _PLACE_FIELDS, _BATCH)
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
