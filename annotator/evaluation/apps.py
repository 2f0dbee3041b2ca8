from importlib import import_module

from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "annotator.evaluation"

    def ready(self) -> None:
        from annotator.evaluation.access import ROLE
        from annotator.projects.slots import add_nav

        import_module("annotator.evaluation.views")
        add_nav("Evaluate", "evaluation:index", role=ROLE, order=45)
