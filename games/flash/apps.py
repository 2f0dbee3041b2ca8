from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from annotator.projects.models import Project


def missing_requirements(project: "Project") -> list[str]:
    from games.flash import overview  # too much to load with every command

    return overview.missing_requirements(project)


class FlashConfig(AppConfig):
    name = "games.flash"

    def ready(self) -> None:
        from games.flash.models import GAME
        from games.registry import add_game

        blurb = "Dive with a camera and photograph as many fish as you can. Eight levels, each faster."
        add_game(GAME, "Flash the Fish", blurb, "flash:play", missing_requirements, "flash:setup")
