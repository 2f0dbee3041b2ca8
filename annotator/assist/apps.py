from importlib import import_module

from django.apps import AppConfig


class AssistConfig(AppConfig):
    name = "annotator.assist"

    def ready(self) -> None:
        import_module("annotator.assist.tasks")
        import_module("annotator.assist.panels")
