from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require
from annotator.projects.models import Role
from annotator.species.experts.models import Sheet


def get_sheet(user: Visitor, sheet_id: int) -> Sheet:
    """Load a sheet. Only the expert to whom it was dealt can see it."""
    sheet = get_object_or_404(Sheet.objects.select_related("project", "expert"), pk=sheet_id)
    require(user, sheet.project_id, Role.EXPERT)
    if sheet.expert_id != user.pk:
        raise Http404
    return sheet
