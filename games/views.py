"""A project's Games page and its events, and then the pages behind a /play/ link, which need no account."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.forms import SignInForm, SignUpForm
from annotator.projects.models import Role, User
from annotator.projects.rate_limits import count_password_form
from games import access, guests, lobby, readiness, scores
from games.access import PlayLink, find_open_link
from games.lobby import lobby_games
from games.models import Event, new_token
from games.registry import registered_games

NAMES_PER_PAGE = 20
EventForm = forms.modelform_factory(Event, fields=["name"])


@require_GET
def games_page(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.PLAYER)
    context: dict[str, Any] = {
        "project": arcade.project,
        "shelf": lobby_games(arcade, user=signed_in_user(request)),
    }
    if role_in_project(request.user, project_id) == Role.ADMIN:
        scored = arcade.sessions.filter(score__gt=0).values("user")
        named = arcade.players.filter(user__in=scored, user__is_guest=False).select_related("user")
        context |= {
            "is_admin": True,
            "arcade": arcade,
            "events": arcade.events.annotate(players=Count("sessions__user", distinct=True)).order_by("-pk"),
            "page": Paginator(named.order_by("-pk"), NAMES_PER_PAGE).get_page(request.GET.get("page")),
            **readiness.poster_context(readiness.choose_phone_address(request), arcade.path),
        }
    return render(request, "games/index.html", context)


@require_POST
def start_as_member(request: HttpRequest, project_id: int) -> HttpResponse:
    arcade = access.get_arcade(request.user, project_id, Role.PLAYER)
    game = lobby.require_playable(arcade, request.POST.get("game", ""))
    guests.SESSIONS.count(request.user.pk)
    return redirect(game.url_name, lobby.start_session(arcade, signed_in_user(request), game.name).pk)


@require_GET
def leave_game(request: HttpRequest, session_id: int) -> HttpResponse:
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
    reach = readiness.choose_phone_address(request, event.address)
    checks = readiness.readiness_checks(event.arcade.project, reach)
    context = {
        "project": event.arcade.project,
        "event": event,
        "checks": checks,
        "faults": sum(not check.ready for check in checks),
        **event.sessions.aggregate(
            players=Count("user", distinct=True), games=Count("pk", filter=Q(score__gt=0))
        ),
        **readiness.poster_context(reach, event.path),
    }
    return render(request, "games/event.html", context)


@require_POST
def change_event(request: HttpRequest, event_id: int) -> HttpResponse:
    event = access.get_event(request.user, event_id)
    match request.POST.get("action"):
        case "open" | "close" as action:
            event.open = action == "open"
        case "address" if request.POST.get("address") in readiness.choose_phone_address(request).choices:
            event.address = request.POST["address"]
        case _:
            raise InputError("Choose open, close or one of this machine's addresses.")
    event.save()
    return redirect("games:event", event.pk)


def require_open_link(view: Callable[[HttpRequest, PlayLink], HttpResponse]) -> Callable[..., HttpResponse]:
    @login_not_required
    @never_cache  # the next player on a shared tablet must not see the last one's page
    @wraps(view)
    def opened(request: HttpRequest, token: str) -> HttpResponse:
        if link := find_open_link(token):
            return view(request, link)
        context = {"title": "This game is closed", "text": "Ask whoever gave you the link for a new one."}
        return render(request, "games/notice.html", context, status=404)

    return opened


def _signed_in_user(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def _signed_in_guest(request: HttpRequest) -> User | None:
    """The signed-in guest, as a fresh copy, so that a failed form does not change `request.user`."""
    return User.objects.filter(pk=request.user.pk or 0, is_guest=True).first()


def _is_staff_at_event(user: User | None, link: PlayLink) -> bool:
    """Whether someone with more than a player's rights is signed in at an event.

    Devices are passed around at an event, so nobody may play there with such an account.
    """
    if user is None or user.is_guest or link.event is None:
        return False
    return user.is_superuser or user.memberships.filter(role__gt=Role.PLAYER).exists()


@require_GET
@require_open_link
def landing_page(request: HttpRequest, link: PlayLink) -> HttpResponse:
    user = _signed_in_user(request)
    player = lobby.find_player(link.arcade.pk, user.pk).first() if user else None
    context = {
        "link": link,
        "shelf": [each for each in lobby_games(link.arcade, link.event, user) if not each.missing],
        "name": player and player.name(at_event=link.event is not None),
        "is_staff": _is_staff_at_event(user, link),
    }
    return render(request, "games/landing.html", context)


@require_POST
@require_open_link
def start_by_link(request: HttpRequest, link: PlayLink) -> HttpResponse:
    game = lobby.require_playable(link.arcade, request.POST.get("game", ""))
    if _is_staff_at_event(_signed_in_user(request), link):
        logout(request)
    if not request.user.is_authenticated:
        login(request, guests.admit_guest(request))
    guests.SESSIONS.count(request.user.pk)
    session = lobby.start_session(link.arcade, signed_in_user(request), game.name, link.event)
    return redirect(game.url_name, session.pk)


@require_POST
@require_open_link
def next_player(request: HttpRequest, link: PlayLink) -> HttpResponse:
    logout(request)
    return redirect("games:landing", link.token)


@require_form
@require_open_link
def sign_up(request: HttpRequest, link: PlayLink) -> HttpResponse:
    guest = _signed_in_guest(request)
    if guest is None:
        return redirect("games:landing", link.token)
    # The guest's own row becomes the account, so everything that they did stays theirs.
    form = SignUpForm(request.POST or None, instance=guest, initial={"username": ""})
    count_password_form(request)
    if form.is_valid():
        guest.is_guest = False
        login(request, form.save())
        messages.success(request, "Your account is made, and your scores are kept.")
        return redirect("games:landing", link.token)
    return render(request, "games/account.html", {"link": link, "form": form, "is_new": True})


@require_form
@require_open_link
def sign_in(request: HttpRequest, link: PlayLink) -> HttpResponse:
    form = SignInForm(request, request.POST or None)
    if form.is_valid():
        guest = _signed_in_guest(request)
        login(request, form.get_user())
        if guest:
            guests.merge_guest(guest, form.get_user())
            messages.success(request, "Your scores are now in your account.")
        return redirect("games:landing", link.token)
    return render(request, "games/account.html", {"link": link, "form": form})


@require_GET
@require_open_link
def big_screen(request: HttpRequest, link: PlayLink) -> HttpResponse:
    """The leaderboards for a projector. It needs no sign-in, so that its machine holds nobody's account."""
    boards = [
        (game, scores.game_leaderboard(link.arcade, game.name, link.event))
        for game in registered_games.values()
    ]
    reach = readiness.choose_phone_address(request, link.event.address if link.event else "")
    context = {
        "link": link,
        "boards": [(game, board) for game, board in boards if board.players],
        **readiness.poster_context(reach, (link.event or link.arcade).path),
    }
    return render(request, "games/big_screen.html", context)
