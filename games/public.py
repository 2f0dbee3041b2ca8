"""The pages behind a /play/ link, which need no account."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotator.projects.access import user_of
from annotator.projects.accounts.attempts import count_form
from annotator.projects.accounts.forms import SignInForm, SignUpForm
from annotator.projects.models import Role, User
from annotator.projects.views import require_form
from games import guests, network, scores, sessions
from games.access import Link, open_link
from games.registry import games
from games.shelf import shelf


def by_link(view: Callable[[HttpRequest, Link], HttpResponse]) -> Callable[..., HttpResponse]:
    @login_not_required
    @never_cache  # the next player on a shared tablet must not see the last one's page
    @wraps(view)
    def opened(request: HttpRequest, token: str) -> HttpResponse:
        if link := open_link(token):
            return view(request, link)
        context = {"title": "This game is closed", "text": "Ask whoever gave you the link for a new one."}
        return render(request, "games/notice.html", context, status=404)

    return opened


def _user(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def _guest(request: HttpRequest) -> User | None:
    """The signed-in guest, as a fresh copy, so that a failed form does not change `request.user`."""
    return User.objects.filter(pk=request.user.pk or 0, is_guest=True).first()


def _staff_at_event(user: User | None, link: Link) -> bool:
    """Whether someone with more than a player's rights is signed in at an event.

    Devices are passed around at an event, so nobody may play there with such an account.
    """
    if user is None or user.is_guest or link.event is None:
        return False
    return user.is_superuser or user.memberships.filter(role__gt=Role.PLAYER).exists()


@require_GET
@by_link
def landing(request: HttpRequest, link: Link) -> HttpResponse:
    user = _user(request)
    player = sessions.player_of(link.arcade.pk, user.pk).first() if user else None
    context = {
        "link": link,
        "shelf": [each for each in shelf(link.arcade, link.event, user) if not each.missing],
        "name": player and player.name(at_event=link.event is not None),
        "is_staff": _staff_at_event(user, link),
    }
    return render(request, "games/landing.html", context)


@require_POST
@by_link
def play(request: HttpRequest, link: Link) -> HttpResponse:
    game = sessions.playable(link.arcade, request.POST.get("game", ""))
    if _staff_at_event(_user(request), link):
        logout(request)
    if not request.user.is_authenticated:
        login(request, guests.admit(request))
    guests.SESSIONS.count(request.user.pk)
    session = sessions.start_session(link.arcade, user_of(request), game.name, link.event)
    return redirect(game.url_name, session.pk)


@require_POST
@by_link
def next_player(request: HttpRequest, link: Link) -> HttpResponse:
    logout(request)
    return redirect("games:landing", link.token)


@require_form
@by_link
def sign_up(request: HttpRequest, link: Link) -> HttpResponse:
    guest = _guest(request)
    if guest is None:
        return redirect("games:landing", link.token)
    # The guest's own row becomes the account, so everything that they did stays theirs.
    form = SignUpForm(request.POST or None, instance=guest, initial={"username": ""})
    count_form(request)
    if form.is_valid():
        guest.is_guest = False
        login(request, form.save())
        messages.success(request, "Your account is made, and your scores are kept.")
        return redirect("games:landing", link.token)
    return render(request, "games/account.html", {"link": link, "form": form, "is_new": True})


@require_form
@by_link
def sign_in(request: HttpRequest, link: Link) -> HttpResponse:
    form = SignInForm(request, request.POST or None)
    if form.is_valid():
        guest = _guest(request)
        login(request, form.get_user())
        if guest:
            guests.merge(guest, form.get_user())
            messages.success(request, "Your scores are now in your account.")
        return redirect("games:landing", link.token)
    return render(request, "games/account.html", {"link": link, "form": form})


@require_GET
@by_link
def big_screen(request: HttpRequest, link: Link) -> HttpResponse:
    """The leaderboards for a projector. It needs no sign-in, so that its machine holds nobody's account."""
    boards = [(game, scores.board(link.arcade, game.name, link.event)) for game in games.values()]
    reach = network.reach(request, link.event.address if link.event else "")
    context = {
        "link": link,
        "boards": [(game, board) for game, board in boards if board.players],
        **network.poster(reach, (link.event or link.arcade).path),
    }
    return render(request, "games/big_screen.html", context)
