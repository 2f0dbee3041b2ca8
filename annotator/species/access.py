from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require
from annotator.projects.models import Role
from annotator.species.models import Batch, Crop, Label


def get_crop(user: Visitor, crop_id: int, role: Role = Role.ANNOTATOR) -> Crop:
    crop = get_object_or_404(Crop.objects.select_related("project"), pk=crop_id)
    require(user, crop.project_id, role)
    return crop


def get_label(user: Visitor, label_id: int, role: Role = Role.ANNOTATOR) -> Label:
    label = get_object_or_404(Label.objects.select_related("project", "taxon"), pk=label_id)
    require(user, label.project_id, role)
    return label


def get_batch(user: Visitor, batch_id: int) -> Batch:
    batch = get_object_or_404(Batch.objects.select_related("project"), pk=batch_id)
    require(user, batch.project_id, Role.ADMIN)
    return batch
