"""Where a project's cleaning stands, as arrays with a row for each clustered crop."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints
from annotator.core.cleaning import UNLABELLED, Known
from annotator.projects.models import Project, User
from annotator.species import selectors
from annotator.species.cleaning.models import IDS
from annotator.species.models import Answer, Crop, Vote

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class State:
    ids: Ints
    known: Known
    bad: Mask
    opinions: Ints  # the screens that settled it; 1 if it was settled only elsewhere
    mine: Mask

    def mask(self, ids: Iterable[int]) -> Mask:
        return np.isin(self.ids, np.fromiter(ids, np.int64))

    @property
    def progress(self) -> dict[str, int]:
        return {
            "total": len(self.ids),
            "covered": int((self.opinions > 0).sum()),
            "mine": int(self.mine.sum()),
        }


def read_state(project: Project, user: User) -> State:
    ids, points = selectors.points(project)
    labels = list(project.labels.values_list("pk", flat=True))
    labelled = _by_row(ids, Crop.objects.filter(label__in=labels).values_list("pk", "label"))
    label = np.full(len(ids), UNLABELLED)
    label[labelled[:, 0]] = labelled[:, 1]
    refusals = Vote.objects.filter(label__in=labels, answer=Answer.IS_NOT).values_list("crop", "label")
    bad = np.isin(ids, list(project.crops.filter(bad=True).values_list("pk", flat=True)))

    screens = list(project.cleaning_screens.exclude(answered_at=None).values_list("user", "settled"))
    everyone = np.sort(np.frombuffer(b"".join(settled for _, settled in screens), IDS))
    mine = np.frombuffer(b"".join(settled for who, settled in screens if who == user.pk), IDS)
    opinions = np.searchsorted(everyone, ids, "right") - np.searchsorted(everyone, ids)
    opinions = np.maximum(opinions, bad | (label != UNLABELLED))
    return State(ids, Known(points, label, _by_row(ids, refusals)), bad, opinions, np.isin(ids, mine))


def _by_row(ids: Ints, pairs: Iterable[Any]) -> Ints:
    """(crop id, value) pairs as (row, value), without the crops that wait to be clustered."""
    table = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)
    table = table[np.isin(table[:, 0], ids)]
    table[:, 0] = np.searchsorted(ids, table[:, 0])
    return table
