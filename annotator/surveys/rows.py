"""What the survey's tables show of a sample, and of a species in it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Q
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from annotator.best.models import BestObject
from annotator.best.releases.selectors import current_releasable_versions
from annotator.core.annotation import Scope
from annotator.core.survey.maxn import NO_STAGE, UnsettledRange
from annotator.core.survey.samples import (
    SCOPE_NAMES,
    UNIDENTIFIED,
    MaxNResult,
    SurveySample,
)
from annotator.core.survey.taxa import SurveyTaxon, species_richness
from annotator.core.survey.timeline import format_clock
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project
from annotator.surveys.addresses import check_url, guided_url, sample_url
from annotator.videos.models import VideoState

Row = dict[str, Any]
ALL_FISH = SCOPE_NAMES[Scope.ALL]
SHADE_STEPS = (1, 2, 5, 20)  # the least MaxN of each shade
POINT_SIZE = 0.025  # of the frame's width: the square drawn round a click


def sample_row(sample: SurveySample, species: Mapping[str, SurveyTaxon], out_of_date: Collection[int]) -> Row:
    count = species_richness(sample.maxns, species) if sample.surveyed else None
    return {
        "sample": sample,
        "url": sample_url(sample),
        "check_url": check_url(sample),
        "guided_url": guided_url(sample),
        "surveyed": format_clock(sample.surveyed, 0),
        "screened": format_clock(sample.screened, 0),
        "length": format_clock(sample.seconds, 0),
        "richness": _count_cell(sample, count, sample.is_partial, sample.unsettled_richness(species)),
        "total": _total_cell(sample),
        "selection": sample.selection
        + (f", for {sample.scope}" if sample.scope not in ("", ALL_FISH) else ""),
        "out_of_date": any(part.placed.file.id in out_of_date for part in sample.parts),
    }


class CountCell(NamedTuple):
    """A count as legend.html explains it."""

    text: str
    kind: str  # its CSS class
    unsettled: UnsettledRange | None


def _count_cell(
    sample: SurveySample, value: int | None, is_partial: bool, unsettled: UnsettledRange | None
) -> CountCell:
    zero = "0†" if sample.rests_on_screening else "0" + "*" * is_partial
    text = "n/s" if value is None else "≥" * is_partial + str(value) if value else zero
    if unsettled:
        return CountCell(f"{text}?", "survey-unsettled", unsettled)
    return CountCell(text, "survey-seen" if value else "muted", None)


def maxn_cell(sample: SurveySample, taxon: str | None) -> CountCell:
    return _count_cell(sample, sample.maxn(taxon), sample.is_partial_for(taxon), sample.unsettled.get(taxon))


def _total_cell(sample: SurveySample) -> CountCell:
    total = sum(sample.maxns.values())
    settled = total - sum(sample.maxns.get(taxon, 0) for taxon in sample.unsettled)
    bounds = [settled + sum(ends) for ends in zip(*sample.unsettled.values(), strict=True)]
    value = total if sample.surveyed or total else None
    return _count_cell(sample, value, sample.is_partial, UnsettledRange(*bounds) if bounds else None)


def maxn_cells(sample: SurveySample, taxa: Sequence[str | None]) -> SafeString:
    """A row's cells as HTML, since a template takes seconds over hundreds of species."""
    checked, drawn = {each.check.taxon for each in sample.checked}, dict[CountCell, str]()

    def draw(taxon: str | None) -> str:
        cell = maxn_cell(sample, taxon)
        if not (maxn := sample.maxns.get(taxon, 0)) and not cell.unsettled:
            if cell not in drawn:
                drawn[cell] = format_html('<td class="survey-cell muted">{}</td>', cell.text)
            return drawn[cell]
        return format_html(
            '<td class="survey-cell {} shade-{}" title="{}{}">{}{}</td>',
            *(cell.kind, bisect_right(SHADE_STEPS, maxn), taxon or UNIDENTIFIED),
            f". Unsettled: {cell.unsettled}" if cell.unsettled else "",
            *(cell.text, "✓" * (taxon in checked)),
        )

    return format_html_join("", "{}", ([draw(taxon)] for taxon in taxa))


