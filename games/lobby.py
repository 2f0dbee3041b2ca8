"""Lists the games for a lobby, and starts a session of one.

A new player gets a nickname, made only of words that are safe on a museum's wall.
"""

import random
from dataclasses import dataclass

from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.projects.models import User
from games import scores
from games.models import Arcade, Event, Player, Session
from games.registry import Game, registered_games


@dataclass(frozen=True)
class LobbyGame:
    game: Game
    missing: list[str]
    board: scores.GameLeaderboard


def lobby_games(arcade: Arcade, event: Event | None = None, user: User | None = None) -> list[LobbyGame]:
    return [
        LobbyGame(
            game,
            game.recently_missing(arcade.project),
            scores.game_leaderboard(arcade, game.name, event, user),
        )
        for game in registered_games.values()
    ]


def require_playable(arcade: Arcade, name: str) -> Game:
    """The game with this name. Raises InputError if there is none, or if it is not ready to be played."""
    game = registered_games.get(name)
    if game is None:
        raise InputError("There is no such game.")
    if game.recently_missing(arcade.project):
        raise InputError(f"{game.title} is not ready to be played yet.")
    return game


def find_player(arcade: int, user: int) -> QuerySet[Player]:
    return Player.objects.filter(arcade=arcade, user=user).select_related("user")


def start_session(arcade: Arcade, user: User, game: str, event: Event | None = None) -> Session:
    while not find_player(arcade.pk, user.pk):
        name = random_nickname(set(Player.objects.filter(arcade=arcade).values_list("nickname", flat=True)))
        # Another newcomer may take that name first.
        Player.objects.bulk_create([Player(arcade=arcade, user=user, nickname=name)], ignore_conflicts=True)
    return Session.objects.create(arcade=arcade, user=user, game=game, event=event)


MOODS = (
    "Agile Amber Bold Bouncy Brave Breezy Bright Bubbly Calm Cheery Clever Coral Cosmic Curious Dapper "
    "Daring Dazzling Eager Fearless Friendly Gentle Gleaming Golden Happy Jolly Keen Kind Lively Lucky "
    "Merry Mighty Nimble Plucky Quick Silver Snappy Sparkly Speedy Sunny Swift"
)
CREATURES = (
    "Albatross Anchovy Angelfish Barracuda Beluga Blenny Chromis Cuttlefish Dolphin Dugong Goby Grouper "
    "Guppy Haddock Herring Limpet Lionfish Lobster Mackerel Manta Marlin Minnow Moray Narwhal Nautilus "
    "Octopus Orca Otter Parrotfish Pelican Penguin Puffin Sailfish Sardine Seahorse Seal Starfish Tuna "
    "Turtle Wrasse"
)


def random_nickname(taken: set[str]) -> str:
    """A random two-word name that is not `taken`. A number is added only if the two words are taken."""
    words = f"{random.choice(MOODS.split())} {random.choice(CREATURES.split())}"
    name, number = words, 1
    while name in taken:
        number += 1
        name = f"{words} {number}"
    return name
