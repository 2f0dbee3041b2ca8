"""Annotators work blind, so a best ground truth, its review and its releases are for experts and admins."""

from typing import TypeVar

from django.shortcuts import get_object_or_404

from annotator.best.models import BestGroundTruth, GoldStretch, Release, Ruling
from annotator.groundtruth.access import has_blind_task, require_no_blind_task
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import Visitor, require_role, role_in_project
from annotator.projects.models import Role, User
from annotator.videos.access import get_video
from annotator.videos.models import Video

REVIEW_ROLE = Role.EXPERT


def get_best_version(user: Visitor, best_id: int) -> BestGroundTruth:
    best = get_object_or_404(BestGroundTruth.objects.select_related("video"), pk=best_id)
    require_role(user, best.video.project_id, REVIEW_ROLE)
    require_no_blind_task(user, Video.objects.filter(pk=best.video_id))
    return best


def get_video_to_judge(user: Visitor, video_id: int) -> Video:
    """Load a video for a page that shows where other people found its fish."""
    video = get_video(user, video_id, REVIEW_ROLE)
    require_no_blind_task(user, Video.objects.filter(pk=video.pk))
    return video


def may_judge(user: User, video: Video) -> bool:
    """Whether `get_video_to_judge` would let this user in. Panels ask before showing a result."""
    return (role_in_project(user, video.project_id) or 0) >= REVIEW_ROLE and not has_blind_task(user, video)


ReviewRow = TypeVar("ReviewRow", Ruling, GoldStretch, GroundTruth)


def get_for_review(user: Visitor, model: type[ReviewRow], pk: int) -> ReviewRow:
    """Load a row for an expert. Any expert of the project may change what another has decided."""
    row = get_object_or_404(model.objects.select_related("video"), pk=pk)
    require_role(user, row.video.project_id, REVIEW_ROLE)
    return row


def get_release(user: Visitor, release_id: int) -> Release:
    release = get_object_or_404(Release.objects.select_related("project"), pk=release_id)
    require_role(user, release.project_id, REVIEW_ROLE)
    return release
