"""Samples as the pages show them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Q
from django.urls import reverse

from annotator.best.models import BestObject
from annotator.best.releases.selectors import current_versions
from annotator.core.survey.maxn import Bounds
from annotator.core.survey.samples import Result, Sample
from annotator.core.survey.taxa import UNIDENTIFIED, Species, richness
from annotator.core.survey.timeline import clock
from annotator.projects.models import Project
from annotator.videos.models import VideoState

Row = dict[str, Any]
POINT_SIZE = 0.025  # of the frame's width: the square drawn round a click


def sample_row(sample: Sample, species: Mapping[str, Species], out_of_date: Collection[int]) -> Row:
    page = ("video", sample.parts[0].placed.file.id) if sample.is_video else ("deployment", sample.place.id)
    count = richness(sample.maxns, species) if sample.surveyed else None
    return {
        "sample": sample,
        "url": reverse(f"surveys:{page[0]}", args=[page[1]]),
        "surveyed": clock(sample.surveyed, 0),
        "length": clock(sample.seconds, 0),
        "richness": _figure(count, sample.is_partial, sample.unsettled_richness(species)),
        "out_of_date": any(part.placed.file.id in out_of_date for part in sample.parts),
    }


class Figure(NamedTuple):
    """A count as legend.html explains it."""

    text: str
    kind: str  # its CSS class
    unsettled: Bounds | None


def _figure(value: int | None, is_partial: bool, unsettled: Bounds | None) -> Figure:
    text = "n/s" if value is None else "≥" * is_partial + str(value) if value else "0" + "*" * is_partial
    if unsettled:
        return Figure(f"{text}?", "survey-unsettled", unsettled)
    return Figure(text, "survey-seen" if value else "muted", None)


def cell(sample: Sample, taxon: str | None) -> Figure:
    return _figure(sample.maxn(taxon), sample.is_partial_for(taxon), sample.unsettled.get(taxon))


def _review_url(sample: Sample, taxon: str | None) -> str | None:
    """The review page of the video whose disputes could raise this MaxN most, if it is unsettled."""
    parts = [
        (count.unsettled[taxon].high, placed.file.id)
        for placed, count, _ in sample.parts
        if count and taxon in count.unsettled
    ]
    return reverse("best:review", args=[max(parts)[1]]) if taxon in sample.unsettled else None


def sightings(project: Project, found: Sequence[tuple[Sample, str | None]]) -> list[Row]:
    """Each taxon's MaxN in its sample, with the frame's picture and the fish that were counted on it."""
    results = [sample.results.get(taxon) for sample, taxon in found]
    ids = {result.placed.file.id for result in results if result}
    videos = project.videos.filter(state=VideoState.READY).only("width", "height", "pixel_aspect", "project")
    footage = videos.in_bulk(ids)
    versions = dict(current_versions(project).filter(video__in=list(footage)).values_list("video", "pk"))
    frames = Q(pk__in=[])
    for result in results:
        if result and (best := versions.get(result.placed.file.id)):
            frames |= Q(track__listings__best=best, frame=result.frame)
    boxes: defaultdict[tuple[int, int, str | None], list[list[float]]] = defaultdict(list)
    for video, frame, name, *box in BestObject.objects.filter(frames).values_list(
        "track__video", "frame", "track__taxon__name", "x", "y", "w", "h"
    ):
        boxes[video, frame, name].append(box)

    def details(result: Result, taxon: str | None) -> Row:
        file, row = result.placed.file, {"time": clock(result.seconds), "arrival": clock(result.arrival)}
        if (video := footage.get(file.id)) is None:
            return row
        side = POINT_SIZE * video.width
        marks = [
            (x, y, w, h) if w or h else (x - side / 2, y - side / 2, side, side)
            for x, y, w, h in boxes[file.id, result.frame, taxon]
        ]
        return {**row, "video": video, "shown_width": video.width * video.pixel_aspect, "boxes": marks}

    return [
        {
            "name": taxon or UNIDENTIFIED,
            "cell": cell(sample, taxon),
            "result": result,
            "review_url": _review_url(sample, taxon),
        }
        | (details(result, taxon) if result else {})
        for (sample, taxon), result in zip(found, results, strict=True)
    ]
