"""The project's side: its Games page and its events."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import role_of, user_of
from annotator.projects.models import Role
from games import access, guests, network, readiness, sessions
from games.models import Event, new_token
from games.shelf import shelf

NAMES_A_PAGE = 20
EventForm = forms.modelform_factory(Event, fields=["name"])


@require_GET
def index(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.PLAYER)
    context: dict[str, Any] = {"project": arcade.project, "shelf": shelf(arcade, user=user_of(request))}
    if role_of(request.user, project_id) == Role.ADMIN:
        scored = arcade.sessions.filter(score__gt=0).values("user")
        named = arcade.players.filter(user__in=scored, user__is_guest=False).select_related("user")
        context |= {
            "is_admin": True,
            "arcade": arcade,
            "events": arcade.events.annotate(players=Count("sessions__user", distinct=True)).order_by("-pk"),
            "page": Paginator(named.order_by("-pk"), NAMES_A_PAGE).get_page(request.GET.get("page")),
            **network.poster(network.reach(request), arcade.path),
        }
    return render(request, "games/index.html", context)


@require_POST
def start(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.PLAYER)
    game = sessions.playable(arcade, request.POST.get("game", ""))
    guests.SESSIONS.count(request.user.pk)
    return redirect(game.url_name, sessions.start_session(arcade, user_of(request), game.name).pk)


@require_GET
def leave(request: HttpRequest, session_id: int) -> HttpResponse:
    session = access.get_session(request, session_id)
    if link := access.lobby_link(session):
        return redirect("games:landing", link.token)
    return redirect("games:index", session.arcade.project_id)


@require_POST
def change_link(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.ADMIN)
    match request.POST.get("action"):
        case "open" | "close" as action:
            arcade.open = action == "open"
        case "renew":
            arcade.token, arcade.renewed_at = new_token(), timezone.now()
            messages.success(request, "The link is new. The old link and its QR code no longer work.")
        case _:
            raise InputError("Choose open, close or renew.")
    arcade.save()
    return redirect("games:index", project_id)


@require_POST
def hide_name(request: HttpRequest, player_id: int) -> HttpResponse:
    player = access.get_player(request.user, player_id)
    player.name_hidden = request.POST.get("action") != "show"
    player.save(update_fields=["name_hidden"])
    messages.success(request, f"The leaderboards now say {player.name(at_event=False)}.")
    return redirect("games:index", player.arcade.project_id)


@require_POST
def new_event(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.ADMIN)
    form = EventForm(request.POST, instance=Event(arcade=arcade))
    if not form.is_valid():
        raise InputError(f"The event's name: {form.errors['name'][0]}")
    return redirect("games:event", form.save().pk)


@require_GET
@never_cache  # so that Back on a shared tablet does not show it
def event_page(request: HttpRequest, event_id: int) -> HttpResponse:
    event = access.get_event(request.user, event_id)
    reach = network.reach(request, event.address)
    checks = readiness.checks(event.arcade.project, reach)
    context = {
        "project": event.arcade.project,
        "event": event,
        "checks": checks,
        "faults": sum(not check.ready for check in checks),
        **event.sessions.aggregate(
            players=Count("user", distinct=True), games=Count("pk", filter=Q(score__gt=0))
        ),
        **network.poster(reach, event.path),
    }
    return render(request, "games/event.html", context)


@require_POST
def change_event(request: HttpRequest, event_id: int) -> HttpResponse:
    event = access.get_event(request.user, event_id)
    match request.POST.get("action"):
        case "open" | "close" as action:
            event.open = action == "open"
        case "address" if request.POST.get("address") in network.reach(request).choices:
            event.address = request.POST["address"]
        case _:
            raise InputError("Choose open, close or one of this machine's addresses.")
    event.save()
    return redirect("games:event", event.pk)
