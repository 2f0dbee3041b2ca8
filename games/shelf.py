"""Every game, as a lobby shows it."""

from dataclasses import dataclass

from annotator.projects.models import User
from games import scores
from games.models import Arcade, Event
from games.registry import Game, games


@dataclass(frozen=True)
class Shelved:
    game: Game
    missing: list[str]
    board: scores.Board


def shelf(arcade: Arcade, event: Event | None = None, user: User | None = None) -> list[Shelved]:
    return [
        Shelved(game, game.recently_missing(arcade.project), scores.board(arcade, game.name, event, user))
        for game in games.values()
    ]
