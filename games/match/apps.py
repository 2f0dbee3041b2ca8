from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from annotator.projects.models import Project


def missing_requirements(project: "Project") -> list[str]:
    from games.match import overview  # too much to load with every command

    return overview.missing_requirements(project)


class MatchConfig(AppConfig):
    name = "games.match"

    def ready(self) -> None:
        from games.match.models import GAME
        from games.registry import add_game

        blurb = "Match each mystery fish to its species, and see whether the experts agree. No clock."
        add_game(GAME, "Name That Fish", blurb, "match:play", missing_requirements, "match:setup")
