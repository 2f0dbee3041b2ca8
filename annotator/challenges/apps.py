from importlib import import_module

from django.apps import AppConfig


class ChallengesConfig(AppConfig):
    name = "annotator.challenges"

    def ready(self) -> None:
        from annotator.challenges.access import ROLE
        from annotator.projects.slots import add_nav

        for module in ("publishing", "runs", "panels"):
            import_module(f"annotator.challenges.{module}")
        add_nav("Challenges", "challenges:list", role=ROLE, order=55)
