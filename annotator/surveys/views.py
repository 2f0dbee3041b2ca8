"""The pages that show a survey's results, and those on which an admin sets the analysed period and supplies
what publishing needs.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from annotator.best.access import get_video_to_judge
from annotator.best.models import BestObject
from annotator.best.releases.selectors import current_releasable_versions
from annotator.best.selectors import stale_video_ids
from annotator.core.errors import InputError
from annotator.core.survey import darwin_core
from annotator.core.survey.maxn import UnsettledRange
from annotator.core.survey.samples import (
    UNIDENTIFIED,
    MaxNResult,
    Measure,
    SurveySample,
    SurveyTaxon,
    group_by_date,
    group_by_site,
    group_means,
    species_richness,
    taxa_seen,
    unsettled_richness,
)
from annotator.core.survey.timeline import format_clock
from annotator.groundtruth.access import require_no_blind_task
from annotator.projects.access import get_project, role_in_project
from annotator.projects.models import Project, Role
from annotator.surveys import selectors, services
from annotator.surveys.forms import PeriodForm, PublicationForm, SampleGapForm
from annotator.videos.access import get_deployment
from annotator.videos.models import VideoState
from annotator.videos.selectors import analysed_period, deployment_timeline

Row = dict[str, Any]
POINT_SIZE = 0.025  # of the frame's width: the square drawn round a click


def sample_row(sample: SurveySample, species: Mapping[str, SurveyTaxon], out_of_date: Collection[int]) -> Row:
    page = ("video", sample.parts[0].placed.file.id) if sample.is_video else ("deployment", sample.place.id)
    count = species_richness(sample.maxns, species) if sample.surveyed else None
    return {
        "sample": sample,
        "url": reverse(f"surveys:{page[0]}", args=[page[1]]),
        "surveyed": format_clock(sample.surveyed, 0),
        "length": format_clock(sample.seconds, 0),
        "richness": _count_cell(count, sample.is_partial, sample.unsettled_richness(species)),
        "out_of_date": any(part.placed.file.id in out_of_date for part in sample.parts),
    }


class CountCell(NamedTuple):
    """A count as legend.html explains it."""

    text: str
    kind: str  # its CSS class
    unsettled: UnsettledRange | None


def _count_cell(value: int | None, is_partial: bool, unsettled: UnsettledRange | None) -> CountCell:
    text = "n/s" if value is None else "≥" * is_partial + str(value) if value else "0" + "*" * is_partial
    if unsettled:
        return CountCell(f"{text}?", "survey-unsettled", unsettled)
    return CountCell(text, "survey-seen" if value else "muted", None)


def maxn_cell(sample: SurveySample, taxon: str | None) -> CountCell:
    return _count_cell(sample.maxn(taxon), sample.is_partial_for(taxon), sample.unsettled.get(taxon))


def _review_url(sample: SurveySample, taxon: str | None) -> str | None:
    """The review page of the video whose disputes could raise this MaxN most, if it is unsettled."""
    parts = [
        (count.unsettled[taxon].high, placed.file.id)
        for placed, count, _ in sample.parts
        if count and taxon in count.unsettled
    ]
    return reverse("best:review", args=[max(parts)[1]]) if taxon in sample.unsettled else None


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
    boxes: defaultdict[tuple[int, int, str | None], list[list[float]]] = defaultdict(list)
    for video, frame, name, *box in BestObject.objects.filter(frames).values_list(
        "track__video", "frame", "track__taxon__name", "x", "y", "w", "h"
    ):
        boxes[video, frame, name].append(box)

    def details(result: MaxNResult, taxon: str | None) -> Row:
        file, row = (
            result.placed.file,
            {"time": format_clock(result.seconds), "arrival": format_clock(result.arrival)},
        )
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
            "cell": maxn_cell(sample, taxon),
            "result": result,
            "review_url": _review_url(sample, taxon),
        }
        | (details(result, taxon) if result else {})
        for (sample, taxon), result in zip(found, results, strict=True)
    ]


ROLE = Role.EXPERT
ROWS_PER_PAGE = 50
MAX_PLOTTED_SITES = 40


def _is_admin(request: HttpRequest, project: Project) -> bool:
    return role_in_project(request.user, project.pk) == Role.ADMIN


def _filter_samples(request: HttpRequest, project: Project) -> tuple[list[SurveySample], dict[str, Any]]:
    """The samples that pass the page's filters, and the context that shows those filters."""
    samples = selectors.tallied_samples(project)
    sites, names = sorted({each.place.site for each in samples} - {""}), taxa_seen(samples)
    site, taxon = request.GET.get("site", ""), request.GET.get("species", "")
    context = {
        "project": project,
        "is_admin": _is_admin(request, project),
        "any_surveyed": any(each.surveyed or each.unsettled for each in samples),
        "out_of_date": stale_video_ids(project),
        "sites": sites,
        "site": site if site in sites else "",
        "names": [name for name in names if name],
        "taxon": taxon if taxon in names else "",
        "by_video": request.GET.get("by") == "video",
    }
    samples = [each for each in samples if site not in sites or each.place.site == site]
    return [one for each in samples for one in each.by_video()] if context["by_video"] else samples, context


