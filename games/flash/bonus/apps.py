from importlib import import_module

from django.apps import AppConfig


class BonusConfig(AppConfig):
    name = "games.flash.bonus"

    def ready(self) -> None:
        import_module("games.flash.bonus.views")
