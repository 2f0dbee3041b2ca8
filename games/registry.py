"""The games that exist. Each adds itself from its `AppConfig.ready`."""

from collections.abc import Callable
from dataclasses import dataclass

from django.core.cache import cache

from annotator.projects.models import Project

READY_SECONDS = 10


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    blurb: str
    url_name: str  # reversed with a session's id
    missing: Callable[[Project], list[str]]  # what stops play, in sentences for an admin
    admin_url_name: str  # reversed with the project's id

    def recently_missing(self, project: Project) -> list[str]:
        """What stops the game from being played.

        To spare a crowd's requests, being ready is cached briefly.
        """
        key = f"game-ready:{project.pk}:{self.name}"
        if cache.get(key):
            return []
        missing = self.missing(project)
        cache.set(key, not missing, READY_SECONDS)
        return missing


registered_games: dict[str, Game] = {}


def add_game(
    name: str,
    title: str,
    blurb: str,
    url_name: str,
    missing: Callable[[Project], list[str]],
    admin_url_name: str,
) -> None:
    """List a game in every lobby. To show its progress on an event's page, add a `@panel("event", ...)`."""
    registered_games[name] = Game(name, title, blurb, url_name, missing, admin_url_name)
