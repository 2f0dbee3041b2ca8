"""A sample's page, and those on which an admin sets the periods and supplies what publishing needs."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotator.best.access import get_video_to_judge
from annotator.best.selectors import stale_video_ids
from annotator.core.errors import InputError
from annotator.core.survey import darwin_core
from annotator.core.survey.samples import (
    SurveySample,
    miss_rate,
    taxa_seen,
)
from annotator.core.survey.timeline import AnalysedPeriod, format_clock
from annotator.groundtruth.access import require_no_blind_task
from annotator.lengths.rigs.selectors import stereo_pair
from annotator.lengths.selectors import fish_lengths, has_lengths
from annotator.projects.access import get_project, role_in_project
from annotator.projects.models import Project, Role
from annotator.surveys import selectors, services
from annotator.surveys.forms import PeriodForm, PublicationForm, SampleGapForm
from annotator.surveys.measured import MeasuredSamples
from annotator.surveys.rows import sample_row, sighting_rows
from annotator.videos.access import get_deployment
from annotator.videos.models import Deployment
from annotator.videos.selectors import deployment_timeline

ROLE = Role.EXPERT
ROWS_PER_PAGE = 50


def is_admin(request: HttpRequest, project: Project) -> bool:
    return role_in_project(request.user, project.pk) == Role.ADMIN


def _render_sample(
    request: HttpRequest, deployment: Deployment, samples: Sequence[SurveySample], **extra: Any
) -> HttpResponse:
    """Show the one of these samples whose period the address names, or else the first."""
    project, asked = deployment.project, request.GET.get("period")
    context = {"project": project, "deployment": deployment, "is_admin": is_admin(request, project), **extra}
    if samples:
        sample = next((each for each in samples if str(each.period.id) == asked), samples[0])
        taxa = sorted(taxa_seen([sample]), key=lambda name: -sample.maxns.get(name, 0))
        page = Paginator(taxa, ROWS_PER_PAGE).get_page(request.GET.get("page"))
        context |= sample_row(sample, selectors.project_species(project), stale_video_ids(project))
        found = sighting_rows(project, [(sample, name) for name in page])
        if lengths := fish_lengths(project, deployment):
            measured = MeasuredSamples(project, [sample], lengths)
            context |= {"measured": measured, "biomass": measured.cell(sample)}
            for name, row in zip(page, found, strict=True):
                row["size"] = measured.size_row([sample], name)
        context |= {
            "page": page,
            "found": found,
            "can_measure": has_lengths(project.pk) or stereo_pair(deployment.pk),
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
        "has_lengths": has_lengths(project.pk),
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
