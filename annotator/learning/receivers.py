from annotator.assist.detectors import Detector
from annotator.assist.signals import promoted_detector_searches_sets, promoted_detector_wanted
from annotator.learning import store
from annotator.projects.models import Project


@promoted_detector_wanted.connect
def promoted_detector(project: Project) -> Detector | None:
    model = store.promoted_model(project)
    return store.load_detector(model) if model else None


@promoted_detector_searches_sets.connect
def promoted_model_searches_sets(project: Project) -> bool:
    return project.trained_models.filter(promoted=True, searches_sets=True).exists()
