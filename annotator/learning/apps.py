from importlib import import_module

from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "annotator.learning"

    def ready(self) -> None:
        from annotator.assist import detectors
        from annotator.learning.access import ROLE
        from annotator.learning.store import promoted_detector
        from annotator.projects.slots import add_nav

        import_module("annotator.learning.tasks")
        detectors.sources.append(promoted_detector)
        add_nav("Models", "learning:list", role=ROLE, order=36)
