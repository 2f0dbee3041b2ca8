from importlib import import_module

from django.apps import AppConfig


class BehavioursConfig(AppConfig):
    name = "annotator.behaviours"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav

        import_module("annotator.behaviours.tasks")
        import_module("annotator.behaviours.events.marking")
        import_module("annotator.behaviours.classifiers.panels")
        add_nav("Behaviour", "behaviours:home", role=Role.EXPERT, order=34, section=Section.ANNOTATE)
