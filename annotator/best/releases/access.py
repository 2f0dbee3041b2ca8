"""A release holds a best ground truth, so it is for the same people."""

from django.shortcuts import get_object_or_404

from annotator.best.access import ROLE
from annotator.best.releases.models import Release
from annotator.projects.access import Visitor, require


def get_release(user: Visitor, release_id: int) -> Release:
    release = get_object_or_404(Release.objects.select_related("project"), pk=release_id)
    require(user, release.project_id, ROLE)
    return release
