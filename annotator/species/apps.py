from importlib import import_module

from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "annotator.species"

    def ready(self) -> None:
        from annotator.best.inputs import species_sources
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav
        from annotator.species.flowback import named_crops

        import_module("annotator.species.tasks")
        import_module("annotator.species.worms.views")
        species_sources.append(named_crops)
        add_nav("Identify", "species:home", role=Role.ANNOTATOR, order=32, section=Section.ANNOTATE)
