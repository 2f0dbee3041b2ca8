"""The pages that list, freeze and show releases, and the page that compares two versions of a video's best
ground truth.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from annotator.best import store
from annotator.best.access import REVIEW_ROLE, get_best_version, get_release, get_video_to_judge
from annotator.best.models import BestGroundTruth
from annotator.best.releases import selectors, services
from annotator.best.releases.forms import ReleaseForm
from annotator.best.selectors import stale_video_ids
from annotator.common.pages import absolute
from annotator.core.changes import ChangeKind, find_track_changes
from annotator.core.errors import InputError
from annotator.core.survey.maxn import UnsettledRange
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names


@require_GET
def release_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, REVIEW_ROLE)
    page = Paginator(selectors.releases_with_totals(project), 50).get_page(request.GET.get("page"))
    return render(request, "releases/list.html", {"project": project, "page": page})


@require_http_methods(["GET", "POST"])
def freeze_project(request: HttpRequest, project_id: int) -> HttpResponse:
    return _freeze_page(request, get_project(request.user, project_id, REVIEW_ROLE), None)


@require_http_methods(["GET", "POST"])
def freeze_version(request: HttpRequest, best_id: int) -> HttpResponse:
    best = get_best_version(request.user, best_id)
    if not best.people:
        raise InputError("This version rests on nobody's work, so there is nothing to release.")
    return _freeze_page(request, best.video.project, best)


def _freeze_page(request: HttpRequest, project: Project, only: BestGroundTruth | None) -> HttpResponse:
    user = signed_in_user(request)
    data = request.POST if request.method == "POST" else None
    form = ReleaseForm(project, only, data, initial={"creators": user.label}, search=request.GET.get("q", ""))
    if form.is_valid():
        words = {name: form.cleaned_data[name] for name in ("title", "creators", "description")}
        try:
            chosen = form.versions()
            _check_up_to_date(project, chosen, whole_project=not (only or form.cleaned_data["videos"]))
            return redirect(services.freeze_release(project, chosen, user, **words))
        except InputError as error:
            form.add_error(None, str(error))
    behind = stale_video_ids(project)
    context = {
        "project": project,
        "form": form,
        "only": only,
        "offered": form.on_offer.exists(),
        "out_of_date": behind & {only.video_id} if only else behind,
        "unsettled": _unsettled_maxns(project, form.releasable),
    }
    return render(request, "releases/freeze.html", context, status=400 if form.is_bound else 200)


def _unsettled_maxns(
    project: Project, versions: QuerySet[BestGroundTruth]
) -> list[tuple[int, str, str | None, UnsettledRange]]:
    names = taxon_names(project.pk)
    return [
        (video, name, names.get(taxon), UnsettledRange(low, high))
        for video, name, values in versions.exclude(unsettled=[]).values_list(
            "video", "video__name", "unsettled"
        )
        for taxon, low, high, *_ in values
    ]


def _check_up_to_date(project: Project, versions: Sequence[BestGroundTruth], *, whole_project: bool) -> None:
    """Refuse to release a current version that is out of date.

    An earlier version is let through, because it can only have been chosen on purpose.
    """
    behind = stale_video_ids(project)
    current = (
        selectors.current_releasable_versions(project).filter(video__in=behind).values_list("pk", flat=True)
    )
    if behind if whole_project else {best.pk for best in versions}.intersection(current):
        raise InputError(
            "Some of this work has changed, and is being merged again. Try again in a moment, or see Jobs."
        )


@require_GET
def release_detail(request: HttpRequest, release_id: int) -> HttpResponse:
    project = get_release(request.user, release_id).project
    release = selectors.releases_with_totals(project).get(pk=release_id)
    url = absolute(release.get_absolute_url(), request)
    context = {
        "project": project,
        "release": release,
        "unsettled": len(_unsettled_maxns(project, selectors.pinned_versions(release))),
        "page": Paginator(release.videos.defer("packed"), 50).get_page(request.GET.get("page")),
        "job": None if release.checksum else services.release_job(release),
        "citation": selectors.plain_citation(release, url),
        "bibtex": selectors.bibtex_citation(release, url),
    }
    return render(request, "releases/detail.html", context)


@require_GET
def compare_versions(request: HttpRequest, video_id: int) -> HttpResponse:
    """Compare the two newest versions, or those named by `?old=N&new=N`."""
    video = get_video_to_judge(request.user, video_id)
    versions = list(video.best_ground_truths.all())
    context: dict[str, Any] = {"project": video.project, "video": video, "versions": versions}
    if len(versions) > 1:
        old = _find_version(versions, request.GET.get("old")) or versions[1]
        new = _find_version(versions, request.GET.get("new")) or versions[0]
        found = find_track_changes(store.read_version(old), store.read_version(new))
        counts, wanted = Counter(change.kind for change in found), request.GET.get("kind", "")
        shown = [change for change in found if wanted in ("", change.kind)]
        context |= {
            "old": old,
            "new": new,
            "reasons": list(selectors.explain_differences(old, new)),
            "total": len(found),
            "kinds": [(kind.value, counts[kind]) for kind in ChangeKind if counts[kind]],
            "wanted": wanted,
            "page": Paginator(shown, 100).get_page(request.GET.get("page")),
        }
    return render(request, "releases/compare.html", context)


def _find_version(versions: list[BestGroundTruth], number: str | None) -> BestGroundTruth | None:
    found = next((best for best in versions if str(best.version) == number), None)
    if number and not found:
        raise InputError(
            f"Version {number[:20]} is not kept. The current, the previous and released versions are."
        )
    return found
