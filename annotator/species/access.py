"""Loads crops, labels, uploads, cleaning screens and sheets, and checks that the user may see them."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role
from annotator.species.models import Batch, CleaningScreen, Crop, Label, Sheet


def get_crop(user: Visitor, crop_id: int, role: Role = Role.ANNOTATOR) -> Crop:
    crop = get_object_or_404(Crop.objects.select_related("project"), pk=crop_id)
    require_role(user, crop.project_id, role)
    return crop


def get_label(user: Visitor, label_id: int, role: Role = Role.ANNOTATOR) -> Label:
    label = get_object_or_404(Label.objects.select_related("project", "taxon"), pk=label_id)
    require_role(user, label.project_id, role)
    return label


def get_batch(user: Visitor, batch_id: int) -> Batch:
    batch = get_object_or_404(Batch.objects.select_related("project"), pk=batch_id)
    require_role(user, batch.project_id, Role.ADMIN)
    return batch


CLEANING_ROLE = Role.ANNOTATOR


def get_cleaning_screen(user: Visitor, screen_id: int) -> CleaningScreen:
    """Load a cleaning screen. Only the person to whom it was handed can see it."""
    screens = CleaningScreen.objects.select_related("project", "user")
    screen = get_object_or_404(screens, pk=screen_id, user=user.pk)
    require_role(user, screen.project_id, CLEANING_ROLE)
    return screen


def get_sheet(user: Visitor, sheet_id: int) -> Sheet:
    """Load a sheet. Only the expert to whom it was dealt can see it."""
    sheet = get_object_or_404(Sheet.objects.select_related("project", "expert"), pk=sheet_id)
    require_role(user, sheet.project_id, Role.EXPERT)
    if sheet.expert_id != user.pk:
        raise Http404
    return sheet
