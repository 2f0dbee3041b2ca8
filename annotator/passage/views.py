from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.assist.provenance import join_names, project_makers
from annotator.best.selectors import stale_video_ids
from annotator.core.errors import InputError
from annotator.core.passage.hours import HOUR, HourCount, Passage
from annotator.core.passage.tables import UNNAMED
from annotator.passage import access, selectors, services
from annotator.passage.models import LoggedCrossing, Watch
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.taxa import taxon_props
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import video_player_props

HOURS_ON_A_PAGE = 168


def _url(name: str, video: Video) -> str:
    return reverse(f"passage:{name}", args=[video.pk])


def _wants_detector(request: HttpRequest) -> bool:
    return request.GET.get("source") == "detector"


@require_GET
def camera_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.LOG_ROLE)
    rows = [
        {"name": each.name, "video": each.first, "videos": len(each.lines), "line": each.lines[each.first]}
        for each in selectors.lined_cameras(project.videos.all())
    ]
    may_count = (role_in_project(request.user, project.pk) or 0) >= access.ROLE
    return render(request, "passage/list.html", {"project": project, "rows": rows, "may_count": may_count})


def _figures(hours: Sequence[HourCount]) -> dict[str, Any]:
    total = HourCount(
        0,
        sum(each.filmed for each in hours),
        sum(each.surveyed for each in hours),
        sum((each.fish for each in hours), Counter()),
        sum((each.unsurveyed for each in hours), Counter()),
    )
    is_known = bool(total.surveyed or total.fish.total())
    return {
        "forward": total.count(True),
        "backward": total.count(False),
        "net": total.fish[True] - total.fish[False] if is_known else None,
        "outside": total.unsurveyed.total(),
        "surveyed": _format_length(total.surveyed),
        "filmed": _format_length(total.filmed),
    }


def _format_length(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2g}\N{NO-BREAK SPACE}s" if seconds else ""
    minutes = seconds / 60
    text = f"{round(minutes, 1):g} min" if minutes < 100 else f"{round(minutes / 60, 1):,g} h"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _hour_label(passage: Passage, hour: HourCount) -> str:
    if moment := passage.local_time(hour.start):
        return f"{moment.day} {moment:%b %Y, %H:%M %Z}".strip()
    return f"Hour {hour.start // HOUR + 1:.0f}"


def _tables(request: HttpRequest, passage: Passage) -> dict[str, Any]:
    taxa = passage.taxa
    chosen = [taxon for taxon in taxa if (taxon or UNNAMED) == request.GET.get("species")]
    page = Paginator(passage.hours(chosen or taxa), HOURS_ON_A_PAGE).get_page(request.GET.get("page"))
    hours = [{"label": _hour_label(passage, hour), **_figures([hour])} for hour in page]
    moments = [passage.local_time(hour.start) for hour in page]
    ticks = [f"{at.day} {at:%b %H}h" if at else row["label"] for at, row in zip(moments, hours, strict=True)]
    return {
        "passage": passage,
        "species": [{"name": taxon or UNNAMED, **_figures(passage.hours([taxon]))} for taxon in taxa],
        "total": _figures(passage.hours(taxa)),
        "chosen": chosen and (chosen[0] or UNNAMED),
        "page": page,
        "hours": hours,
        "charts": [
            (name, [(tick, row[side]) for tick, row in zip(ticks, hours, strict=True)])
            for side, name in (("forward", passage.forward), ("backward", passage.backward))
            if len(hours) > 1
        ],
        "rejected": len(passage.crossings) - len(passage.counted),
    }


@require_GET
def counts(request: HttpRequest, video_id: int) -> HttpResponse:
    video, by_machine = access.get_video_to_count(request.user, video_id), _wants_detector(request)
    project, camera = video.project, selectors.lined_camera(video)
    context: dict[str, Any] = {"project": project, "video": video, "camera": camera, "by_machine": by_machine}
    context["job"] = camera and services.following_job(project)
    if camera and not context["job"]:
        reader = selectors.PassageReader(project, [camera])
        (passage,) = reader.detected() if by_machine else reader.checked()
        listed = reader.to_review(camera, by_machine=True) if by_machine else passage.crossings
        unwatched = (each for each in passage.footage if len(each.surveyed(())) < each.clock.frame_count)
        makers = project_makers(project.pk, selectors.videos_sharing_line(video)) if by_machine else {}
        context |= _tables(request, passage) | {
            "waiting": sum(not each.reviewed for each in listed),
            "any_to_review": bool(listed),
            "to_log": video.pk if by_machine else next((each.video for each in unwatched), video.pk),
            "makers": join_names(makers.values()),
            "stale": 0 if by_machine else len(stale_video_ids(project).intersection(reader.videos)),
        }
    return render(request, "passage/counts.html", context)


def _screen(request: HttpRequest, name: str, title: str, props: dict[str, Any]) -> HttpResponse:
    return render(request, "passage/screen.html", {"name": name, "title": title, "props": props})


def _player_props(video: Video) -> dict[str, Any]:
    if video.state != VideoState.READY:
        raise InputError(f"{video.name} has no footage to show yet.")
    return {"video": video_player_props(video), "line": services.line_json(selectors.line_of(video))}


@require_GET
def draw_line(request: HttpRequest, video_id: int) -> HttpResponse:
    video = access.get_timed_video(request.user, video_id)
    props = {"backUrl": _url("counts", video), "videos": selectors.videos_sharing_line(video).count()}
    return _screen(request, "line", f"The line of {video.name}", _player_props(video) | props)


@require_GET
def log_crossings(request: HttpRequest, video_id: int) -> HttpResponse:
    video, user = access.get_timed_video(request.user, video_id, access.LOG_ROLE), signed_in_user(request)
    props, home = _player_props(video), reverse("videos:detail", args=[video.pk])
    if not props["line"]:
        return redirect(home)
    videos = list(selectors.videos_sharing_line(video).filter(state=VideoState.READY))
    following = videos[videos.index(video) + 1 :]
    own = LoggedCrossing.objects.filter(video=video, person=user)
    watch = Watch.objects.filter(video=video, person=user).first()
    may_count = (role_in_project(user, video.project_id) or 0) >= access.ROLE
    props |= {
        "userId": user.pk,
        "taxa": taxon_props(video.project),
        "logged": list(own.values("key", "frame", "heading", "taxon")),
        "watched": watch.frames if watch else [],
        "backUrl": _url("counts", video) if may_count else home,
        "nextUrl": _url("log", following[0]) if following else None,
    }
    return _screen(request, "crossing-log", f"Log crossings in {video.name}", props)


@require_GET
def review_crossings(request: HttpRequest, video_id: int) -> HttpResponse:
    video, by_machine = access.get_video_to_count(request.user, video_id), _wants_detector(request)
    if (camera := selectors.lined_camera(video)) is None:
        return redirect(_url("counts", video))
    props = {
        "videoId": video.pk,
        "userId": request.user.pk,
        "name": camera.name,
        "line": services.line_json(camera.lines[video]),
        "taxa": taxon_props(video.project),
        "byMachine": by_machine,
        "again": "again" in request.GET,
        "backUrl": _url("counts", video),
    }
    return _screen(request, "crossings", f"Crossings of {camera.name}", props)
