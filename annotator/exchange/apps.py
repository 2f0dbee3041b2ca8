from django.apps import AppConfig


class ExchangeConfig(AppConfig):
    name = "annotator.exchange"

    def ready(self) -> None:
        from annotator.exchange import access, jobs, views  # noqa: F401  (they register jobs and a panel)
        from annotator.projects.slots import add_nav

        add_nav("Import and export", "exchange:index", role=access.ROLE, order=50)
