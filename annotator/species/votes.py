"""Casting and retracting votes, from whichever screen."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.projects import writing
from annotator.projects.models import Project, User
from annotator.projects.prepared import PreparedQuery
from annotator.species import consensus, queueing
from annotator.species.models import Answer, Label, Source, Vote


@PreparedQuery
def _earlier(user: int | None, screen: str, crops: set[int]) -> QuerySet[Vote, int]:
    return Vote.objects.filter(user=user, screen=screen, crop__in=crops).values_list("pk", flat=True)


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
    if earlier := _earlier(user and user.pk, screen, crop_ids):
        Vote.objects.filter(pk__in=earlier).delete()
    writing.insert(votes)
    if votes[0].source == Source.GAME:  # no player waits to see a consensus
        queueing.aggregation(project, gather=True)
    else:
        consensus.refresh(project, crop_ids)


@transaction.atomic
def retract(user: User | None, screen: str) -> None:
    """Take back all that this person said on a screen."""
    votes = Vote.objects.filter(user=user, screen=screen)
    crops = list(votes.values_list("crop__project", "crop"))
    votes.delete()
    for project in Project.objects.filter(pk__in={project_id for project_id, _ in crops}):
        consensus.refresh(project, {crop for project_id, crop in crops if project_id == project.pk})


@PreparedQuery
def _owners(crops: set[int]) -> QuerySet[Project]:
    """Once for each crop."""
    return Project.objects.filter(crops__in=crops).order_by()


def _project_of(crop_ids: set[int]) -> Project:
    owners = _owners(crop_ids)
    if len(owners) != len(crop_ids) or len(set(owners)) != 1:
        raise InputError("Some of these crops are no longer in the project. Reload the page.")
    return owners[0]


@PreparedQuery
def _labels(project: int, pks: set[int]) -> QuerySet[Label, tuple[int, int | None]]:
    return Label.objects.filter(project=project, pk__in=pks).values_list("pk", "merged_into")


def _check_labels(project: Project, votes: Sequence[Vote]) -> None:
    """A label that was merged while the screen was open stands for the one that it went into."""
    named = {pk for vote in votes for pk in (vote.label_id, vote.alternative_id) if pk}
    now: dict[int | None, int] = {pk: merged_into or pk for pk, merged_into in _labels(project.pk, named)}
    if len(now) != len(named):
        raise InputError("That label is not in this project. Reload the page.")
    for vote in votes:
        if vote.answer == Answer.IS and vote.label_id is None:
            raise InputError("Choose a label for the crop.")
        vote.label_id, vote.alternative_id = now.get(vote.label_id), now.get(vote.alternative_id)
        if vote.alternative_id == vote.label_id:
            vote.alternative_id = None
