"""What measuring needs to know of a deployment: its two cameras, their calibration and their sync."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.core.stereo.rig import Rig
from annotator.core.stereo.sync import CameraSync, FrameOf, Moment, SyncedFile
from annotator.lengths.models import Calibration, StereoPair, SyncPoint
from annotator.videos.files import frame_sizes
from annotator.videos.models import Camera, Deployment, Picture, Placing, Video
from annotator.videos.selectors import cameras_in_use


def stereo_pair(deployment_id: int) -> StereoPair | None:
    pairs = StereoPair.objects.select_related("left", "right", "calibration", "deployment")
    return pairs.filter(deployment=deployment_id).first()


def cameras_of(deployment: Deployment) -> list[Camera]:
    return list(cameras_in_use().filter(deployment=deployment))


def likely_pair(deployment: Deployment, cameras: Sequence[Camera]) -> StereoPair | None:
    """An unsaved pair, going by names such as Left and H7_R. Otherwise the counted camera is the left."""

    def named(side: str) -> list[Camera]:
        word = re.compile(rf"{side}|(?<![a-z]){side[0]}(cam)?(?![a-z])", re.IGNORECASE)
        return [camera for camera in cameras if word.search(camera.name)]

    if len(cameras) < 2:
        return None
    rights = named("right")
    left = min(cameras, key=lambda each: (each not in named("left"), each in rights, not each.counted))
    right = min((each for each in cameras if each != left), key=lambda each: each not in rights)
    return StereoPair(deployment=deployment, left=left, right=right)


def rig_for(calibration: Calibration, left: Video, left_frame: int, right: Video, right_frame: int) -> Rig:
    """The calibration in the pixels of these frames. Raises InputError if they are of another shape."""
    return calibration.rig.at_sizes(frame_sizes(left).at(left_frame), frame_sizes(right).at(right_frame))


@dataclass(frozen=True)
class StereoFrames:
    left: Video
    left_frame: int
    right: Video
    right_frame: int
    lag: float  # the seconds by which the right frame began later


@dataclass(frozen=True)
class StereoFootage:
    """A pair's videos and sync, loaded once for any number of questions."""

    pair: StereoPair
    videos: dict[int, Video]
    sync: CameraSync

    def videos_of(self, camera_id: int) -> list[Video]:
        return [video for video in self.videos.values() if video.recording.camera_id == camera_id]

    def frames_with(self, video: Video, frame: int) -> StereoFrames | None:
        """Both views of a frame of either camera. None if the other did not film it, or is not in sync."""
        if video.recording.camera_id == self.pair.left_id:
            moment = self.sync.moment(video.pk, frame)
        else:
            found = self.sync.reversed().moment(video.pk, frame)
            moment = found.reversed() if found else None
        return self.frames_of(moment) if moment else None

    def frames_of(self, moment: Moment) -> StereoFrames:
        left, right, lag = moment
        return StereoFrames(self.videos[left.video], left.frame, self.videos[right.video], right.frame, lag)

    def rig(self, frames: StereoFrames) -> Rig:
        if self.pair.calibration is None:
            raise InputError(f"{self.pair.deployment.name} has no calibration yet.")
        return rig_for(
            self.pair.calibration, frames.left, frames.left_frame, frames.right, frames.right_frame
        )


def sync_points(deployment_id: int) -> QuerySet[SyncPoint]:
    return SyncPoint.objects.filter(video__deployment=deployment_id, other_video__deployment=deployment_id)


def moment_of(point: SyncPoint) -> Moment:
    here, there = FrameOf(point.video_id, point.frame), FrameOf(point.other_video_id, point.other_frame)
    return Moment(here, there, point.lag)


def stereo_footage(pair: StereoPair) -> StereoFootage:
    listed = Video.objects.filter(recording__camera__in=[pair.left_id, pair.right_id], frame_count__gt=0)
    videos = {video.pk: video for video in listed.select_related("recording").order_by("offset", "pk")}
    names, untimed = defaultdict(list), set()
    pictures = Picture.with_deleted.filter(video__in=[pk for pk, video in videos.items() if video.is_stills])
    for video_id, name, taken_at in pictures.values_list("video", "name", "taken_at"):
        names[video_id].append(name)
        if taken_at is None or not videos[video_id].frames_are_linked:
            untimed.add(video_id)
    files = defaultdict(list)
    for pk, video in videos.items():
        is_dated = bool(video.recorded_at) or video.timecode is not None or video.placing == Placing.FIXED
        is_timed = pk not in untimed
        file = SyncedFile(pk, video.offset, video.clock, names[pk], is_timed, video.recording_id, is_dated)
        files[video.recording.camera_id].append(file)
    moments = [moment_of(point) for point in sync_points(pair.deployment_id)]
    either_way = [*moments, *(moment.reversed() for moment in moments)]
    return StereoFootage(pair, videos, CameraSync(files[pair.left_id], files[pair.right_id], either_way))
