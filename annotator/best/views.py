"""The pages that list, play and consolidate best ground truths."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from annotator.best import selectors, services
from annotator.best.access import REVIEW_ROLE, get_video_to_judge
from annotator.best.models import BestGroundTruth
from annotator.best.review.selectors import current_disputes
from annotator.best.selectors import ConsolidationStatus
from annotator.core.annotation import Marking
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.attributes import attribute_props
from annotator.projects.taxa import taxon_props
from annotator.videos.access import get_video
from annotator.videos.models import VideoState
from annotator.videos.selectors import video_player_props


@require_GET
def video_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, REVIEW_ROLE)
    videos = selectors.videos_with_work(project).select_related("deployment")
    page = Paginator(videos, 50).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "page": page,
        "statuses": selectors.consolidation_statuses(list(page)),
        "job": services.last_consolidation_job(project),
        "disputes": current_disputes(project, settled=False).count(),
        "busy": services.consolidating_video_ids(project),
    }
    return render(request, "best/list.html", context)


@require_GET
def play_best(request: HttpRequest, video_id: int) -> HttpResponse:
    """The current version, or a kept one named by `?version=N`."""
    video = get_video_to_judge(request.user, video_id)
    (status,) = selectors.consolidation_statuses([video])
    versions = {str(best.version): best for best in video.best_ground_truths.all()}
    best = versions.get(request.GET.get("version", ""), status.best)
    if best and best.people and video.state == VideoState.READY:
        props = best_player_props(best, status, list(versions.values()))
        return render(request, "best/play.html", {"video": video, "props": props})
    context = {
        "project": video.project,
        "video": video,
        "status": status,
        "job": services.last_consolidation_job(video),
    }
    return render(request, "best/unplayable.html", context)


@require_POST
def start_video_consolidation(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, REVIEW_ROLE)
    services.queue_consolidation(video, signed_in_user(request))
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_ours else reverse("best:list", args=[video.project_id]))


@require_POST
def start_project_consolidation(request: HttpRequest, project_id: int) -> HttpResponse:
    services.queue_consolidation(get_project(request.user, project_id, REVIEW_ROLE), signed_in_user(request))
    return redirect("best:list", project_id)


def _contribution_props(best: BestGroundTruth, row: GroundTruth) -> dict[str, Any]:
    """What consolidation took this ground truth to have done. For the players' it knows only the frames."""
    part = best.contributions.get(str(row.pk), {"marked": row.coverage})
    return {
        "follows": part.get("follows", True),
        "marked": part["marked"],
        "onlyTaxa": part.get("only_taxa", []),
        "ignored": part.get("ignored", False),
        "adds": row.marking == Marking.ADDITIONS,
    }


def best_player_props(
    best: BestGroundTruth, status: ConsolidationStatus, versions: Sequence[BestGroundTruth]
) -> dict[str, Any]:
    video = status.video
    rows = {row.pk: row for row in video.ground_truths.select_related("author")}
    return {
        "video": video_player_props(video),
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "reviewUrl": reverse("best:review", args=[video.pk]),
        "disputes": status.disputes,
        "taxa": taxon_props(video.project),
        "attributes": attribute_props(video.project_id),
        "id": best.pk,
        "version": best.version,
        "versions": [each.version for each in versions if each.people],
        "stale": status.stale,
        "agreement": best.agreement,
        "surveyed": best.surveyed,
        "coverage": best.coverage,
        "watched": best.watched.as_lists(),
        "inputs": [
            {
                "id": row.pk,
                "author": row.author_label,
                "name": row.name,
                "gold": used["gold"],
                "coverage": row.coverage,
                "part": _contribution_props(best, row),
                "scope": row.scope,
                "edited": row.changed_since(used["revision"]),
            }
            for used in best.inputs
            if (row := rows.get(used["ground_truth"]))
        ],
    }
