from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "annotator.projects"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import add_nav

        add_nav("Overview", "projects:home", role=Role.ANNOTATOR, order=0)
        add_nav("Species", "projects:species", role=Role.PLAYER, order=70)
        add_nav("People", "projects:people", role=Role.ADMIN, order=80)
