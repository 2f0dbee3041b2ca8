from importlib import import_module

from django.apps import AppConfig


class GamesConfig(AppConfig):
    name = "games"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav, homes

        add_nav("Games", "games:index", role=Role.PLAYER, order=40, section=Section.ANNOTATE)
        homes[Role.PLAYER] = "games:index"
        import_module("games.panels")
