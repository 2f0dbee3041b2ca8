from django.apps import AppConfig


class GroundTruthConfig(AppConfig):
    name = "annotator.groundtruth"

    def ready(self) -> None:
        from annotator.groundtruth import views  # noqa: F401  (registers the video page's panel)
