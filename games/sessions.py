"""Starting a game."""

from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.projects.models import User
from games.models import Arcade, Event, Player, Session
from games.nicknames import nickname
from games.registry import Game, games


def playable(arcade: Arcade, name: str) -> Game:
    """The game with this name. Raises InputError if there is none, or if it is not ready to be played."""
    game = games.get(name)
    if game is None:
        raise InputError("There is no such game.")
    if game.recently_missing(arcade.project):
        raise InputError(f"{game.title} is not ready to be played yet.")
    return game


def player_of(arcade: int, user: int) -> QuerySet[Player]:
    return Player.objects.filter(arcade=arcade, user=user).select_related("user")


def start_session(arcade: Arcade, user: User, game: str, event: Event | None = None) -> Session:
    while not player_of(arcade.pk, user.pk):
        name = nickname(set(Player.objects.filter(arcade=arcade).values_list("nickname", flat=True)))
        # Another newcomer may take that name first.
        Player.objects.bulk_create([Player(arcade=arcade, user=user, nickname=name)], ignore_conflicts=True)
    return Session.objects.create(arcade=arcade, user=user, game=game, event=event)
