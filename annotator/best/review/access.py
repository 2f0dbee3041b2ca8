from typing import TypeVar

from django.shortcuts import get_object_or_404

from annotator.best.access import ROLE
from annotator.best.review.models import GoldStretch, Ruling
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import Visitor, require

Row = TypeVar("Row", Ruling, GoldStretch, GroundTruth)


def get_for_review(user: Visitor, model: type[Row], pk: int) -> Row:
    """Load a row for an expert. Any expert of the project may change what another has decided."""
    row = get_object_or_404(model.objects.select_related("video"), pk=pk)
    require(user, row.video.project_id, ROLE)
    return row
