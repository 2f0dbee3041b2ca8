from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotator.core.formats.notes import counted
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Role
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import search_videos
from games.access import get_session
from games.exits import player_props
from games.flash import opening, overview, players
from games.flash.forms import MeasureForm, VideosForm
from games.flash.models import GAME
from games.flash.rules.dealing import ENOUGH_PLAYERS
from games.flash.rules.quality import Measure
from games.models import Player

PAGE_SIZE = 50


@require_safe
def play(request: HttpRequest, session_id: int) -> HttpResponse:
    session = get_session(request, session_id, GAME)
    return render(request, "flash/play.html", {"props": player_props(session)})


@require_http_methods(["GET", "HEAD", "POST"])
def setup(request: HttpRequest, project_id: int) -> HttpResponse:
    project, search = get_project(request.user, project_id, Role.ADMIN), request.GET.get("q", "")
    found = search_videos(project, search).filter(state=VideoState.READY)
    if request.method == "POST":
        _change_videos(request, found)
        return redirect(request.get_full_path())
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "page": page,
        "search": search,
        "rows": overview.rows(project, list(page)),
        "missing": overview.missing(project),
        "gold": overview.gold_advice(project),
        "busy": overview.is_busy(project),
        "enough": ENOUGH_PLAYERS,
    }
    return render(request, "flash/setup.html", context)


def _change_videos(request: HttpRequest, found: QuerySet[Video]) -> None:
    form = VideosForm(found, request.POST)
    if not form.is_valid():
        messages.error(request, str(next(iter(form.errors.values()))[0]))
        return
    action, videos, rate = (form.cleaned_data[name] for name in ("action", "videos", "rate"))
    how_many = counted(len(videos), "video")
    if action == "open":
        opening.open_videos(videos, user_of(request))
        messages.success(request, f"Opened {how_many} to the game.")
    elif action == "close":
        opening.close_videos(videos)
        messages.success(request, f"Closed {how_many}. Plays so far are kept.")
    else:
        opening.set_true_rate(videos, rate, user_of(request))
        messages.success(request, f"Set the true rate of {how_many} to {rate:g} frames a second.")


@require_http_methods(["GET", "HEAD", "POST"])
def quality(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    form = MeasureForm(request.POST or None, initial={"measure": players.measure_of(project).value})
    if form.is_valid():
        opening.set_measure(project, Measure(form.cleaned_data["measure"]))
        messages.success(request, "Saved. Every player's clicks now have that weight.")
        return redirect(request.path)
    own = Q(user__game_sessions__game=GAME, user__game_sessions__arcade__project=project)
    everyone = Player.objects.filter(own, arcade__project=project).select_related("user")
    everyone = everyone.annotate(tries=Count("user__game_sessions__flash_attempts")).filter(tries__gt=0)
    page = Paginator(everyone.order_by("-tries", "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    measured = players.qualities(project)
    rows = [(player, player.name(at_event=False), measured.get(player.user_id)) for player in page]
    context = {"project": project, "form": form, "page": page, "rows": rows}
    return render(request, "flash/players.html", context | {"gold": overview.gold_advice(project)})
