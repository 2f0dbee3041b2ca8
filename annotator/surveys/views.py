"""The pages that show a survey's results, and those on which an admin sets the periods and supplies what
publishing needs.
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
from annotator.core.camera_files import natural_key
from annotator.core.errors import InputError
from annotator.core.survey import darwin_core
from annotator.core.survey.groups import (
    Measure,
    SampleGroups,
    group_by_column,
    group_by_date,
    group_by_site,
    group_means,
)
from annotator.core.survey.maxn import NO_STAGE, UnsettledRange
from annotator.core.survey.samples import (
    UNIDENTIFIED,
    MaxNResult,
    SurveySample,
    miss_rate,
    taxa_seen,
    unsettled_richness,
)
from annotator.core.survey.taxa import SurveyTaxon, species_richness
from annotator.core.survey.timeline import AnalysedPeriod, format_clock
from annotator.groundtruth.access import require_no_blind_task
from annotator.projects.access import get_project, role_in_project
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project, Role
from annotator.surveys import selectors, services
from annotator.surveys.addresses import check_url, guided_url, sample_url
from annotator.surveys.filters import SampleFilters
from annotator.surveys.forms import PeriodForm, PublicationForm, SampleGapForm
from annotator.videos.access import get_deployment
from annotator.videos.models import Deployment, VideoState
from annotator.videos.selectors import deployment_timeline

Row = dict[str, Any]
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


ROLE = Role.EXPERT
ROWS_PER_PAGE = 50
MAX_GROUPS_SHOWN = 40


def _is_admin(request: HttpRequest, project: Project) -> bool:
    return role_in_project(request.user, project.pk) == Role.ADMIN


def _filter_samples(request: HttpRequest, project: Project) -> tuple[SampleFilters, dict[str, Any]]:
    """The page's filters with the samples that pass them, and the context that shows them."""
    samples = selectors.tallied_samples(project)
    filters = SampleFilters(samples, request.GET)
    return filters, {
        "project": project,
        "is_admin": _is_admin(request, project),
        "any_surveyed": any(each.surveyed or each.maxns or each.unsettled for each in samples),
        "out_of_date": stale_video_ids(project),
        "filters": filters,
        "screened_samples": sum(each.rests_on_screening for each in filters.samples),
        "screened_minutes": sum(each.screened for each in filters.samples) / 60,
        "misses": miss_rate(filters.samples),
        "taxon": filters.taxon,
    }


def _measures(taxon: str, species: Mapping[str, SurveyTaxon]) -> dict[str, Measure]:
    """What is averaged over samples, for one species or for all."""
    richness_of = cache(partial(species_richness, species=species))

    def total(sample: SurveySample) -> float | None:
        return sum(sample.maxns.values()) if sample.surveyed else None

    def species_count(sample: SurveySample) -> float | None:
        return richness_of(frozenset(sample.maxns)) if sample.surveyed else None

    def arrival(sample: SurveySample) -> float | None:
        return None if (seconds := sample.first_arrival(taxon)) is None else seconds / 60

    if taxon:
        return {
            "Mean MaxN": partial(SurveySample.maxn, taxon=taxon),
            "Mean minutes to first arrival": arrival,
        }
    return {"Mean species richness": species_count, "Mean total MaxN": total}


def _means_table(groups: SampleGroups, measures: Mapping[str, Measure]) -> Row:
    """A row for each of the most sampled groups, with its number of surveyed samples and each mean."""
    first, *others = (group_means(groups, measure) for measure in measures.values())
    kept = sorted(first, key=lambda mean: -mean.samples)[:MAX_GROUPS_SHOWN]
    values = [{mean.label: mean.value for mean in means} for means in (first, *others)]
    return {
        "headings": list(measures),
        "rows": [
            (mean.label, mean.samples, [each.get(mean.label) for each in values])
            for mean in sorted(kept, key=lambda mean: natural_key(mean.label))
        ],
        "left_out": len(first) - len(kept),
    }


def _count_unsettled(samples: Sequence[SurveySample], taxon: str) -> int:
    return sum(taxon in ("", name) for each in samples for name in each.unsettled)


@require_safe
def table_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (filters, context), species = _filter_samples(request, project), selectors.project_species(project)
    samples = filters.samples
    if filters.group:
        groups = group_by_column(samples, filters.group)
        samples = [each for label in sorted(groups, key=natural_key) for each in groups[label]]
        context["means"] = _means_table(groups, _measures(filters.taxon, species))
    page = Paginator(samples, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    shown = selectors.with_stretches(project, list(page))
    lines, columns = (
        [sample_row(each, species, context["out_of_date"]) for each in shown],
        taxa_seen(shown),
    )
    for line in lines:
        line["group"] = line["sample"].place.columns.get(filters.group, "")
    if taxon := filters.taxon:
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
        "uncounted": selectors.count_uncounted_videos(project),
        "image_sets": selectors.count_image_sets(project),
        "values": len(values),
        "total": sum(values),
        "checked": sum(taxon in ("", found.check.taxon) for each in samples for found in each.checked),
    }
    return render(request, "surveys/table.html", context)


