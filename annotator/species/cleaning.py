"""Cluster cleaning: hands out screens of similar crops, and saves or undoes the answer to each.

A project's progress is read as arrays with a row for each clustered crop.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Aggregate, Q, QuerySet, TextField
from django.utils import timezone
from numpy.typing import NDArray

from annotator.core.annotation import Ints
from annotator.core.crops import grids
from annotator.core.crops.grids import UNLABELLED, CropMap, rank_labels, read_marks
from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.species import labels, selectors, votes
from annotator.species.models import (
    ID_DTYPE,
    CleaningMode,
    CleaningScreen,
    Crop,
    Label,
    Reference,
    Vote,
    VoteAnswer,
    VoteSource,
)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class CleaningState:
    ids: Ints
    known: CropMap
    bad: Mask
    opinions: Ints  # how many screens settled each crop; 1 if it was settled only in another way
    mine: Mask  # the crops that this user has settled

    def mask(self, ids: Iterable[int]) -> Mask:
        return np.isin(self.ids, np.fromiter(ids, np.int64))

    @property
    def progress(self) -> dict[str, int]:
        return {
            "total": len(self.ids),
            "covered": int((self.opinions > 0).sum()),
            "mine": int(self.mine.sum()),
        }


def read_cleaning_state(project: Project, user: User) -> CleaningState:
    ids, points = selectors.crop_points(project)
    labels = list(project.labels.values_list("pk", flat=True))
    labelled = _labels_by_row(ids, Crop.objects.filter(label__in=labels), "pk")
    label = np.full(len(ids), UNLABELLED)
    label[labelled[:, 0]] = labelled[:, 1]
    refused = _labels_by_row(ids, Vote.objects.filter(label__in=labels, answer=VoteAnswer.IS_NOT), "crop")
    bad = np.isin(ids, _crop_ids(project.crops.filter(bad=True)))

    screens = list(project.cleaning_screens.exclude(answered_at=None).values_list("user", "settled"))
    everyone = np.sort(np.frombuffer(b"".join(settled for _, settled in screens), ID_DTYPE))
    mine = np.frombuffer(b"".join(settled for who, settled in screens if who == user.pk), ID_DTYPE)
    opinions = np.searchsorted(everyone, ids, "right") - np.searchsorted(everyone, ids)
    opinions = np.maximum(opinions, bad | (label != UNLABELLED))
    return CleaningState(ids, CropMap(points, label, refused), bad, opinions, np.isin(ids, mine))


class _JoinedIds(Aggregate):
    """Joins ids into one string in the database.

    Passing 100,000 separate rows to Python takes longer than all the other work for a screen.
    """

    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def _split_ids(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


def _crop_ids(crops: QuerySet[Crop]) -> Ints:
    return _split_ids(crops.aggregate(ids=_JoinedIds("pk"))["ids"])


def _labels_by_row(ids: Ints, labelled: QuerySet[Crop] | QuerySet[Vote], crop: str) -> Ints:
    """Pairs of a crop's row in `ids` and its label. Crops that are not yet clustered are left out."""
    groups = [
        (_split_ids(joined), pk)
        for pk, joined in labelled.values_list("label").annotate(ids=_JoinedIds(crop))
    ]
    table = np.vstack(
        [np.zeros((0, 2), np.int64), *(np.column_stack(np.broadcast_arrays(*each)) for each in groups)]
    )
    table = table[np.isin(table[:, 0], ids)]
    table[:, 0] = np.searchsorted(ids, table[:, 0])
    return table


LEASE = timedelta(minutes=10)  # how long an open screen steers other people elsewhere
CHOOSERS = {
    CleaningMode.GROUPS.value: grids.largest_group_screen,
    CleaningMode.RARE.value: grids.rarest_crop_screen,
    CleaningMode.CLUSTER.value: grids.cluster_screen,
}


def offer_screen(
    project: Project,
    user: User,
    mode: str = CleaningMode.GROUPS,
    holding: Sequence[int] = (),
    crop: int | None = None,
    cluster: int | None = None,
) -> dict[str, Any]:
    """Create the user's next screen, which shares no crop with the screens that they are `holding`."""
    state = read_cleaning_state(project, user)
    held = project.cleaning_screens.filter(user=user, pk__in=holding, answered_at=None)
    usable = ~state.bad & ~state.mask(chain.from_iterable(held.values_list("crops", flat=True)))
    if mode == CleaningMode.NEIGHBOURS:
        free = np.flatnonzero(_unanswered(state, ~state.bad) & usable)
        rows = grids.screen_around(state.known, _row_of(state, crop), free)
    else:
        if mode == CleaningMode.CLUSTER:
            free = np.flatnonzero(_unanswered(state, _cluster_members(project, state, cluster)) & usable)
        else:
            free = _least_seen(project, user, state, usable)
        if not len(free):
            return {"screen": None, "progress": state.progress}
        rows = CHOOSERS[mode](state.known, free)
    screen = project.cleaning_screens.create(
        user=user, mode=mode, crops=state.ids[rows].tolist(), second_opinion=bool(state.opinions[rows].all())
    )
    return {"screen": screen_json(screen, state), "progress": state.progress}


