"""The consensus on video crops, as an input of the best ground truth."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Q

from annotator.best import services as best
from annotator.best.selectors import with_new_inputs
from annotator.core.crops.verdicts import SURE
from annotator.projects.models import Project
from annotator.species.models import Crop
from annotator.videos.models import Video

# Confidence is rounded to this many steps, so that a slight change in one voter's record does not give every
# video a new version.
STEPS = 20


def named_crops(videos: Sequence[Video]) -> Iterator[tuple[int, list[Any]]]:
    """The species of video crops, for the signal `named_crops_wanted`.

    The crowd's doubtful labels are left out until an expert has named them.
    """
    sure = Q(gold=True) | Q(confidence__gte=SURE)
    crops = Crop.objects.filter(sure, video__in=videos, label__taxon__isnull=False).order_by("pk")
    columns = ("video", "frame", "box", "label__taxon", "alternative__taxon", "confidence", "gold")
    for video, frame, box, taxon, other, confidence, gold in crops.values_list(*columns):
        yield (
            video,
            [frame, box, [taxon, other] if other else [taxon], round(confidence * STEPS) / STEPS, gold],
        )


def queue_stale(project: Project) -> None:
    videos = list(project.videos.filter(pk__in=project.crops.values("video")))
    for video in with_new_inputs(videos):
        best.rebuild(video)