def _review_url(sample: SurveySample, taxon: str | None) -> str | None:
    """The review page of the video whose disputes could raise this MaxN most, if it is unsettled."""
    parts = [
        (count.unsettled[taxon].high, placed.file.id)
        for placed, count, _ in sample.parts
        if count and taxon in count.unsettled
    ]
    return reverse("best:review", args=[max(parts)[1]]) if taxon in sample.unsettled else None


def _check_cell(sample: SurveySample, taxon: str | None, taxa: Mapping[str, int]) -> Row:
    result = sample.results[taxon]
    at = f"{result.placed.file.id}-{result.frame}-{taxa.get(taxon or '', 0)}"
    return {"check": sample.check_of(taxon), "check_url": check_url(sample, at)}


def _stage_row(sample: SurveySample, taxon: str | None, taxa: Mapping[str, int]) -> Row:
    return {
        "name": sample.stage,
        "cell": maxn_cell(sample, taxon),
        "time": format_clock(sample.results[taxon].seconds),
        **_check_cell(sample, taxon, taxa),
    }


def sighting_rows(project: Project, found: Sequence[tuple[SurveySample, str | None]]) -> list[Row]:
    """Each taxon's MaxN in its sample, with the frame's picture and the fish that were counted on it."""
    results = [sample.results.get(taxon) for sample, taxon in found]
    ids = {result.placed.file.id for result in results if result}
    videos = project.videos.filter(state=VideoState.READY).only("width", "height", "pixel_aspect", "project")
    footage = videos.in_bulk(ids)
    versions = dict(
        current_releasable_versions(project).filter(video__in=list(footage)).values_list("video", "pk")
    )
    frames = Q(pk__in=[])
    for result in results:
        if result and (best := versions.get(result.placed.file.id)):
            frames |= Q(track__listings__best=best, frame=result.frame)
    boxes: defaultdict[tuple[int, int, str | None, str | None], list[list[float]]] = defaultdict(list)
    stages, taxa = life_stages(project.pk), dict(project.taxa.values_list("name", "pk"))
    for video, frame, name, of_fish, of_object, *box in BestObject.objects.filter(frames).values_list(
        "track__video", "frame", "track__taxon__name", "track__attributes", "attributes", "x", "y", "w", "h"
    ):
        for stage in (None, stages.stage_of(of_fish, of_object) or NO_STAGE):
            boxes[video, frame, name, stage].append(box)

    def details(sample: SurveySample, result: MaxNResult, taxon: str | None) -> Row:
        file, arrival = result.placed.file, sample.first_arrival(taxon)
        row = {
            "time": format_clock(result.seconds),
            "arrival": "" if arrival is None else format_clock(arrival),
        }
        if (video := footage.get(file.id)) is None:
            return row
        side = POINT_SIZE * video.width
        marks = [
            (x, y, w, h) if w or h else (x - side / 2, y - side / 2, side, side)
            for x, y, w, h in boxes[file.id, result.frame, taxon, sample.stage]
        ]
        row["taxon_id"] = str(taxa.get(taxon or "", ""))
        return {**row, "video": video, "shown_width": video.width * video.pixel_aspect, "boxes": marks}

    return [
        {
            "name": taxon or UNIDENTIFIED,
            "cell": maxn_cell(sample, taxon),
            "result": result,
            "review_url": _review_url(sample, taxon),
            "stages": [_stage_row(each, taxon, taxa) for each in sample.stages_of(taxon)],
        }
        | (details(sample, result, taxon) | _check_cell(sample, taxon, taxa) if result else {})
        for (sample, taxon), result in zip(found, results, strict=True)
    ]