def _count_unsettled(samples: Sequence[SurveySample], taxon: str) -> int:
    return sum(taxon in ("", name) for each in samples for name in each.unsettled)


@require_safe
def table_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (samples, context), species = _filter_samples(request, project), selectors.project_species(project)
    page = Paginator(samples, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    shown = selectors.with_stretches(project, list(page))
    lines, columns = (
        [sample_row(each, species, context["out_of_date"]) for each in shown],
        taxa_seen(shown),
    )
    if taxon := context["taxon"]:
        for line, found in zip(lines, sighting_rows(project, [(each, taxon) for each in page]), strict=True):
            line["found"] = found
    else:
        for line in lines:
            line["cells"] = [maxn_cell(line["sample"], name) for name in columns]
    values = [maxn for each in samples for name, maxn in each.maxns.items() if taxon in ("", name)]
    context |= {
        "page": page,
        "lines": lines,
        "columns": columns,
        "surveyed": sum(bool(each.surveyed) for each in samples),
        "minutes": sum(each.surveyed for each in samples) / 60,
        "richness": species_richness({name for each in samples for name in each.maxns}, species),
        "richness_unsettled": unsettled_richness(samples, species),
        "unsettled": _count_unsettled(samples, taxon),
        "values": len(values),
        "total": sum(values),
    }
    return render(request, "surveys/table.html", context)


@require_safe
def plots_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (samples, context), species = _filter_samples(request, project), selectors.project_species(project)
    taxon = context["taxon"]

    def total(sample: SurveySample) -> float | None:
        return sum(sample.maxns.values()) if sample.surveyed else None

    richness_of = cache(partial(species_richness, species=species))

    def species_count(sample: SurveySample) -> float | None:
        return richness_of(frozenset(sample.maxns)) if sample.surveyed else None

    def arrival(sample: SurveySample) -> float | None:
        return sample.results[taxon].arrival / 60 if taxon in sample.maxns else None

    measures: dict[str, Measure] = (
        {"Mean MaxN": partial(SurveySample.maxn, taxon=taxon), "Mean minutes to first arrival": arrival}
        if taxon
        else {"Mean species richness": species_count, "Mean total MaxN": total}
    )
    figures, groupings = [], {"Site": group_by_site(samples), "Date": group_by_date(samples)}
    for y, measure in measures.items():
        measure = cache(measure)
        for x, groups in groupings.items():
            found = group_means(groups, measure)
            kept = (
                sorted(sorted(found, key=lambda m: -m.samples)[:MAX_PLOTTED_SITES]) if x == "Site" else found
            )
            bars = [(f"{mean.label} (n={mean.samples})", mean.value) for mean in kept]
            figures.append({"x": x, "y": y, "bars": bars, "left_out": len(found) - len(kept)})
    done = [each for each in samples if each.surveyed]
    context |= {
        "figures": figures,
        "unsettled": _count_unsettled(samples, taxon),
        "undated": sum(not each.dates for each in done),
        "partial": sum(each.is_partial_for(taxon) if taxon else each.is_partial for each in done),
    }
    return render(request, "surveys/plots.html", context)


def _render_sample(
    request: HttpRequest, project: Project, sample: SurveySample | None, **extra: Any
) -> HttpResponse:
    context = {"project": project, "is_admin": _is_admin(request, project), **extra}
    context["has_period"] = analysed_period(extra["deployment"]) is not None
    if sample:
        taxa = sorted(taxa_seen([sample]), key=lambda name: -sample.maxns.get(name, 0))
        page = Paginator(taxa, ROWS_PER_PAGE).get_page(request.GET.get("page"))
        context |= sample_row(sample, selectors.project_species(project), stale_video_ids(project))
        context |= {"page": page, "found": sighting_rows(project, [(sample, name) for name in page])}
    return render(request, "surveys/sample.html", context)


@require_safe
def deployment_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, ROLE)
    require_no_blind_task(request.user, deployment.videos.all())
    samples = selectors.best_samples(deployment.project, deployment)
    whole = next((each for each in samples if not each.is_video), None)
    return _render_sample(request, deployment.project, whole, deployment=deployment, title=deployment.name)


