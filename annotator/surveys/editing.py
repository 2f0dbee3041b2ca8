"""The pages on which an admin sets the analysed period, and supplies what publishing needs."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotator.best.selectors import out_of_date
from annotator.core.errors import InputError
from annotator.core.survey import darwin
from annotator.core.survey.samples import taxa_seen
from annotator.core.survey.timeline import clock
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.surveys import selectors, services
from annotator.surveys.forms import GapForm, PeriodForm, PublicationForm
from annotator.videos.access import get_deployment
from annotator.videos.timeline import period_of, placed_files

PAGE = 100


@require_http_methods(["GET", "POST"])
def period(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    if period_of(deployment) is None:
        raise Http404("Unsorted videos share no period. Put them in a deployment first.")
    page = Paginator(placed_files(deployment), PAGE).get_page(request.GET.get("page"))
    form = PeriodForm(deployment, list(page), request.POST if request.method == "POST" else None)
    if form.is_valid():
        files = {each.file.id: form.changes("position", "offset", of=each.file.id) for each in page}
        services.set_period(deployment, form.changes("period_start", "period_end"), files)
        messages.success(request, "Saved. The results follow the new period.")
        return redirect("surveys:deployment", deployment.pk)
    lines = [
        (*row, clock(row[0].file.frame_count / row[0].file.rate), clock(row[0].seconds))
        for row in form.rows()
    ]
    context = {"project": deployment.project, "form": form, "page": page, "lines": lines}
    return render(request, "surveys/period.html", context, status=400 if form.errors else 200)


@require_http_methods(["GET", "POST"])
def publish(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    sent = request.POST.get("save")
    samples = [each for each in selectors.tallied_samples(project) if each.surveyed]
    lacking = list(filter(darwin.missing_from_sample, samples))
    page = Paginator(lacking, PAGE).get_page(request.GET.get("page"))
    gaps = [GapForm(each, request.POST if sent == "gaps" else None) for each in page]
    form = PublicationForm(
        request.POST if sent == "dataset" else None, instance=selectors.publication_of(project)
    )
    try:
        if form.is_valid():
            form.save()
        if filled := sent == "gaps" and not any(gap.errors for gap in gaps):
            with transaction.atomic():
                for gap in filter(GapForm.has_changed, gaps):
                    services.fill_in(project, gap.sample, **gap.cleaned_data)
        if filled or form.is_valid():
            messages.success(request, "Saved.")
            return redirect("surveys:publish", project.pk)
    except InputError as error:
        messages.error(request, str(error))
    species = selectors.species_of(project)
    context = {
        "project": project,
        "is_admin": True,
        "any_surveyed": bool(samples),
        "out_of_date": out_of_date(project),
        "unsettled": sum(len(each.unsettled) for each in samples),
        "form": form,
        "page": page,
        "gaps": gaps,
        "missing": darwin.missing_from_dataset(selectors.dataset_of(project)),
        "unmatched": sum(not species[name].aphia_id for name in taxa_seen(samples) if name),
    }
    return render(request, "surveys/publish.html", context, status=400 if sent else 200)
