from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "annotator.species"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import add_nav

        add_nav("Identify", "species:home", role=Role.ANNOTATOR, order=32)
