"""Each crop's consensus, from the table of votes."""

from collections.abc import Collection

from annotator.projects.models import Project
from annotator.species.models import Answer, Crop, Vote


def refresh(project: Project, crop_ids: Collection[int]) -> None:
    Crop.objects.filter(pk__in=crop_ids).update(label=None, confidence=0, gold=False, bad=False)
    votes = Vote.objects.filter(crop__in=crop_ids, answer__in=[Answer.IS, Answer.BAD])
    for vote in votes.order_by("expert", "pk"):
        Crop.objects.filter(pk=vote.crop_id).update(
            label=vote.label_id, confidence=1, gold=vote.expert, bad=vote.answer == Answer.BAD
        )
