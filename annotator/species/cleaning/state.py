"""Where a project's cleaning stands, as arrays with a row for each clustered crop."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Aggregate, QuerySet, TextField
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


def read_state(project: Project, user: User) -> State:
    ids, points = selectors.points(project)
    labels = list(project.labels.values_list("pk", flat=True))
    labelled = _by_row(ids, Crop.objects.filter(label__in=labels), "pk")
    label = np.full(len(ids), UNLABELLED)
    label[labelled[:, 0]] = labelled[:, 1]
    refused = _by_row(ids, Vote.objects.filter(label__in=labels, answer=Answer.IS_NOT), "crop")
    bad = np.isin(ids, ids_of(project.crops.filter(bad=True)))

    screens = list(project.cleaning_screens.exclude(answered_at=None).values_list("user", "settled"))
    everyone = np.sort(np.frombuffer(b"".join(settled for _, settled in screens), IDS))
    mine = np.frombuffer(b"".join(settled for who, settled in screens if who == user.pk), IDS)
    opinions = np.searchsorted(everyone, ids, "right") - np.searchsorted(everyone, ids)
    opinions = np.maximum(opinions, bad | (label != UNLABELLED))
    return State(ids, Known(points, label, refused), bad, opinions, np.isin(ids, mine))


class _Joined(Aggregate):
    """Joins ids into one string in the database.

    Passing 100,000 separate rows to Python takes longer than all the other work for a screen.
    """

    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def _split(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


def ids_of(crops: QuerySet[Crop]) -> Ints:
    return _split(crops.aggregate(ids=_Joined("pk"))["ids"])


def _by_row(ids: Ints, labelled: QuerySet[Crop] | QuerySet[Vote], crop: str) -> Ints:
    """Pairs of a crop's row in `ids` and its label. Crops that are not yet clustered are left out."""
    groups = [
        (_split(joined), pk) for pk, joined in labelled.values_list("label").annotate(ids=_Joined(crop))
    ]
    table = np.vstack(
        [np.zeros((0, 2), np.int64), *(np.column_stack(np.broadcast_arrays(*each)) for each in groups)]
    )
    table = table[np.isin(table[:, 0], ids)]
    table[:, 0] = np.searchsorted(ids, table[:, 0])
    return table
