from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "annotator.site"

    def ready(self) -> None:
        import_module("annotator.site.overview")
        import_module("annotator.site.links")
        import_module("annotator.site.backup.tasks")
        import_module("annotator.site.deletion.services")
