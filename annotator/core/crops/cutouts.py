"""Choosing a few good views of each fish, and cutting them out."""

from collections.abc import Iterable, Sequence

import numpy as np

from annotator.core.annotation import Floats, Ints, Origin, Track
from annotator.core.same_fish import SAME_CROP_OVERLAP, BoxesByFrame, best_matching_box, box_overlap
from annotator.core.stills import FrameSizes
from annotator.core.video import RGB

VIEWS = 3
# A track needs this many frames for each view, so that a glimpse gives one view and not three alike.
APART = 5
SMALLEST = 10  # pixels on a box's shorter side
MARGIN = 0.5  # the share of the box that is added on each side, as in the Fish4Knowledge recognition set


class TrackBoxes:
    """The boxes of a video's tracks. Clicks are left out, since no crop is cut from one."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._boxes = BoxesByFrame(tracks)

    def _drawn_on(self, frame: int) -> tuple[Floats, Ints]:
        boxes, numbers = self._boxes.on_frame(frame)
        drawn = boxes[:, 2:].all(axis=1)
        return boxes[drawn], numbers[drawn]

    def overlap_with_others(self, frame: int, box: Floats, own_track: int) -> float:
        """The largest overlap of a track's box with that of any other track on the frame."""
        boxes, numbers = self._drawn_on(frame)
        return float(box_overlap(boxes[numbers != own_track], box).max(initial=0))

    def owner(self, frame: int, box: Sequence[float] | Floats) -> int | None:
        """The number of the track that a crop shows, if it shows any."""
        boxes, numbers = self._drawn_on(frame)
        row = best_matching_box(boxes, box, SAME_CROP_OVERLAP)
        return None if row is None else int(numbers[row])


def choose_views(
    tracks: Sequence[Track], sizes: FrameSizes, cropped: Iterable[tuple[int, Sequence[float]]] = ()
) -> list[Track]:
    """Each fish's track, cut down to its best views.

    A fish is left out if it has no usable view, or if a (frame, box) in `cropped` shows it already.
    """
    scene = TrackBoxes(tracks)
    done = {scene.owner(frame, box) for frame, box in cropped}
    chosen = (
        _best_views(scene, number, track, sizes) for number, track in enumerate(tracks) if number not in done
    )
    return [views for views in chosen if len(views)]


def _best_views(scene: TrackBoxes, number: int, track: Track, sizes: FrameSizes) -> Track:
    """The best frame of each part of the track.

    That is one on which the fish is large, whole, clear of other fish, and not interpolated.
    """
    size = sizes.of(track.frames)
    corners = np.clip(_corners(track.boxes), 0, np.tile(size, 2))
    visible = corners[:, 2:] - corners[:, :2]
    usable = np.flatnonzero((visible.min(axis=1) >= SMALLEST) & (track.counts == 1))
    if not len(usable):
        return track.take(usable)
    at_edge = (corners[:, :2] < 1).any(axis=1) | (corners[:, 2:] > size - 1).any(axis=1)
    score = np.sqrt(visible.prod(axis=1)) * np.nan_to_num(track.certainty, nan=1)
    score *= 0.4**at_edge * 0.3**track.occluded * 0.8 ** (track.origins == Origin.INTERPOLATED)

    def in_the_clear(row: int) -> float:
        hidden = scene.overlap_with_others(int(track.frames[row]), track.boxes[row], number)
        return score[row] * (1 - hidden) ** 4

    parts = np.array_split(usable, min(VIEWS, max(len(usable) // APART, 1)))
    return track.take(
        np.array([max(part[:: len(part) // 30 + 1].tolist(), key=in_the_clear) for part in parts])
    )


def _corners(boxes: Floats) -> Floats:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def cut_crop(frame: RGB, box: Floats) -> RGB:
    """The pixels of the fish with its margin.

    Past the frame's edge the last pixels repeat, so that the fish stays in the middle.
    """
    height, width = frame.shape[:2]
    corners = np.clip(_corners(box[None])[0], 0, [width, height] * 2)
    margin = MARGIN * (corners[2:] - corners[:2])
    (left, top), (right, bottom) = np.round([corners[:2] - margin, corners[2:] + margin]).astype(int)
    return frame[
        np.ix_(np.arange(top, bottom).clip(0, height - 1), np.arange(left, right).clip(0, width - 1))
    ]
