"""Gives tracks of points a box and a contour on every frame, or reuses the shapes that they were given
before. It never adds or removes a fish.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy

from annotator.core.annotation import Annotation, Contour, Coverage, Floats, Ints, Origin, Track, clip_tracks
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounding_box, box_centres
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.same_fish import SAME_PLACE_OVERLAP, box_overlap
from annotator.core.video import Footage
from annotator.core.vision.detection.background import Foreground, read_foregrounds, working_size
from annotator.core.vision.detection.blobs import describe_blobs, find_blobs
from annotator.core.vision.detection.certainty import blob_odds
from annotator.core.vision.detection.tracks import PADDING
from annotator.core.vision.outline import OutlinePrompt, Outliner

# What differs from the background sizes a fish on every frame, which is cheap. The outline tool, which is
# not, draws its contour on every few frames, and sizes it where it is too still to differ.


OUTLINE_EVERY = 12  # frames
OFF_CENTRE = 0.2  # how far a point usually is from its blob's middle, as a share of the blob's sides
SIZE_SPAN = 2.0  # frames
SHIFT_SPAN = 0.7
SHIFT_PRIOR = 0.15  # the belief that the clicks are on the fish's middle, where a sure blob has a belief of 1
# With less belief than this in the blobs around a frame, the outline tool is asked for the size.
UNSEEN_BELIEF = 0.02
CLICK_BELIEF = 0.1
USUAL_SIDE = 0.1  # a fish of which nothing can be made out is given this share of the picture's shorter side
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
OVAL = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass
class _FishShapes:
    track: Track
    seen: Floats  # for each row, the box that the picture shows
    belief: Floats  # how far each of those boxes is believed
    rings: dict[int, Contour] = field(default_factory=dict)  # by row

    @property
    def points(self) -> Floats:
        return box_centres(self.track.boxes)

    @property
    def rows_to_outline(self) -> Ints:
        """The rows to outline. Each is in the middle of the rows that will use its contour."""
        count = -(-len(self.track) // OUTLINE_EVERY)
        return ((np.arange(count) + 0.5) * len(self.track) / count).astype(np.int64)

    def boxes(self, size: tuple[int, int]) -> Floats:
        """A box for each row, smoothed over time by belief and kept inside the picture."""
        belief = self.belief[:, None]

        def mean(values: Floats, span: float, prior: Floats | float, weight: float) -> Floats:
            total = scipy.ndimage.gaussian_filter1d(values * belief, span, axis=0) + weight * prior
            return np.asarray(total / (scipy.ndimage.gaussian_filter1d(belief, span, axis=0) + weight))

        sides = np.log(self.seen[:, 2:].clip(1))
        usual = mean(sides, 5 * SIZE_SPAN, np.log(USUAL_SIDE * min(size)), 1e-5)
        half = np.exp(mean(sides, SIZE_SPAN, usual, UNSEEN_BELIEF)) / 2
        middle = self.points + mean(box_centres(self.seen) - self.points, SHIFT_SPAN, 0, SHIFT_PRIOR)
        middle = middle.clip(0, size)
        low, high = np.maximum(middle - half, 0), np.minimum(middle + half, size)
        return np.hstack([low, high - low])


def shape_tracks(
    annotation: Annotation, footage: Footage, outliner: Outliner, progress: Progress = no_progress
) -> Annotation:
    inside = clip_tracks(annotation.tracks, Coverage.whole(len(footage)))
    shoal = [_FishShapes(track, track.boxes.copy(), np.zeros(len(track))) for track in inside]
    if shoal:
        _measure_from_blobs(shoal, footage, sub_progress(progress, 0, 0.5))
        _draw_contours(shoal, footage, outliner, sub_progress(progress, 0.5, 1))
    progress(1)
    return replace(annotation, tracks=tuple(_finished_track(fish, footage.size) for fish in shoal))


def _measure_from_blobs(shoal: list[_FishShapes], footage: Footage, progress: Progress) -> None:
    wanted = defaultdict(list)
    for fish in shoal:
        for row, (frame, point) in enumerate(zip(fish.track.frames.tolist(), fish.points, strict=True)):
            wanted[frame].append((fish, row, point))
    zoom = np.tile(np.divide(footage.size, working_size(footage.size)), 2)
    for done, (frame, seen) in enumerate(read_foregrounds(footage, sorted(wanted))):
        progress(done / len(wanted))
        boxes, odds = _blob_boxes(seen)
        if not len(boxes):
            continue
        boxes *= zoom
        points = np.array([point for _, _, point in wanted[frame]])
        off = (points[:, None] - box_centres(boxes)) / boxes[:, 2:]
        beliefs = scipy.special.expit(odds) ** 0.5 * np.exp(-np.square(off / OFF_CENTRE).sum(axis=2) / 2)
        beliefs /= (np.abs(off).max(axis=2) < 0.5).sum(axis=0).clip(1) ** 2  # a blob of two fish fits neither
        for (fish, row, _), belief in zip(wanted[frame], beliefs, strict=True):
            fish.seen[row], fish.belief[row] = boxes[belief.argmax()], belief.max()


def _blob_boxes(seen: Foreground) -> tuple[Floats, Floats]:
    """The blobs' boxes at the working size, and the log odds that each is one whole fish."""
    if seen.spoilt:
        return np.empty((0, 4)), np.empty(0)
    blobs = find_blobs(seen)
    return blobs.boxes + PADDING * np.array([-1.0, -1, 2, 2]), blob_odds(describe_blobs(blobs, seen)[0])


