"""Handing out screens."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
from django.utils import timezone

from annotator.core import cleaning
from annotator.core.annotation import Ints
from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.species.cleaning import selectors
from annotator.species.cleaning.models import CleaningMode
from annotator.species.cleaning.state import Mask, State, ids_of, read_state
from annotator.species.models import Crop

LEASE = timedelta(minutes=10)  # how long an open screen steers other people elsewhere
CHOOSERS = {
    CleaningMode.GROUPS.value: cleaning.largest,
    CleaningMode.RARE.value: cleaning.rarest,
    CleaningMode.CLUSTER.value: cleaning.central,
}


def offer(
    project: Project,
    user: User,
    mode: str = CleaningMode.GROUPS,
    holding: Sequence[int] = (),
    crop: int | None = None,
    cluster: int | None = None,
) -> dict[str, Any]:
    """Create the user's next screen, which shares no crop with the screens that they are `holding`."""
    state = read_state(project, user)
    held = project.cleaning_screens.filter(user=user, pk__in=holding, answered_at=None)
    usable = ~state.bad & ~state.mask(chain.from_iterable(held.values_list("crops", flat=True)))
    if mode == CleaningMode.NEIGHBOURS:
        free = np.flatnonzero(_unanswered(state, ~state.bad) & usable)
        rows = cleaning.around(state.known, _row_of(state, crop), free)
    else:
        if mode == CleaningMode.CLUSTER:
            free = np.flatnonzero(_unanswered(state, _members(project, state, cluster)) & usable)
        else:
            free = _least_seen(project, user, state, usable)
        if not len(free):
            return {"screen": None, "progress": state.progress}
        rows = CHOOSERS[mode](state.known, free)
    screen = project.cleaning_screens.create(
        user=user, mode=mode, crops=state.ids[rows].tolist(), second_opinion=bool(state.opinions[rows].all())
    )
    return {"screen": selectors.screen_json(screen, state), "progress": state.progress}


def _row_of(state: State, crop: int | None) -> int:
    if crop is None:
        raise InputError("Say which crop's neighbours you want.")
    if crop not in state.ids:
        raise InputError("That crop is not in this project, or is still being clustered.")
    return int(np.searchsorted(state.ids, crop))


def _members(project: Project, state: State, cluster: int | None) -> Mask:
    if cluster is None or not project.clusters.filter(pk=cluster).exists():
        raise InputError("That cluster is not in this project. It may have been regrouped.")
    return state.mask(Crop.objects.filter(cluster=cluster, bad=False).values_list("pk", flat=True))


def _unanswered(state: State, asked_for: Mask) -> Mask:
    """The crops asked for that the user has not answered.

    If the user has answered them all, they have come back to look again, so they get them all.
    """
    left = asked_for & ~state.mine
    return left if left.any() else asked_for


def _least_seen(project: Project, user: User, state: State, usable: Mask) -> Ints:
    """Of the crops that the user has not answered, the rows of those with the fewest opinions.

    A screen that someone else has open counts as an opinion.
    """
    others = project.cleaning_screens.filter(answered_at=None, opened_at__gt=timezone.now() - LEASE)
    leased = state.mask(chain.from_iterable(others.exclude(user=user).values_list("crops", flat=True)))
    seen, usable = state.opinions + leased, usable & ~state.mine
    if seen[usable].all():
        usable &= ~np.isin(state.ids, ids_of(project.crops.filter(gold=True)))
    rows = np.flatnonzero(usable)
    return rows[seen[rows] == seen[rows].min()] if len(rows) else rows
