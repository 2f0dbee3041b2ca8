"""Saving and undoing a screen's answer."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotator.core.cleaning import read_marks
from annotator.core.errors import InputError
from annotator.species import labels, selectors, votes
from annotator.species.cleaning.models import IDS, CleaningScreen
from annotator.species.models import Answer, Crop, Label, Reference, Source, Vote


@transaction.atomic
def answer(
    screen: CleaningScreen,
    *,
    different: Sequence[int] = (),
    bad: Sequence[int] = (),
    ignore_from: int | None = None,
    unloaded: Sequence[int] = (),
    label: int | None = None,
    new_label: str | None = None,
    clicks: int = 0,
    seconds: float = 0,
) -> Label | None:
    """Replace any earlier answer on this screen, and return the label that its unmarked crops were given."""
    screen = _locked(screen)
    marks = read_marks(screen.crops[0], screen.crops[1:], different, bad, ignore_from, unloaded)
    present = set(Crop.objects.filter(pk__in=screen.crops).values_list("pk", flat=True))
    same = [crop for crop in marks.same if crop in present]
    chosen = _chosen(screen, label, new_label, same[0]) if same else None
    answers = [
        (Answer.IS, same, chosen),
        (Answer.IS_NOT, marks.different, chosen),
        (Answer.BAD, marks.bad, None),
    ]
    new_votes = [
        Vote(crop_id=crop, answer=kind, label=named, source=Source.CLEANING)
        for kind, crops, named in answers
        for crop in crops
        if crop in present
    ]
    votes.retract(screen.user, screen.vote_key)
    votes.cast(screen.user, new_votes, screen.vote_key)
    screen.settled = np.array(same + marks.bad, IDS).tobytes()
    screen.answered_at, screen.clicks, screen.seconds = timezone.now(), clicks, seconds
    screen.save()
    _drop_unused_label(screen)
    return chosen


@transaction.atomic
def undo(screen: CleaningScreen) -> None:
    screen = _locked(screen)
    votes.retract(screen.user, screen.vote_key)
    screen.settled, screen.answered_at, screen.clicks, screen.seconds = b"", None, 0, 0
    screen.opened_at = timezone.now()
    screen.save()
    _drop_unused_label(screen)


def _locked(screen: CleaningScreen) -> CleaningScreen:
    return CleaningScreen.objects.select_for_update().get(pk=screen.pk)


def _chosen(screen: CleaningScreen, label: int | None, name: str | None, picture: int) -> Label:
    """The label with this id, or else the one with this name, which is created if it does not exist."""
    if (label is None) == (name is None):
        raise InputError("Choose a label, or make a new one.")
    if name is None:
        found = screen.project.labels.filter(pk=label or 0).first()
        if found is None:
            raise InputError("That label is no longer in this project. Choose another.")
        return found.current
    name = " ".join(name.split())
    if (made := screen.made_label) and made.name == name:
        return made.current
    for existing in selectors.labels(screen.project):
        if existing.title.casefold() == name.casefold():
            return existing
    votes.retract(screen.user, screen.vote_key)
    _drop_unused_label(screen)
    screen.made_label = labels.new_label(screen.project, screen.user, name, Crop.objects.get(pk=picture))
    return screen.made_label


def _drop_unused_label(screen: CleaningScreen) -> None:
    """Delete the label that this screen created, unless anyone has since used, named or merged it."""
    made = screen.made_label
    if made is None or made.taxon_id or made.merged_into_id:
        return
    uses = (
        Vote.with_deleted.filter(Q(label=made) | Q(alternative=made)),
        Reference.with_deleted.filter(label=made),
    )
    if not any(use.exists() for use in uses) and not Label.objects.filter(merged_into=made).exists():
        screen.made_label = None
        made.delete()
