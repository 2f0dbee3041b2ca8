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
from annotator.species.cleaning.state import Mask, State, read_state

LEASE = timedelta(minutes=10)  # how long an open screen steers other people elsewhere


def offer(
    project: Project,
    user: User,
    mode: str = CleaningMode.GROUPS,
    holding: Sequence[int] = (),
    crop: int | None = None,
    cluster: int | None = None,
) -> dict[str, Any]:
    state = read_state(project, user)
    held = project.cleaning_screens.filter(user=user, pk__in=holding, answered_at=None)
    usable = ~state.bad & ~state.mask(chain.from_iterable(held.values_list("crops", flat=True)))
    if mode == CleaningMode.NEIGHBOURS:
        free = np.flatnonzero(usable & ~state.mine if (~state.bad & ~state.mine).any() else usable)
        representative = _row_of(state, crop)
    else:
        if mode == CleaningMode.CLUSTER:
            free = _of_cluster(project, state, usable, cluster)
        else:
            free = _least_seen(project, user, state, usable)
        if not len(free):
            return {"screen": None, "progress": state.progress}
        choose = {CleaningMode.CLUSTER: cleaning.central, CleaningMode.RARE: cleaning.rarest}
        representative = choose.get(CleaningMode(mode), cleaning.commonest)(state.known, free)
    rows = [representative, *cleaning.grid(state.known, representative, free)]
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


def _of_cluster(project: Project, state: State, usable: Mask, cluster: int | None) -> Ints:
    if cluster is None or not project.clusters.filter(pk=cluster).exists():
        raise InputError("That cluster is not in this project. It may have been regrouped.")
    members = state.mask(project.crops.filter(cluster=cluster).values_list("pk", flat=True))
    return np.flatnonzero(members & usable & ~state.mine)


def _least_seen(project: Project, user: User, state: State, usable: Mask) -> Ints:
    """Of the crops that this person has not answered, those with the fewest opinions, given or under way."""
    others = project.cleaning_screens.filter(answered_at=None, opened_at__gt=timezone.now() - LEASE)
    leased = state.mask(chain.from_iterable(others.exclude(user=user).values_list("crops", flat=True)))
    seen, usable = state.opinions + leased, usable & ~state.mine
    if seen[usable].all():
        usable &= ~state.mask(project.crops.filter(gold=True).values_list("pk", flat=True))
    rows = np.flatnonzero(usable)
    return rows[seen[rows] == seen[rows].min()] if len(rows) else rows
