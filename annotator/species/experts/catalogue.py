"""The project's labels, with what an expert needs in order to name or merge them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, Q

from annotator.projects.models import Project
from annotator.species import selectors
from annotator.species.models import Answer, Crop, Label, Vote

PICTURES = 3


@dataclass(frozen=True)
class Hint:
    """The name that experts most often gave to the crops of an unnamed label: `count` times in `total`."""

    name: str
    count: int
    total: int


@dataclass(frozen=True)
class Entry:
    label: Label
    crops: int
    pictures: list[Crop]
    hint: Hint | None


def ordered(project: Project) -> list[Label]:
    """The project's labels: first the unnamed ones from largest to smallest, then the others by name."""
    labels = selectors.labels(project).select_related("author")
    largest_first = labels.annotate(size=Count("crops", filter=~Q(crops__video__deleted=True))).order_by(
        "-size", "pk"
    )
    return sorted(largest_first, key=lambda each: each.title if each.taxon else "")


def entries(labels: Sequence[Label]) -> list[Entry]:
    sizes = dict(Crop.objects.filter(label__in=labels).values_list("label").annotate(Count("pk")))
    pictures, hints = selectors.pictures_of(labels, PICTURES), _hints(labels)
    representatives = Crop.objects.in_bulk(
        [label.representative_id for label in labels if label.representative_id]
    )

    def shown(label: Label) -> list[Crop]:
        # Experts may have overruled every vote for a label, but it still needs a picture.
        return pictures[label.pk] or (
            [representatives[label.representative_id]] if label.representative_id in representatives else []
        )

    return [Entry(each, sizes.get(each.pk, 0), shown(each), hints.get(each.pk)) for each in labels]


def _hints(labels: Sequence[Label]) -> dict[int, Hint]:
    unnamed = [label for label in labels if not label.taxon_id]
    votes = Vote.objects.filter(
        label__in=unnamed, answer=Answer.IS, crop__gold=True, crop__label__taxon__isnull=False
    )
    counts = votes.values_list("label", "crop__label__taxon__name").annotate(
        count=Count("crop", distinct=True)
    )
    hints: dict[int, Hint] = {}
    for pk, name, count in counts.order_by("-count", "crop__label__taxon__name"):
        best = hints.get(pk, Hint(name, count, 0))
        hints[pk] = Hint(best.name, best.count, best.total + count)
    return hints


def by_likeness(entry: Entry, others: Sequence[Entry]) -> list[Entry]:
    def points(each: Entry) -> np.ndarray:
        return selectors.unpack(crop.point for crop in each.pictures if crop.cluster_id)

    own = points(entry)

    def distance(other: Entry) -> float:
        theirs = points(other)
        return float(np.linalg.norm(own.mean(0) - theirs.mean(0))) if len(own) and len(theirs) else np.inf

    return sorted(others, key=distance)