@require_safe
def video_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    videos = (
        one for each in selectors.best_samples(video.project, video.deployment) for one in each.by_video()
    )
    own = next((each for each in videos if each.parts[0].placed.file.id == video.pk), None)
    return _render_sample(
        request, video.project, own, deployment=video.deployment, title=video.name, one=video
    )


FORM_ROWS_PER_PAGE = 100


@require_http_methods(["GET", "POST"])
def period_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    if analysed_period(deployment) is None:
        raise Http404("Unsorted videos share no period. Put them in a deployment first.")
    page = Paginator(deployment_timeline(deployment), FORM_ROWS_PER_PAGE).get_page(request.GET.get("page"))
    form = PeriodForm(deployment, list(page), request.POST if request.method == "POST" else None)
    if form.is_valid():
        files = {each.file.id: form.changes("position", "offset", of=each.file.id) for each in page}
        services.set_period(deployment, form.changes("period_start", "period_end"), files)
        messages.success(request, "Saved. The results follow the new period.")
        return redirect("surveys:deployment", deployment.pk)
    lines = [
        (*row, format_clock(row[0].file.frame_count / row[0].file.rate), format_clock(row[0].seconds))
        for row in form.rows()
    ]
    context = {"project": deployment.project, "form": form, "page": page, "lines": lines}
    return render(request, "surveys/period.html", context, status=400 if form.errors else 200)


@require_http_methods(["GET", "POST"])
def publish_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    sent = request.POST.get("save")
    samples = [each for each in selectors.tallied_samples(project) if each.surveyed]
    lacking = list(filter(darwin_core.missing_from_sample, samples))
    page = Paginator(lacking, FORM_ROWS_PER_PAGE).get_page(request.GET.get("page"))
    gaps = [SampleGapForm(each, request.POST if sent == "gaps" else None) for each in page]
    form = PublicationForm(
        request.POST if sent == "dataset" else None, instance=selectors.project_publication(project)
    )
    try:
        if form.is_valid():
            form.save()
        if filled := sent == "gaps" and not any(gap.errors for gap in gaps):
            with transaction.atomic():
                for gap in filter(SampleGapForm.has_changed, gaps):
                    services.fill_sample_gaps(project, gap.sample, **gap.cleaned_data)
        if filled or form.is_valid():
            messages.success(request, "Saved.")
            return redirect("surveys:publish", project.pk)
    except InputError as error:
        messages.error(request, str(error))
    species = selectors.project_species(project)
    context = {
        "project": project,
        "is_admin": True,
        "any_surveyed": bool(samples),
        "out_of_date": stale_video_ids(project),
        "unsettled": sum(len(each.unsettled) for each in samples),
        "form": form,
        "page": page,
        "gaps": gaps,
        "missing": darwin_core.missing_from_dataset(selectors.project_dataset(project)),
        "unmatched": sum(not species[name].aphia_id for name in taxa_seen(samples) if name),
    }
    return render(request, "surveys/publish.html", context, status=400 if sent else 200)
