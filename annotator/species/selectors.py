"""Reading crops, labels and their pictures."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max, OuterRef, QuerySet, Subquery, Sum
from django.urls import reverse
from numpy.typing import NDArray

from annotator.jobs.models import UNFINISHED, Job
from annotator.projects.models import Project
from annotator.species.models import SUREST_FIRST, Crop, CropKind, Label, Reference, Setup
from annotator.species.queueing import crops_key

FLOATS = "<f4"


class Points(NamedTuple):
    ids: NDArray[np.int64]  # ascending
    points: NDArray[np.float32]  # a row for each id; Euclidean distance is likeness


def setup(project: Project) -> Setup:
    return Setup.objects.filter(project=project).first() or Setup(project=project)


def jobs_on_crops(project: Project) -> QuerySet[Job]:
    """The jobs that are adding or clustering crops, or are waiting to."""
    return project.jobs.filter(key=crops_key(project), state__in=UNFINISHED)


def crops(project: Project) -> QuerySet[Crop]:
    """The project's crops, without its reference pictures."""
    return project.crops.exclude(kind=CropKind.REFERENCE)


def labels(project: Project | int) -> QuerySet[Label]:
    """The project's labels, without those that were merged into others."""
    return Label.objects.filter(project=project, merged_into=None).select_related("taxon").order_by("pk")


def unpack(rows: Iterable[Any]) -> NDArray[np.float32]:
    """Packed points or features as a read-only matrix."""
    packed = list(rows)
    return np.frombuffer(b"".join(packed), FLOATS).reshape(len(packed), -1 if packed else 0)


def points(project: Project) -> Points:
    """The point of every clustered crop, including bad images.

    The arrays are cached, so do not change them.
    """
    state = project.crops.filter(cluster__isnull=False).aggregate(Count("pk"), Sum("pk"), Max("cluster"))
    return _points(project.pk, (project.created_at, *state.values()))


@lru_cache(maxsize=4)
def _points(project_id: int, _state: tuple[object, ...]) -> Points:
    clustered = Crop.objects.filter(project=project_id, cluster__isnull=False)
    rows = sorted(clustered.values_list("pk", "point"))
    return Points(np.array([pk for pk, _ in rows], np.int64), unpack(point for _, point in rows))


def pictures_of(wanted_labels: Iterable[Label], count: int = 3) -> defaultdict[int, list[Crop]]:
    """Up to `count` crops for each label's id.

    The experts' reference pictures come first, then the crop that the label was made from, then its most
    certain crops.
    """
    made_from = {label.pk: label.representative_id for label in wanted_labels}
    references = Reference.objects.filter(label__in=made_from).select_related("crop")
    representatives = Crop.objects.filter(pk__in=[pk for pk in made_from.values() if pk], bad=False)
    # This is one index lookup for each label and rank. A window function would sort every labelled crop.
    ranked = Crop.objects.filter(label=OuterRef("pk")).order_by(*SUREST_FIRST).values("pk")
    places = Label.objects.filter(pk__in=made_from).values_list(
        *(Subquery(ranked[n : n + 1]) for n in range(count))
    )
    surest = Crop.objects.filter(pk__in=[pk for row in places for pk in row if pk])
    by_id = representatives.in_bulk()
    candidates: list[tuple[int | None, Crop]] = [(each.label_id, each.crop) for each in references]
    candidates += [
        (pk, crop) for pk, at in made_from.items() if (crop := by_id.get(at)) and crop.label_id in (None, pk)
    ]
    candidates += [(crop.label_id, crop) for crop in surest.order_by(*SUREST_FIRST)]
    pictures: defaultdict[int, list[Crop]] = defaultdict(list)
    for pk, crop in candidates:
        if pk and len(pictures[pk]) < count and crop not in pictures[pk]:
            pictures[pk].append(crop)
    return pictures


def picture_url(crop_id: int) -> str:
    return reverse("species:picture", args=[crop_id])


def crop_json(crop: Crop) -> dict[str, Any]:
    """What a screen needs to show a crop. It makes no query, and includes nothing that reveals the label."""
    moment = reverse("species:moment", args=[crop.pk]) if crop.video_id else None
    return {"id": crop.pk, "url": picture_url(crop.pk), "moment": moment}
