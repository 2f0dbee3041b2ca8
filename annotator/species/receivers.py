"""Gives the consensus on video crops to the best ground truth. A project that has cropped once keeps cropping
new tracks.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Q

from annotator.assist.signals import detection_job_finished
from annotator.best.signals import consolidation_job_finished, named_crops_wanted
from annotator.core.crops.verdicts import MIN_CONFIDENCE
from annotator.projects.models import Project
from annotator.species import job_queue
from annotator.species.models import Crop, CropKind
from annotator.videos.models import Video

# Confidence is rounded to this many steps, so that a slight change in one voter's record does not give every
# video a new version.
CONFIDENCE_STEPS = 20


def named_crops(videos: Sequence[Video]) -> Iterator[tuple[int, list[Any]]]:
    """The species of video crops, for the signal `named_crops_wanted`.

    The crowd's doubtful labels are left out until an expert has named them.
    """
    sure = Q(gold=True) | Q(confidence__gte=MIN_CONFIDENCE)
    crops = Crop.objects.filter(sure, video__in=videos, label__taxon__isnull=False).order_by("pk")
    columns = ("video", "frame", "box", "label__taxon", "alternative__taxon", "confidence", "gold")
    for video, frame, box, taxon, other, confidence, gold in crops.values_list(*columns):
        yield (
            video,
            [
                frame,
                box,
                [taxon, other] if other else [taxon],
                round(confidence * CONFIDENCE_STEPS) / CONFIDENCE_STEPS,
                gold,
            ],
        )


named_crops_wanted.connect(named_crops)


@consolidation_job_finished.connect
def crop_new_best_tracks(project: Project, video_id: int | None) -> None:
    detected = project.crops.filter(kind=CropKind.DETECTED).exists()
    if detected or project.crops.filter(kind=CropKind.BEST).exists():
        job_queue.queue_cropping(project, None, detected=detected, video=video_id)


@detection_job_finished.connect
def crop_new_proposals(project: Project, video_id: int | None) -> None:
    if project.crops.filter(kind=CropKind.DETECTED).exists():
        job_queue.queue_cropping(project, None, detected=True, video=video_id)