@require_safe
def plots_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    (filters, context), species = _filter_samples(request, project), selectors.project_species(project)
    samples, taxon = filters.samples, filters.taxon
    by_place = group_by_column(samples, filters.group) if filters.group else group_by_site(samples)
    figures, by_date = [], group_by_date(samples)
    for y, measure in _measures(taxon, species).items():
        measure = cache(measure)
        for x, groups in ((filters.group or "Site", by_place), ("Date", by_date)):
            kept = found = group_means(groups, measure)
            if groups is by_place:
                most_sampled = sorted(found, key=lambda mean: -mean.samples)[:MAX_GROUPS_SHOWN]
                kept = sorted(most_sampled, key=lambda mean: natural_key(mean.label))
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
    request: HttpRequest, deployment: Deployment, samples: Sequence[SurveySample], **extra: Any
) -> HttpResponse:
    """Show the one of these samples whose period the address names, or else the first."""
    project, asked = deployment.project, request.GET.get("period")
    context = {"project": project, "deployment": deployment, "is_admin": _is_admin(request, project), **extra}
    if samples:
        sample = next((each for each in samples if str(each.period.id) == asked), samples[0])
        taxa = sorted(taxa_seen([sample]), key=lambda name: -sample.maxns.get(name, 0))
        page = Paginator(taxa, ROWS_PER_PAGE).get_page(request.GET.get("page"))
        context |= sample_row(sample, selectors.project_species(project), stale_video_ids(project))
        context |= {
            "page": page,
            "found": sighting_rows(project, [(sample, name) for name in page]),
            "samples": samples,
            "misses": miss_rate([sample]),
            "period_times": _describe_times(sample.period),
        }
    return render(request, "surveys/sample.html", context)


def _describe_times(period: AnalysedPeriod) -> str:
    start = "the start" if period.start is None else format_clock(period.start)
    return f"from {start} to {'the end' if period.end is None else format_clock(period.end)}"


@require_safe
def deployment_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, ROLE)
    require_no_blind_task(request.user, deployment.videos.all())
    samples = [] if deployment.is_unsorted else selectors.best_samples(deployment.project, deployment)
    return _render_sample(request, deployment, samples, title=deployment.name)


@require_safe
def video_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    videos = (
        one for each in selectors.best_samples(video.project, video.deployment) for one in each.by_video()
    )
    own = [each for each in videos if each.parts[0].placed.file.id == video.pk]
    return _render_sample(request, video.deployment, own, title=video.name, one=video)


FORM_ROWS_PER_PAGE = 100


@require_http_methods(["GET", "POST"])
def period_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    if deployment.is_unsorted:
        raise Http404("Unsorted videos share no period. Put them in a deployment first.")
    page = Paginator(deployment.periods.all(), FORM_ROWS_PER_PAGE).get_page(request.GET.get("page"))
    data, problem = request.POST if request.method == "POST" else None, ""
    rows, new = [PeriodForm(period, data) for period in page], PeriodForm(None, data)
    if all(form.is_valid() for form in (*rows, new)):
        edited = {form.period: form for form in rows if form.period and form.has_changed()}
        removed = [period for period, form in edited.items() if form.cleaned_data["remove"]]
        changed = {period: form.changes() for period, form in edited.items() if period not in removed}
        added = [AnalysedPeriod(**new.cleaned_data)] if new.has_changed() else []
        try:
            services.edit_periods(deployment, removed, changed, added)
        except InputError as error:
            problem = str(error)
        else:
            messages.success(request, "Saved. The results follow the periods.")
            if "another" in request.POST:
                return redirect("surveys:period", deployment.pk)
            return redirect("surveys:deployment", deployment.pk)
    files = deployment_timeline(deployment)
    ends = max((each.clock(each.file.clock.frame_count) for each in files), default=0)
    context = {
        "project": deployment.project,
        "deployment": deployment,
        "forms": [*rows, new],
        "page": page,
        "problem": problem,
        "footage": _describe_times(AnalysedPeriod(files[0].start, ends)) if files else "",
    }
    return render(request, "surveys/period.html", context, status=200 if data is None else 400)


@require_http_methods(["GET", "POST"])
def publish_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    sent = request.POST.get("save")
    found = selectors.survey_occurrences(project)
    samples = found.events
    lacking = list(filter(darwin_core.missing_from_sample, samples))
    # A deployment's periods share its date and position, so it is asked for them once.
    asked = {SampleGapForm.prefix_for(each): each for each in lacking}
    page = Paginator(list(asked.values()), FORM_ROWS_PER_PAGE).get_page(request.GET.get("page"))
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
    context = {
        "project": project,
        "is_admin": True,
        "any_surveyed": bool(samples),
        "out_of_date": stale_video_ids(project),
        "unsettled": sum(len(each.unsettled) for each in samples),
        "form": form,
        "page": page,
        "gaps": gaps,
        "lacking": len(lacking),
        "missing": darwin_core.missing_from_dataset(selectors.project_dataset(project)),
        "unmatched": len(found.without_aphia_id),
        "made_up": found.made_up,
    }
    return render(request, "surveys/publish.html", context, status=400 if sent else 200)
