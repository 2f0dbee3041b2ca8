"""Annotators work blind, so a best ground truth is for experts and admins."""

from django.shortcuts import get_object_or_404

from annotator.best.models import BestGroundTruth
from annotator.groundtruth.access import has_blind_task, require_sighted
from annotator.projects.access import Visitor, require, role_of
from annotator.projects.models import Role, User
from annotator.videos.access import get_video
from annotator.videos.models import Video

ROLE = Role.EXPERT


def get_best(user: Visitor, best_id: int) -> BestGroundTruth:
    best = get_object_or_404(BestGroundTruth.objects.select_related("video"), pk=best_id)
    require(user, best.video.project_id, ROLE)
    require_sighted(user, Video.objects.filter(pk=best.video_id))
    return best


def get_video_to_judge(user: Visitor, video_id: int) -> Video:
    """Load a video for a page that shows where other people found its fish."""
    video = get_video(user, video_id, ROLE)
    require_sighted(user, Video.objects.filter(pk=video.pk))
    return video


def may_judge(user: User, video: Video) -> bool:
    """Whether `get_video_to_judge` would let this user in. Panels ask before showing a result."""
    return (role_of(user, video.project_id) or 0) >= ROLE and not has_blind_task(user, video)
