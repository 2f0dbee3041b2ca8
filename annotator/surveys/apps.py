from importlib import import_module

from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = "annotator.surveys"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import add_nav

        import_module("annotator.surveys.tallies")
        import_module("annotator.surveys.releases")
        add_nav("Survey", "surveys:table", role=Role.EXPERT, order=33)
