from annotator.assist.detectors import Detector
from annotator.assist.signals import promoted_detector_wanted
from annotator.learning import store
from annotator.projects.models import Project


@promoted_detector_wanted.connect
def promoted_detector(project: Project) -> Detector | None:
    model = store.promoted_model(project)
    return store.load_detector(model) if model else None
