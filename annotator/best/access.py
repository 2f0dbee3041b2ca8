"""Annotators work blind, so a best ground truth is for experts and admins."""

from django.shortcuts import get_object_or_404

from annotator.best.models import BestGroundTruth
from annotator.projects.access import Visitor, require
from annotator.projects.models import Role

ROLE = Role.EXPERT


def get_best(user: Visitor, best_id: int) -> BestGroundTruth:
    best = get_object_or_404(BestGroundTruth.objects.select_related("video"), pk=best_id)
    require(user, best.video.project_id, ROLE)
    return best
