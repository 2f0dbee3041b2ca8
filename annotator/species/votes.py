"""Casting and retracting votes, from whichever screen."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.species import consensus, queueing
from annotator.species.models import Answer, Crop, Source, Vote


@transaction.atomic
def cast(user: User | None, votes: Iterable[Vote], screen: str) -> None:
    """Store unsaved votes, each with its crop, answer, label and source.

    They replace what this person said about the same crops on this screen, so repeating is harmless.
    """
    votes = list(votes)
    if not votes:
        return
    crop_ids = {vote.crop_id for vote in votes}
    project = _project_of(crop_ids)
    _check_labels(project, votes)
    for vote in votes:
        vote.pk, vote.user, vote.screen = None, user, screen
        vote.expert = vote.expert or vote.source == Source.EXPERT
    Vote.objects.filter(user=user, screen=screen, crop__in=crop_ids).delete()
    Vote.objects.bulk_create(votes)
    if votes[0].source == Source.GAME:  # A player is not shown the consensus, so it can be updated later.
        queueing.aggregation(project, gather=True)
    else:
        consensus.refresh(project, crop_ids)


@transaction.atomic
def retract(user: User | None, screen: str) -> None:
    """Take back all that this person said on a screen."""
    votes = Vote.with_deleted.filter(user=user, screen=screen)
    crops = list(votes.values_list("crop__project", "crop"))
    votes.delete()
    for project in Project.objects.filter(pk__in={project_id for project_id, _ in crops}):
        consensus.refresh(project, {crop for project_id, crop in crops if project_id == project.pk})


def _project_of(crop_ids: set[int]) -> Project:
    crops = Crop.objects.filter(pk__in=crop_ids)
    owners = list(Project.objects.filter(crops__in=crops).order_by())  # once for each crop
    if len(owners) != len(crop_ids) or len(set(owners)) != 1:
        raise InputError("Some of these crops are no longer in the project. Reload the page.")
    return owners[0]


def _check_labels(project: Project, votes: Sequence[Vote]) -> None:
    """Check the votes' labels. One that was merged while the screen was open becomes its new label."""
    named = {pk for vote in votes for pk in (vote.label_id, vote.alternative_id) if pk}
    labels = project.labels.filter(pk__in=named).values_list("pk", "merged_into")
    current_id: dict[int | None, int] = {pk: merged_into or pk for pk, merged_into in labels}
    if len(current_id) != len(named):
        raise InputError("That label is not in this project. Reload the page.")
    for vote in votes:
        if vote.answer == Answer.IS and vote.label_id is None:
            raise InputError("Choose a label for the crop.")
        vote.label_id, vote.alternative_id = (
            current_id.get(vote.label_id),
            current_id.get(vote.alternative_id),
        )
        if vote.alternative_id == vote.label_id:
            vote.alternative_id = None
