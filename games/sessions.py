"""Starting a game."""

from django.db import transaction

from annotator.core.errors import InputError
from annotator.projects.models import User
from games.models import Arcade, Event, Player, Session
from games.nicknames import nickname
from games.registry import Game, games


def playable(arcade: Arcade, name: str) -> Game:
    game = games.get(name)
    if game is None:
        raise InputError("There is no such game.")
    if game.missing(arcade.project):
        raise InputError(f"{game.title} is not ready to be played yet.")
    return game


@transaction.atomic
def start_session(arcade: Arcade, user: User, game: str, event: Event | None = None) -> Session:
    # The lock makes two newcomers take turns at choosing a nickname.
    players = Arcade.objects.select_for_update().get(pk=arcade.pk).players
    if not players.filter(user=user).exists():
        taken = set(players.values_list("nickname", flat=True))
        Player.objects.create(arcade=arcade, user=user, nickname=nickname(taken))
    return Session.objects.create(arcade=arcade, user=user, game=game, event=event)
