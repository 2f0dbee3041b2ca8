"""Annotators work blind: they see their own ground truths and shared ones. Experts see all."""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import require
from annotator.projects.models import Role, User
from annotator.videos.models import Video


def ground_truths_of(user: User, video: Video) -> QuerySet[GroundTruth]:
    ground_truths = video.ground_truths.select_related("author")
    if require(user, video.project_id, Role.ANNOTATOR) >= Role.EXPERT:
        return ground_truths
    return ground_truths.filter(Q(author=user) | Q(shared=True, gold=False))


def get_ground_truth(user: User, ground_truth_id: int) -> GroundTruth:
    video = get_object_or_404(Video.objects.select_related("project"), ground_truths=ground_truth_id)
    return get_object_or_404(ground_truths_of(user, video), pk=ground_truth_id)
