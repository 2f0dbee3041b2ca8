"""The model for installations without torch: it filters and names the motion detector's proposals."""

from collections.abc import Sequence

from annotator.core.errors import InputError
from annotator.core.learning.light.fitting import fitted
from annotator.core.learning.light.lessons import Lessons
from annotator.core.learning.light.looks import appearance
from annotator.core.learning.light.model import Light
from annotator.core.learning.values import Example, LabelledCrop
from annotator.core.progress import Progress, share

FRAMES = 30_000  # studied at an effort of 1, shared among the videos
LEAST_FRAMES = 100  # of each video
VIDEOS, CROPS = 0.85, 0.95  # where each ends on the progress bar


def fit(
    examples: Sequence[Example], crops: Sequence[LabelledCrop], progress: Progress, effort: float
) -> Light:
    if not any(example.annotation.object_count for example in examples):
        raise InputError("There are no fish to learn from. Mark some first.")
    lessons, left = Lessons(), round(FRAMES * effort)
    # Shortest first, so that what they leave of their share goes to the longer ones.
    for done, example in enumerate(sorted(examples, key=lambda each: len(each.annotation.coverage))):
        budget = max(left // (len(examples) - done), LEAST_FRAMES)
        part = VIDEOS * done / len(examples), VIDEOS * (done + 1) / len(examples)
        lessons.add_video(example, budget, share(progress, *part, f"Studying {example.name}"))
        left -= min(budget, len(example.annotation.coverage))
    for done, crop in enumerate(crops):
        share(progress, VIDEOS, CROPS)(done / len(crops), "Studying crops")
        lessons.add_fish(appearance(crop.picture)[None], crop.taxon)
    progress(CROPS, "Fitting")
    return fitted(lessons)
