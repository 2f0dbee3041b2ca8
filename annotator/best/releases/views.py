from collections.abc import Sequence

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from annotator.best.access import ROLE, get_best
from annotator.best.models import BestGroundTruth
from annotator.best.releases import citation, selectors, services
from annotator.best.releases.access import get_release
from annotator.best.releases.forms import ReleaseForm
from annotator.best.selectors import named_bounds, out_of_date
from annotator.core.errors import InputError
from annotator.core.survey.maxn import Bounds
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Project
from annotator.projects.tags import absolute
from annotator.projects.taxa import taxon_names


@require_GET
def release_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    page = Paginator(selectors.with_totals(project), 50).get_page(request.GET.get("page"))
    return render(request, "releases/list.html", {"project": project, "page": page})


@require_http_methods(["GET", "POST"])
def freeze_project(request: HttpRequest, project_id: int) -> HttpResponse:
    return _freeze(request, get_project(request.user, project_id, ROLE), None)


@require_http_methods(["GET", "POST"])
def freeze_version(request: HttpRequest, best_id: int) -> HttpResponse:
    best = get_best(request.user, best_id)
    if not best.people:
        raise InputError("This version rests on nobody's work, so there is nothing to release.")
    return _freeze(request, best.video.project, best)


def _freeze(request: HttpRequest, project: Project, only: BestGroundTruth | None) -> HttpResponse:
    user = user_of(request)
    data = request.POST if request.method == "POST" else None
    form = ReleaseForm(project, only, data, initial={"creators": user.label}, search=request.GET.get("q", ""))
    if form.is_valid():
        words = {name: form.cleaned_data[name] for name in ("title", "creators", "description")}
        try:
            chosen = form.versions()
            _check_up_to_date(project, chosen, whole_project=not (only or form.cleaned_data["videos"]))
            return redirect(services.freeze(project, chosen, user, **words))
        except InputError as error:
            form.add_error(None, str(error))
    behind = out_of_date(project)
    context = {
        "project": project,
        "form": form,
        "only": only,
        "offered": form.on_offer.exists(),
        "out_of_date": behind & {only.video_id} if only else behind,
        "unsettled": _unsettled(project, form.releasable),
    }
    return render(request, "releases/freeze.html", context, status=400 if form.is_bound else 200)


def _unsettled(
    project: Project, versions: QuerySet[BestGroundTruth]
) -> list[tuple[int, str, str | None, Bounds]]:
    names = taxon_names(project.pk)
    return [
        (video, name, taxon, bounds)
        for video, name, values in versions.exclude(unsettled=[]).values_list(
            "video", "video__name", "unsettled"
        )
        for taxon, bounds in named_bounds(values, names).items()
    ]


def _check_up_to_date(project: Project, versions: Sequence[BestGroundTruth], *, whole_project: bool) -> None:
    """Refuse to release a current version that is out of date.

    An earlier version is let through, because it can only have been chosen on purpose.
    """
    behind = out_of_date(project)
    current = selectors.current_versions(project).filter(video__in=behind).values_list("pk", flat=True)
    if behind if whole_project else {best.pk for best in versions}.intersection(current):
        raise InputError(
            "Some of this work has changed, and is being merged again. Try again in a moment, or see Jobs."
        )


@require_GET
def detail(request: HttpRequest, release_id: int) -> HttpResponse:
    project = get_release(request.user, release_id).project
    release = selectors.with_totals(project).get(pk=release_id)
    url = absolute(release.get_absolute_url(), request)
    context = {
        "project": project,
        "release": release,
        "unsettled": len(_unsettled(project, selectors.pinned_versions(release))),
        "page": Paginator(release.videos.defer("packed"), 50).get_page(request.GET.get("page")),
        "job": None if release.checksum else services.job_of(release),
        "citation": citation.plain(release, url),
        "bibtex": citation.bibtex(release, url),
    }
    return render(request, "releases/detail.html", context)
