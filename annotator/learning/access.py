from django.shortcuts import get_object_or_404

from annotator.learning.models import TrainedModel
from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role

ROLE = Role.ADMIN


def get_trained_model(user: Visitor, model_id: int) -> TrainedModel:
    model = get_object_or_404(TrainedModel.objects.select_related("project", "created_by"), pk=model_id)
    require_role(user, model.project_id, ROLE)
    return model
