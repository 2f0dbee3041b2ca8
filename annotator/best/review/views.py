from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from annotator.best import views
from annotator.best.access import REVIEW_ROLE, get_for_review, get_video_to_judge
from annotator.best.models import Dispute, DisputeKind
from annotator.best.review import gold, selectors
from annotator.best.selectors import consolidation_statuses, stale_video_ids
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.models import VideoState

MAXN_FILTER = ("maxn", "Those that a MaxN depends on")


@require_GET
def dispute_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, REVIEW_ROLE)
    unsettled = disputes = selectors.visible_disputes(request.user, project, settled=False)
    if (kind := request.GET.get("kind")) in DisputeKind.values:
        disputes = disputes.filter(kind=kind)
    elif kind == MAXN_FILTER[0]:
        disputes = disputes.filter(decides_maxn=True)
    # Sorting ids alone is quicker, and so is counting every dispute than finding the settled ones.
    page = Paginator(disputes.values_list("pk", flat=True), 50).get_page(request.GET.get("page"))
    shown = Dispute.objects.filter(pk__in=list(page)).select_related("best__video", "taxon")
    still_open = page.paginator.count if disputes is unsettled else unsettled.count()
    context = {
        "project": project,
        "page": page,
        "disputes": shown.defer("packed", "people"),
        "kinds": [MAXN_FILTER, *DisputeKind.choices],
        "out_of_date": stale_video_ids(project),
        "kind": kind,
        "blind": blind_tasks(request.user).filter(video__project=project).exists(),
        "settled": selectors.visible_disputes(request.user, project).count() - still_open,
    }
    return render(request, "best/disputes.html", context)


@require_GET
def review_page(request: HttpRequest, video_id: int) -> HttpResponse:
    """`?dispute=KEY` opens on that one."""
    video = get_video_to_judge(request.user, video_id)
    (status,) = consolidation_statuses([video])
    if not (status.best and status.best.people and video.state == VideoState.READY):
        return redirect("best:play", video.pk)  # which says what is missing
    others = selectors.visible_disputes(request.user, video.project, settled=False).exclude(best=status.best)
    worst = others.filter(best__video__state=VideoState.READY).first()
    props = views.best_player_props(status.best, status, [status.best]) | {
        "dispute": request.GET.get("dispute"),
        "listUrl": reverse("best:disputes", args=[video.project_id]),
        "playUrl": reverse("best:play", args=[video.pk]),
        "nextUrl": reverse("best:review", args=[worst.best.video_id]) if worst else None,
    }
    return render(request, "best/review.html", {"video": video, "props": props})


@require_POST
def toggle_gold(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    ground_truth = get_for_review(signed_in_user(request), GroundTruth, ground_truth_id)
    gold.set_gold(ground_truth, request.POST.get("gold") == "yes")
    return redirect("videos:detail", ground_truth.video_id)
