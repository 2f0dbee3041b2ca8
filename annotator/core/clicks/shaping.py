"""Gives tracks of points a box and a contour on every frame. It never adds or removes a fish.

What differs from the background sizes a fish on every frame, which is cheap. The outline tool, which is
not, draws its contour on every few frames, and sizes it where it is too still to differ.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from annotator.core.annotation import Annotation, Contour, Floats, Ints, Origin, Track, clip_tracks
from annotator.core.coverage import Coverage
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounds, centres
from annotator.core.progress import Progress, share, silent
from annotator.core.video import Footage
from annotator.core.vision.detection.background import Foreground, foregrounds, working_size
from annotator.core.vision.detection.blobs import find_blobs
from annotator.core.vision.detection.certainty import blob_odds
from annotator.core.vision.detection.features import describe
from annotator.core.vision.detection.tracks import PADDING
from annotator.core.vision.outline import Outliner, Prompt

OUTLINE_EVERY = 12  # frames
OFF_CENTRE = 0.2  # how far a point usually is from its blob's middle, as a share of the blob's sides
SIZE_SPAN = 2.0  # frames
SHIFT_SPAN = 0.7
SHIFT_PRIOR = 0.15  # the belief that the clicks are on the fish's middle, where a sure blob has a belief of 1
# With less belief than this in the blobs around a frame, the outline tool is asked for the size.
UNSEEN = 0.02
CLICK_BELIEF = 0.1
USUAL_SIDE = 0.1  # a fish of which nothing can be made out is given this share of the picture's shorter side
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
OVAL = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass
class _Fish:
    track: Track
    seen: Floats  # for each row, the box that the picture shows
    belief: Floats  # how far each of those boxes is believed
    rings: dict[int, Contour] = field(default_factory=dict)  # by row

    @property
    def points(self) -> Floats:
        return centres(self.track.boxes)

    @property
    def rows_to_outline(self) -> Ints:
        """The rows to outline. Each is in the middle of the rows that will use its contour."""
        count = -(-len(self.track) // OUTLINE_EVERY)
        return ((np.arange(count) + 0.5) * len(self.track) / count).astype(np.int64)

    def boxes(self, size: tuple[int, int]) -> Floats:
        """A box for each row, smoothed over time by belief and kept inside the picture."""
        belief = self.belief[:, None]

        def mean(values: Floats, span: float, prior: Floats | float, weight: float) -> Floats:
            total = gaussian_filter1d(values * belief, span, axis=0) + weight * prior
            return np.asarray(total / (gaussian_filter1d(belief, span, axis=0) + weight))

        sides = np.log(self.seen[:, 2:].clip(1))
        usual = mean(sides, 5 * SIZE_SPAN, np.log(USUAL_SIDE * min(size)), 1e-5)
        half = np.exp(mean(sides, SIZE_SPAN, usual, UNSEEN)) / 2
        middle = self.points + mean(centres(self.seen) - self.points, SHIFT_SPAN, 0, SHIFT_PRIOR)
        middle = middle.clip(0, size)
        low, high = np.maximum(middle - half, 0), np.minimum(middle + half, size)
        return np.hstack([low, high - low])


def shape_tracks(
    annotation: Annotation, footage: Footage, outliner: Outliner, progress: Progress = silent
) -> Annotation:
    inside = clip_tracks(annotation.tracks, Coverage.whole(len(footage)))
    shoal = [_Fish(track, track.boxes.copy(), np.zeros(len(track))) for track in inside]
    if shoal:
        _measure(shoal, footage, share(progress, 0, 0.5))
        _outline(shoal, footage, outliner, share(progress, 0.5, 1))
    progress(1)
    return replace(annotation, tracks=tuple(_shaped(fish, footage.size) for fish in shoal))


def _measure(shoal: list[_Fish], footage: Footage, progress: Progress) -> None:
    wanted = defaultdict(list)
    for fish in shoal:
        for row, (frame, point) in enumerate(zip(fish.track.frames.tolist(), fish.points, strict=True)):
            wanted[frame].append((fish, row, point))
    zoom = np.tile(np.divide(footage.size, working_size(footage.size)), 2)
    for done, (frame, seen) in enumerate(foregrounds(footage, sorted(wanted))):
        progress(done / len(wanted))
        boxes, odds = _blobs(seen)
        if not len(boxes):
            continue
        boxes *= zoom
        points = np.array([point for _, _, point in wanted[frame]])
        off = (points[:, None] - centres(boxes)) / boxes[:, 2:]
        beliefs = expit(odds) ** 0.5 * np.exp(-np.square(off / OFF_CENTRE).sum(axis=2) / 2)
        beliefs /= (np.abs(off).max(axis=2) < 0.5).sum(axis=0).clip(1) ** 2  # a blob of two fish fits neither
        for (fish, row, _), belief in zip(wanted[frame], beliefs, strict=True):
            fish.seen[row], fish.belief[row] = boxes[belief.argmax()], belief.max()


def _blobs(seen: Foreground) -> tuple[Floats, Floats]:
    """The blobs' boxes at the working size, and the log odds that each is one whole fish."""
    if seen.spoilt:
        return np.empty((0, 4)), np.empty(0)
    blobs = find_blobs(seen)
    return blobs.boxes + PADDING * np.array([-1.0, -1, 2, 2]), blob_odds(describe(blobs, seen)[0])


def _outline(shoal: list[_Fish], footage: Footage, outliner: Outliner, progress: Progress) -> None:
    wanted = defaultdict(list)
    for fish in shoal:
        boxes, points = fish.boxes(footage.size), fish.points
        unseen = gaussian_filter1d(fish.belief, SIZE_SPAN) < UNSEEN
        for row in fish.rows_to_outline.tolist():
            prompt = Prompt([tuple(points[row])]) if unseen[row] else Prompt(box=tuple(boxes[row]))
            wanted[int(fish.track.frames[row])].append((fish, row, prompt))
    for done, (frame, picture) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        for fish, row, prompt in wanted[frame]:
            if found := outliner.outline(picture, prompt, (footage.path, frame)):
                fish.rings[row] = found.contour
                if prompt.box is None:
                    fish.seen[row], fish.belief[row] = bounds(found.contour), CLICK_BELIEF


def _shaped(fish: _Fish, size: tuple[int, int]) -> Track:
    """The finished track. Each row takes the nearest outline, stretched to its box."""
    boxes, rings = fish.boxes(size), fish.rings or {0: OVAL}
    keys = np.array(sorted(rings))
    nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, np.arange(len(boxes)))]
    fitted = tuple(contours.fit(rings[key], box) for key, box in zip(nearest.tolist(), boxes, strict=True))
    return replace(
        fish.track, boxes=boxes, contours=fitted, origins=np.full(len(boxes), Origin.MACHINE, np.uint8)
    )
