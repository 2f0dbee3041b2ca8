from importlib import import_module

from django.apps import AppConfig


class ClicksConfig(AppConfig):
    name = "annotator.clicks"

    def ready(self) -> None:
        import_module("annotator.clicks.tasks")
        import_module("annotator.clicks.views")
