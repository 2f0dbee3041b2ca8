"""Annotators may ask for help on any one video. Running the detector on a whole project is for admins."""

from annotator.core.errors import InputError
from annotator.groundtruth.access import has_blind_task, may_edit
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import Visitor
from annotator.projects.models import Role, User
from annotator.videos.access import get_video
from annotator.videos.models import Video, VideoState

PROJECT_ROLE = Role.ADMIN


def get_playable_video(user: Visitor, video_id: int, role: Role = Role.ANNOTATOR) -> Video:
    video = get_video(user, video_id, role)
    if video.state != VideoState.READY:
        raise InputError(f"{video.name} cannot be played yet, so its frames cannot be analysed.")
    return video


def get_video_to_follow(user: Visitor, video_id: int) -> Video:
    video = get_playable_video(user, video_id)
    if not video.frames_are_linked:
        raise InputError(
            "The pictures of an image set are unrelated, so no fish can be followed across them."
        )
    return video


def get_video_to_detect(user: User, video_id: int) -> Video:
    """Load a video to run the detector on.

    Someone with a blind task on the video is refused, because a run reports what it found.
    """
    video = get_playable_video(user, video_id)
    if has_blind_task(user, video):
        raise InputError("Your task on this video is done without the detector. Submit or skip it first.")
    return video


def may_see_proposals(user: User, ground_truth: GroundTruth) -> bool:
    """Whether the detector's proposals are offered to someone who has this ground truth open."""
    return may_edit(user, ground_truth) and not ground_truth.blind
