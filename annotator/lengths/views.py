from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from annotator.best.access import REVIEW_ROLE
from annotator.core.errors import InputError
from annotator.core.lengths import FishLength
from annotator.groundtruth.access import blind_tasks
from annotator.lengths.measuring import Bench, OtherView
from annotator.lengths.models import ProjectRules
from annotator.lengths.selectors import fish_lengths, length_rules
from annotator.lengths.signals import maxn_frames_wanted
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.projects.taxa import taxon_ids, taxon_props
from annotator.videos.access import get_video
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import video_player_props

ROWS_PER_PAGE = 100
LISTED_VIDEOS = 200

RulesForm = modelform_factory(ProjectRules, fields=["max_range_mm", "max_rms_mm", "max_precision_percent"])


def measure_url(video_id: int, frame: int | None = None) -> str:
    return reverse("lengths:measure", args=[video_id]) + ("" if frame is None else f"?frame={frame}")


def _stereo_fault(bench: Bench) -> str:
    """Why a video of a stereo pair cannot be measured with both cameras."""
    if not bench.stereo:
        return ""
    if not bench.runs:
        return "The two cameras are not in sync yet."
    run = bench.runs[0]
    try:
        bench.rig(run.start, OtherView(bench.stereo.videos[run.right_video], 0))
    except InputError as error:
        return str(error)
    return ""


def _counted_view(bench: Bench, asked: str) -> OtherView | None:
    """Fish are marked, and so measured, in the view of the counted camera."""
    if bench.video.camera.counted or not bench.runs:
        return None
    other = bench.other_view(int(asked) if asked.isdecimal() and len(asked) < 10 else 0)
    other = other or bench.other_view(bench.runs[0].start)
    return other if other and other.video.camera.counted else None


def _screen_props(bench: Bench) -> dict[str, Any]:
    user, video = bench.user, bench.video
    role, taxa = role_in_project(user, video.project_id) or 0, taxon_ids(video.project_id)
    others = {run.right_video for run in bench.runs}
    files = Video.objects.filter(recording__camera=video.camera, state=VideoState.READY).order_by(
        "offset", "name"
    )
    listed = {**dict(files.values_list("pk", "name")[:LISTED_VIDEOS]), video.pk: video.name}
    peaks = [each for answer in maxn_frames_wanted.send(user, video) for each in answer]
    return {
        "video": video_player_props(video),
        "user": user.pk,
        "place": "" if video.deployment.is_unsorted else video.deployment.name,
        "videos": [{"id": pk, "name": name, "url": measure_url(pk)} for pk, name in listed.items()],
        "species": taxon_props(video.project),
        "isJudge": bench.is_judge,
        "isLeft": bench.is_left,
        "otherVideos": [video_player_props(bench.stereo.videos[pk]) for pk in others] if bench.stereo else [],
        "runs": bench.runs,
        "stereoFault": _stereo_fault(bench),
        "peaks": [
            each._asdict() | {"taxon": taxa.get(each.taxon or ""), "url": measure_url(each.video, each.frame)}
            for each in peaks
        ],
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "listUrl": reverse("lengths:list", args=[video.project_id]) if role >= REVIEW_ROLE else None,
        "setUpUrl": reverse("lengths:stereo", args=[video.deployment_id]),
    }


@require_safe
def measure_page(request: HttpRequest, video_id: int) -> HttpResponse:
    """`?frame=N&taxon=ID` walks through that species' fish on that frame."""
    bench = Bench(signed_in_user(request), get_video(request.user, video_id))
    if bench.video.state != VideoState.READY:
        messages.info(request, f"{bench.video.name} has no footage to measure on yet.")
        return redirect("videos:detail", video_id)
    if counted := _counted_view(bench, request.GET.get("frame", "")):
        return redirect(measure_url(counted.video.pk, counted.frame))
    return render(request, "lengths/measure.html", {"props": _screen_props(bench)})


def _row(length: FishLength, video: Video) -> dict[str, Any]:
    url = measure_url(video.pk, length.frame) + f"&length={length.measurements[0]}"
    return {"length": length, "video": video, "url": url if video.state == VideoState.READY else None}


@require_safe
def list_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, REVIEW_ROLE)
    lengths, rejected = fish_lengths(project), "rejected" in request.GET
    blind = set(blind_tasks(request.user).values_list("video", flat=True))
    shown = [each for each in (lengths.rejected if rejected else lengths.kept) if each.video not in blind]
    page = Paginator(shown, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    videos = project.videos.select_related("deployment").in_bulk({each.video for each in page})
    context = {
        **{"project": project, "page": page, "lengths": lengths, "shows_rejected": rejected},
        "rows": [_row(each, videos[each.video]) for each in page],
        "rules": length_rules(project.pk),
        "is_admin": role_in_project(request.user, project.pk) == Role.ADMIN,
    }
    return render(request, "lengths/list.html", context)


@require_http_methods(["GET", "POST"])
def rules_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    stored = ProjectRules.objects.filter(project=project).first()
    form = RulesForm(request.POST if request.method == "POST" else None, instance=stored)
    if form.is_valid():
        ProjectRules.objects.update_or_create(project=project, defaults=form.cleaned_data)
        messages.success(request, "The rules now apply to every length.")
        return redirect("lengths:list", project.pk)
    lead = (
        "A length that breaks a rule is kept, but left out of results. Leave a box empty for no limit. "
        "Releases keep the lengths that they were made with."
    )
    return render(
        request, "form.html", {"project": project, "title": "Rules for lengths", "lead": lead, "form": form}
    )
