from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "annotator.jobs"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav

        add_nav("Jobs", "jobs:list", role=Role.EXPERT, order=90, section=Section.MANAGE)
