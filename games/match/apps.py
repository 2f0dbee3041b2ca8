from django.apps import AppConfig


class MatchConfig(AppConfig):
    name = "games.match"

    def ready(self) -> None:
        from games.match.models import GAME
        from games.match.overview import missing_requirements
        from games.registry import add_game

        blurb = "Match each mystery fish to its species, and see whether the experts agree. No clock."
        add_game(GAME, "Name That Fish", blurb, "match:play", missing_requirements, "match:setup")
