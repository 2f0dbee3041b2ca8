from django.apps import AppConfig


class VideosConfig(AppConfig):
    name = "annotator.videos"

    def ready(self) -> None:
        from annotator.projects.models import Role
        from annotator.projects.slots import Section, add_nav
        from annotator.videos import folders, ingesting  # noqa: F401 (they register job kinds)

        add_nav("Videos", "videos:list", role=Role.ANNOTATOR, order=10, section=Section.START)
        add_nav("Deployments", "videos:deployments", role=Role.ANNOTATOR, order=60, section=Section.START)
