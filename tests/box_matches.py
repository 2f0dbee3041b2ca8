"""A quick F1 and IDF1 of one annotation against another, for tests and benchmarks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Floats, Ints
from annotator.core.geometry.boxes import iou_matrix, match_one_to_one
from annotator.core.linker import group_indices
from annotator.core.metrics.comparison import OVER_HALF


@dataclass(frozen=True)
class BoxMatchCounts:
    """Counts of true, given and found boxes. The counts of several videos can be added with `+`."""

    true: int = 0
    given: int = 0
    found: int = 0
    identified: int = 0  # found, by the one track that is paired with the true track
    overlap: float = 0  # the summed IoU of those found

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def precision(self) -> float:
        return self.found / max(self.given, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(self.true + self.given, 1)

    @property
    def idf1(self) -> float:
        return 2 * self.identified / max(self.true + self.given, 1)

    @property
    def mean_iou(self) -> float:
        return self.overlap / max(self.found, 1)


def count_box_matches(truth: Annotation, run: Annotation, min_iou: float = OVER_HALF) -> BoxMatchCounts:
    """Count how well a run agrees with the truth.

    Boxes are matched one to one on each frame, and tracks are matched one to one over the whole video.
    """
    true, given = _boxes_by_frame(truth), _boxes_by_frame(run)
    together = np.zeros((len(truth.tracks), len(run.tracks)))
    found: list[float] = []
    for frame in true.keys() & given.keys():
        (true_boxes, true_tracks), (given_boxes, given_tracks) = true[frame], given[frame]
        overlaps = iou_matrix(true_boxes, given_boxes)
        together[np.ix_(true_tracks, given_tracks)] += overlaps >= min_iou
        found += overlaps[match_one_to_one(overlaps, min_iou)].tolist()
    identified = int(together[match_one_to_one(together, 1)].sum())
    return BoxMatchCounts(truth.object_count, run.object_count, len(found), identified, sum(found))


def _boxes_by_frame(annotation: Annotation) -> dict[int, tuple[Floats, Ints]]:
    """Each frame's boxes, and the tracks that they are in."""
    if not annotation.object_count:
        return {}
    frames = np.concatenate([track.frames for track in annotation.tracks])
    boxes = np.concatenate([track.boxes for track in annotation.tracks])
    tracks = np.repeat(np.arange(len(annotation.tracks)), [len(track) for track in annotation.tracks])
    return {int(frames[rows[0]]): (boxes[rows], tracks[rows]) for rows in group_indices(frames)}
