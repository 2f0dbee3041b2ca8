"""Reads crops, labels and their pictures, and gathers what the Crops page and the Labels page show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.urls import reverse
from numpy.typing import NDArray

from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.projects.models import Project
from annotator.species.job_queue import crop_jobs_key
from annotator.species.models import SUREST_FIRST, Crop, CropKind, Label, Reference, Setup, Vote, VoteAnswer

POINT_DTYPE = "<f4"


class CropPoints(NamedTuple):
    ids: NDArray[np.int64]  # ascending
    points: NDArray[np.float32]  # a row for each id; Euclidean distance is likeness


def species_setup(project: Project) -> Setup:
    return Setup.objects.filter(project=project).first() or Setup(project=project)


def jobs_on_crops(project: Project) -> QuerySet[Job]:
    """The jobs that are adding or clustering crops, or are waiting to."""
    return project.jobs.filter(key=crop_jobs_key(project), state__in=UNFINISHED)


def project_crops(project: Project) -> QuerySet[Crop]:
    """The project's crops, without its reference pictures."""
    return project.crops.exclude(kind=CropKind.REFERENCE)


def current_labels(project: Project | int) -> QuerySet[Label]:
    """The project's labels, without those that were merged into others."""
    return Label.objects.filter(project=project, merged_into=None).select_related("taxon").order_by("pk")


def unpack_points(rows: Iterable[Any]) -> NDArray[np.float32]:
    """Packed points or features as a read-only matrix."""
    packed = list(rows)
    return np.frombuffer(b"".join(packed), POINT_DTYPE).reshape(len(packed), -1 if packed else 0)


def crop_points(project: Project) -> CropPoints:
    """The point of every clustered crop, including bad images.

    The arrays are cached, so do not change them.
    """
    state = project.crops.filter(cluster__isnull=False).aggregate(Count("pk"), Sum("pk"), Max("cluster"))
    return _cached_points(project.pk, (project.created_at, *state.values()))


@lru_cache(maxsize=4)
def _cached_points(project_id: int, _state: tuple[object, ...]) -> CropPoints:
    clustered = Crop.objects.filter(project=project_id, cluster__isnull=False)
    rows = sorted(clustered.values_list("pk", "point"))
    return CropPoints(np.array([pk for pk, _ in rows], np.int64), unpack_points(point for _, point in rows))


def label_pictures(wanted_labels: Iterable[Label], count: int = 3) -> defaultdict[int, list[Crop]]:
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


# The ways to browse crops other than by label, each with its title and filter.
CROP_FILTERS = {
    "all": ("All crops", Q()),
    "named": ("Named", Q(label__taxon__isnull=False)),
    "gold": ("Gold", Q(gold=True)),
    "unlabelled": ("No label yet", Q(label=None, bad=False)),
    "doubtful": ("Doubtful", Q(doubtful=True)),
    "bad": ("Bad images", Q(bad=True)),
}


def crops_overview(project: Project) -> dict[str, Any]:
    crops = project_crops(project)
    counts = crops.aggregate(
        unclustered=Count("pk", filter=Q(cluster=None)),
        **{f"n_{key}": Count("pk", filter=where) for key, (_, where) in CROP_FILTERS.items()},
    )
    kinds = crops.values("kind").annotate(n=Count("pk"), fish=Count("fish", distinct=True)).order_by("kind")
    sizes = dict(crops.values_list("label").annotate(Count("pk")))
    labels = [label for label in current_labels(project) if label.pk in sizes]
    labels.sort(key=lambda label: -sizes[label.pk])
    pictures = label_pictures(labels)
    return {
        **counts,
        "groups": [(key, title, counts[f"n_{key}"]) for key, (title, _) in CROP_FILTERS.items()],
        "kinds": [{**row, "title": CropKind(row["kind"]).label} for row in kinds],
        "clusters": project.clusters.count(),
        "labels": [(label, sizes[label.pk], pictures[label.pk]) for label in labels],
        "unnamed": sum(label.taxon is None for label in labels),
    }


def recent_jobs(project: Project, key: str) -> list[Job]:
    """The latest job of each kind with this key, and any other that is still to finish, oldest first."""
    recent = list(project.jobs.filter(key=key)[:5])
    latest = {job.kind: job for job in reversed(recent)}
    return [job for job in reversed(recent) if job.state == JobState.RUNNING or latest[job.kind] == job]


PICTURES_PER_LABEL = 3


@dataclass(frozen=True)
class NameHint:
    """The name that experts most often gave to the crops of an unnamed label: `count` times in `total`."""

    name: str
    count: int
    total: int


@dataclass(frozen=True)
class LabelSummary:
    label: Label
    crops: int
    pictures: list[Crop]
    hint: NameHint | None


def ordered_labels(project: Project) -> list[Label]:
    """The project's labels: first the unnamed ones from largest to smallest, then the others by name."""
    labels = current_labels(project).select_related("author")
    largest_first = labels.annotate(size=Count("crops", filter=~Q(crops__video__deleted=True))).order_by(
        "-size", "pk"
    )
    return sorted(largest_first, key=lambda each: each.title if each.taxon else "")


def label_summaries(labels: Sequence[Label]) -> list[LabelSummary]:
    sizes = dict(Crop.objects.filter(label__in=labels).values_list("label").annotate(Count("pk")))
    pictures, hints = label_pictures(labels, PICTURES_PER_LABEL), _name_hints(labels)
    representatives = Crop.objects.in_bulk(
        [label.representative_id for label in labels if label.representative_id]
    )

    def shown(label: Label) -> list[Crop]:
        # Experts may have overruled every vote for a label, but it still needs a picture.
        return pictures[label.pk] or (
            [representatives[label.representative_id]] if label.representative_id in representatives else []
        )

    return [LabelSummary(each, sizes.get(each.pk, 0), shown(each), hints.get(each.pk)) for each in labels]


def _name_hints(labels: Sequence[Label]) -> dict[int, NameHint]:
    unnamed = [label for label in labels if not label.taxon_id]
    votes = Vote.objects.filter(
        label__in=unnamed, answer=VoteAnswer.IS, crop__gold=True, crop__label__taxon__isnull=False
    )
    counts = votes.values_list("label", "crop__label__taxon__name").annotate(
        count=Count("crop", distinct=True)
    )
    hints: dict[int, NameHint] = {}
    for pk, name, count in counts.order_by("-count", "crop__label__taxon__name"):
        best = hints.get(pk, NameHint(name, count, 0))
        hints[pk] = NameHint(best.name, best.count, best.total + count)
    return hints


def sort_by_likeness(entry: LabelSummary, others: Sequence[LabelSummary]) -> list[LabelSummary]:
    def points(each: LabelSummary) -> np.ndarray:
        return unpack_points(crop.point for crop in each.pictures if crop.cluster_id)

    own = points(entry)

    def distance(other: LabelSummary) -> float:
        theirs = points(other)
        return float(np.linalg.norm(own.mean(0) - theirs.mean(0))) if len(own) and len(theirs) else np.inf

    return sorted(others, key=distance)
