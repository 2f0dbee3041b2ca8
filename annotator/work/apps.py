from importlib import import_module

from django.apps import AppConfig


class WorkConfig(AppConfig):
    name = "annotator.work"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav

        import_module("annotator.work.followups")
        import_module("annotator.work.panels")
        add_nav("Next task", "work:tasks", role=Role.ANNOTATOR, order=5, section=Section.ANNOTATE)
        add_nav("Plans", "work:plans", role=Role.ADMIN, order=85, section=Section.MANAGE)
