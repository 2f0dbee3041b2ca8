from django.apps import AppConfig


class FlashConfig(AppConfig):
    name = "games.flash"

    def ready(self) -> None:
        from games.flash.models import GAME
        from games.flash.overview import missing_requirements
        from games.registry import add_game

        blurb = "Dive with a camera and photograph as many fish as you can. Eight levels, each faster."
        add_game(GAME, "Flash the Fish", blurb, "flash:play", missing_requirements, "flash:setup")
