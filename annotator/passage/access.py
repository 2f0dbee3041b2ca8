"""Annotators log crossings. Experts draw lines, review crossings and see the counts."""

from django.http import Http404

from annotator.groundtruth.access import require_no_blind_task
from annotator.passage.selectors import videos_sharing_line
from annotator.projects.access import Visitor
from annotator.projects.models import Role
from annotator.videos.access import get_video
from annotator.videos.models import Video

LOG_ROLE, ROLE = Role.ANNOTATOR, Role.EXPERT


def get_timed_video(user: Visitor, video_id: int, role: Role = ROLE) -> Video:
    video = get_video(user, video_id, role)
    if not video.frames_are_linked:
        raise Http404("No fish can be followed through an image set, so none crosses a line.")
    return video


def get_video_to_count(user: Visitor, video_id: int) -> Video:
    """Its counts show others' work on all of its camera's videos."""
    video = get_timed_video(user, video_id)
    require_no_blind_task(user, videos_sharing_line(video))
    return video
