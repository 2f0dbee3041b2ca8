"""Adds videos to a camera and a recording, and moves them to others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotator.core.camera_files import recording_name
from annotator.core.errors import InputError
from annotator.videos.models import (
    FIRST_CAMERA,
    MAX_SECONDS,
    Camera,
    Deployment,
    Period,
    Placing,
    Recording,
    Video,
)
from annotator.videos.placement.cameras import (
    announce_change,
    camera_videos,
    drop_empty_recordings,
    get_or_create_camera,
    lock_deployment,
)
from annotator.videos.placement.clock import (
    BATCH,
    PLACE_FIELDS,
    ordering_name,
    place_files,
    place_without_announcing,
)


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
    name = (recording or recording_name(ordering_name(video)) or video.name)[:255]
    video.recording = _recordings_named(home, [name])[name]
    video.span = seconds if 0 < seconds <= MAX_SECONDS else 0
    video.save()
    if place:
        place_files(home)
        video.refresh_from_db(fields=PLACE_FIELDS)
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
        Video.with_deleted.bulk_update(own, ["name", "recording"], BATCH)  # slow, so only for what differs
        Video.with_deleted.filter(pk__in=[video.pk for video in own]).update(**changes)
        place_without_announcing(home)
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


def _recordings_named(camera: Camera, names: Iterable[str]) -> dict[str, Recording]:
    wanted = list(dict.fromkeys(names))
    known = camera.recordings.all() if len(wanted) > BATCH else camera.recordings.filter(name__in=wanted)
    found = {recording.name: recording for recording in known}
    new = [Recording(camera=camera, name=name) for name in wanted if name not in found]
    return found | {recording.name: recording for recording in Recording.objects.bulk_create(new, BATCH)}
