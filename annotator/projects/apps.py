from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "annotator.projects"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav

        add_nav("Overview", "projects:home", role=Role.ANNOTATOR, order=0, section=Section.START)
        add_nav("Species", "projects:species", role=Role.PLAYER, order=70, section=Section.START)
        add_nav("People", "projects:people", role=Role.ADMIN, order=80, section=Section.MANAGE)
