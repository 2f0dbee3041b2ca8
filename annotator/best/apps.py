from importlib import import_module

from django.apps import AppConfig


class BestConfig(AppConfig):
    name = "annotator.best"

    def ready(self) -> None:
        from annotator.best.access import ROLE
        from annotator.projects.slots import Section, add_nav

        import_module("annotator.best.tasks")
        import_module("annotator.best.panels")
        import_module("annotator.best.quality.panels")
        import_module("annotator.best.releases.views")
        add_nav("Best ground truth", "best:list", role=ROLE, order=30, section=Section.CHECK)
        add_nav("Dashboard", "quality:dashboard", role=ROLE, order=35, section=Section.CHECK)