def _row_of(state: CleaningState, crop: int | None) -> int:
    if crop is None:
        raise InputError("Say which crop's neighbours you want.")
    if crop not in state.ids:
        raise InputError("That crop is not in this project, or is still being clustered.")
    return int(np.searchsorted(state.ids, crop))


def _cluster_members(project: Project, state: CleaningState, cluster: int | None) -> Mask:
    if cluster is None or not project.clusters.filter(pk=cluster).exists():
        raise InputError("That cluster is not in this project. It may have been regrouped.")
    return state.mask(Crop.objects.filter(cluster=cluster, bad=False).values_list("pk", flat=True))


def _unanswered(state: CleaningState, asked_for: Mask) -> Mask:
    """The crops asked for that the user has not answered.

    If the user has answered them all, they have come back to look again, so they get them all.
    """
    left = asked_for & ~state.mine
    return left if left.any() else asked_for


def _least_seen(project: Project, user: User, state: CleaningState, usable: Mask) -> Ints:
    """Of the crops that the user has not answered, the rows of those with the fewest opinions.

    A screen that someone else has open counts as an opinion.
    """
    others = project.cleaning_screens.filter(answered_at=None, opened_at__gt=timezone.now() - LEASE)
    leased = state.mask(chain.from_iterable(others.exclude(user=user).values_list("crops", flat=True)))
    seen, usable = state.opinions + leased, usable & ~state.mine
    if seen[usable].all():
        usable &= ~np.isin(state.ids, _crop_ids(project.crops.filter(gold=True)))
    rows = np.flatnonzero(usable)
    return rows[seen[rows] == seen[rows].min()] if len(rows) else rows


def labels_json(labels: Sequence[Label]) -> list[dict[str, Any]]:
    pictures = selectors.label_pictures(labels)
    return [
        {
            "id": label.pk,
            "name": label.title,
            "pictures": [selectors.picture_url(crop.pk) for crop in pictures[label.pk]],
        }
        for label in labels
    ]


def screen_json(screen: CleaningScreen, state: CleaningState) -> dict[str, Any]:
    crops = Crop.objects.only("video").in_bulk(screen.crops)
    first = screen.crops[0]
    if first not in crops or first not in state.ids:
        raise InputError("This screen's crops have been removed or are being regrouped. Reload the page.")
    likeliest = rank_labels(state.known, int(np.searchsorted(state.ids, first))).tolist()
    place = {label: number for number, label in enumerate(likeliest)}
    labels = sorted(
        selectors.current_labels(screen.project), key=lambda label: place.get(label.pk, len(place))
    )
    return {
        "id": screen.pk,
        "mode": screen.mode,
        "representative": selectors.crop_json(crops[first]),
        "crops": [selectors.crop_json(crops[pk]) for pk in screen.crops[1:] if pk in crops],
        "labels": labels_json(labels),
        "proposed": likeliest[0] if likeliest else None,
        "second_opinion": screen.second_opinion,
    }


@transaction.atomic
def answer_screen(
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
    screen = _lock_screen(screen)
    marks = read_marks(screen.crops[0], screen.crops[1:], different, bad, ignore_from, unloaded)
    present = set(Crop.objects.filter(pk__in=screen.crops).values_list("pk", flat=True))
    same = [crop for crop in marks.same if crop in present]
    chosen = _chosen_label(screen, label, new_label, same[0]) if same else None
    answers = [
        (VoteAnswer.IS, same, chosen),
        (VoteAnswer.IS_NOT, marks.different, chosen),
        (VoteAnswer.BAD, marks.bad, None),
    ]
    new_votes = [
        Vote(crop_id=crop, answer=kind, label=named, source=VoteSource.CLEANING)
        for kind, crops, named in answers
        for crop in crops
        if crop in present
    ]
    votes.retract_votes(screen.user, screen.vote_key)
    votes.cast_votes(screen.user, new_votes, screen.vote_key)
    screen.settled = np.array(same + marks.bad, ID_DTYPE).tobytes()
    screen.answered_at, screen.clicks, screen.seconds = timezone.now(), clicks, seconds
    screen.save()
    _drop_unused_label(screen)
    return chosen


@transaction.atomic
def undo_screen(screen: CleaningScreen) -> None:
    screen = _lock_screen(screen)
    votes.retract_votes(screen.user, screen.vote_key)
    screen.settled, screen.answered_at, screen.clicks, screen.seconds = b"", None, 0, 0
    screen.opened_at = timezone.now()
    screen.save()
    _drop_unused_label(screen)


def _lock_screen(screen: CleaningScreen) -> CleaningScreen:
    return CleaningScreen.objects.select_for_update().get(pk=screen.pk)


def _chosen_label(screen: CleaningScreen, label: int | None, name: str | None, picture: int) -> Label:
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
    for existing in selectors.current_labels(screen.project):
        if existing.title.casefold() == name.casefold():
            return existing
    votes.retract_votes(screen.user, screen.vote_key)
    _drop_unused_label(screen)
    screen.made_label = labels.create_label(screen.project, screen.user, name, Crop.objects.get(pk=picture))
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
