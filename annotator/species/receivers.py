"""Named crops go into the best ground truth. A project that has cropped once keeps cropping new tracks."""

from annotator.assist.signals import detection_job_finished
from annotator.best.signals import consolidation_job_finished, named_crops_wanted
from annotator.projects.models import Project
from annotator.species import flowback, queueing
from annotator.species.models import CropKind

named_crops_wanted.connect(flowback.named_crops)


@consolidation_job_finished.connect
def crop_new_best_tracks(project: Project, video_id: int | None) -> None:
    detected = project.crops.filter(kind=CropKind.DETECTED).exists()
    if detected or project.crops.filter(kind=CropKind.BEST).exists():
        queueing.cropping(project, None, detected=detected, video=video_id)


@detection_job_finished.connect
def crop_new_proposals(project: Project, video_id: int | None) -> None:
    if project.crops.filter(kind=CropKind.DETECTED).exists():
        queueing.cropping(project, None, detected=True, video=video_id)