def _draw_contours(
    shoal: list[_FishShapes], footage: Footage, outliner: Outliner, progress: Progress
) -> None:
    wanted = defaultdict(list)
    for fish in shoal:
        boxes, points = fish.boxes(footage.size), fish.points
        unseen = scipy.ndimage.gaussian_filter1d(fish.belief, SIZE_SPAN) < UNSEEN_BELIEF
        for row in fish.rows_to_outline.tolist():
            prompt = (
                OutlinePrompt([tuple(points[row])]) if unseen[row] else OutlinePrompt(box=tuple(boxes[row]))
            )
            wanted[int(fish.track.frames[row])].append((fish, row, prompt))
    for done, (frame, picture) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        for fish, row, prompt in wanted[frame]:
            if found := outliner.outline(picture, prompt, (footage.key, frame)):
                fish.rings[row] = found.contour
                if prompt.box is None:
                    fish.seen[row], fish.belief[row] = bounding_box(found.contour), CLICK_BELIEF


def _finished_track(fish: _FishShapes, size: tuple[int, int]) -> Track:
    """The finished track. Each row takes the nearest outline, stretched to its box."""
    boxes, rings = fish.boxes(size), fish.rings or {0: OVAL}
    keys = np.array(sorted(rings))
    nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, np.arange(len(boxes)))]
    fitted = tuple(
        contours.fit_to_box(rings[key], box) for key, box in zip(nearest.tolist(), boxes, strict=True)
    )
    return replace(
        fish.track, boxes=boxes, contours=fitted, origins=np.full(len(boxes), Origin.MACHINE, np.uint8)
    )


MIN_SIDE = 8.0  # pixels: a smaller shape is compared at this size, so that a move of 2 pixels never counts
# This share of a track's frames may have moved, or go without a shape, before all its shapes are redone.
MAX_CHANGED_SHARE = 0.05


class ShapedTrack(NamedTuple):
    points: Track  # as they were when the shapes were made, so that small moves cannot add up
    shapes: Track


def reuse_shapes(
    tracks: Sequence[Track], earlier: Sequence[ShapedTrack]
) -> tuple[list[ShapedTrack], list[Track]]:
    """Divides the tracks into those that keep their earlier shapes and those that need shaping.

    Those that keep their shapes get their new keys and certainty.
    """
    kept, changed, free = [], [], list(earlier)
    for track in tracks:
        at = next((i for i, each in enumerate(free) if _is_unmoved(track, each)), None)
        if at is None:
            changed.append(track)
            continue
        points, shapes = free.pop(at)
        span = Coverage.span(track.frames[0], track.frames[-1] + 1)
        points, shapes = points.clip(span), shapes.clip(span)
        certainty = np.interp(shapes.frames, track.frames, track.certainty)
        kept.append(
            ShapedTrack(replace(points, key=track.key), replace(shapes, key=track.key, certainty=certainty))
        )
    return kept, changed


def _is_unmoved(track: Track, earlier: ShapedTrack) -> bool:
    """Whether nearly every new point is in the same place as the old one, for a fish of this size."""
    points, shapes = earlier
    if track.frames[0] > shapes.frames[-1] or shapes.frames[0] > track.frames[-1]:
        return False
    frames, now, then = np.intersect1d(track.frames, points.frames, assume_unique=True, return_indices=True)
    if len(frames) < (1 - MAX_CHANGED_SHARE) * len(track) or not np.isin(frames, shapes.frames).any():
        return False
    sides = np.column_stack([np.interp(frames, shapes.frames, side) for side in shapes.boxes[:, 2:].T])
    sides = sides.clip(MIN_SIDE)
    overlaps = box_overlap(track.boxes[now], np.hstack([points.boxes[then, :2] - sides / 2, sides]))
    return bool((overlaps < SAME_PLACE_OVERLAP).mean() <= MAX_CHANGED_SHARE)
