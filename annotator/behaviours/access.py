from django.shortcuts import get_object_or_404

from annotator.behaviours.models import Dataset
from annotator.groundtruth.access import require_sighted
from annotator.projects.access import Visitor, require
from annotator.projects.models import Role


def get_dataset(user: Visitor, dataset_id: int, role: Role = Role.EXPERT) -> Dataset:
    dataset = get_object_or_404(Dataset.objects.select_related("project", "author"), pk=dataset_id)
    require(user, dataset.project_id, role)
    require_sighted(user, dataset.project.videos.filter(pk__in=dataset.samples.values("video")))
    return dataset
