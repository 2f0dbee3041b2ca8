"""The game's screen, and the admin's pages for its videos and its players."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotator.common.forms import RowsField
from annotator.core.wording import format_count
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import search_videos
from games.access import get_session
from games.exits import player_props
from games.flash import overview, results, services
from games.flash.models import GAME, MEASURES
from games.flash.rules.levels import ENOUGH_PLAYERS
from games.flash.rules.scoring import QualityMeasure
from games.models import Player

ACTIONS = ("open", "close", "rate")


class FlashVideosForm(forms.Form):
    """What to do with the ticked videos, or with every video that the page's search finds."""

    action = forms.ChoiceField(choices=[(name + reach,) * 2 for name in ACTIONS for reach in ("", "-all")])
    videos = RowsField(Video.objects.none(), required=False)
    rate = forms.FloatField(required=False, error_messages={"invalid": "The true rate must be a number."})

    def __init__(self, found: QuerySet[Video], data: Any) -> None:
        super().__init__(data)
        field = self.fields["videos"]
        assert isinstance(field, RowsField)
        field.queryset = self.found = found
        field.error_messages["invalid_choice"] = "One of those videos is no longer here. Nothing has changed."

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        given["action"], _, every = given["action"].partition("-")
        given["videos"] = list(self.found if every else given["videos"])
        if given["videos"] and given["action"] == "rate":
            given["videos"] = [video for video in given["videos"] if video.frames_are_linked]
            if not given["videos"]:
                raise forms.ValidationError("An image set has no rate.")
        if not given["videos"]:
            raise forms.ValidationError("Tick some videos first.")
        if given["action"] == "rate" and not 0.01 <= (given["rate"] or 0) <= 1000:
            raise forms.ValidationError("Give the true rate in frames a second, from 0.01 to 1,000.")


class QualityMeasureForm(forms.Form):
    measure = forms.ChoiceField(label="Weigh players' clicks by", choices=MEASURES)


PAGE_SIZE = 50


@require_safe
def play_page(request: HttpRequest, session_id: int) -> HttpResponse:
    session = get_session(request, session_id, GAME)
    return render(request, "flash/play.html", {"props": player_props(session)})


@require_http_methods(["GET", "HEAD", "POST"])
def setup_page(request: HttpRequest, project_id: int) -> HttpResponse:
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
        "rows": overview.video_setup_rows(project, list(page)),
        "missing": overview.missing_requirements(project),
        "gold": overview.gold_advice(project),
        "busy": overview.is_preparing(project),
        "enough": ENOUGH_PLAYERS,
    }
    return render(request, "flash/setup.html", context)


def _change_videos(request: HttpRequest, found: QuerySet[Video]) -> None:
    form = FlashVideosForm(found, request.POST)
    if not form.is_valid():
        messages.error(request, str(next(iter(form.errors.values()))[0]))
        return
    action, videos, rate = (form.cleaned_data[name] for name in ("action", "videos", "rate"))
    how_many = format_count(len(videos), "video")
    if action == "open":
        services.open_videos(videos, signed_in_user(request))
        messages.success(request, f"Opened {how_many} to the game.")
    elif action == "close":
        services.close_videos(videos)
        messages.success(request, f"Closed {how_many}. Plays so far are kept.")
    else:
        services.set_true_rate(videos, rate, signed_in_user(request))
        messages.success(request, f"Set the true rate of {how_many} to {rate:g} frames a second.")


@require_http_methods(["GET", "HEAD", "POST"])
def players_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    form = QualityMeasureForm(
        request.POST or None, initial={"measure": results.project_measure(project).value}
    )
    if form.is_valid():
        services.set_measure(project, QualityMeasure(form.cleaned_data["measure"]))
        messages.success(request, "Saved. Every player's clicks now have that weight.")
        return redirect(request.path)
    own = Q(user__game_sessions__game=GAME, user__game_sessions__arcade__project=project)
    everyone = Player.objects.filter(own, arcade__project=project).select_related("user")
    everyone = everyone.annotate(tries=Count("user__game_sessions__flash_attempts")).filter(tries__gt=0)
    page = Paginator(everyone.order_by("-tries", "pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    measured = results.player_qualities(project)
    rows = [(player, player.name(at_event=False), measured.get(player.user_id)) for player in page]
    context = {"project": project, "form": form, "page": page, "rows": rows}
    return render(request, "flash/players.html", context | {"gold": overview.gold_advice(project)})
