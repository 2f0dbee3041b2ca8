"""A generated clip from a fixed camera on a reef, and the exact tracks of its fish, which are worked out from
their poses with no frame rendered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from annotator.core.annotation import Annotation, Bools, Contour, Coverage, Floats, Track
from annotator.core.demo import fish
from annotator.core.demo.fish import Swimmer, create_swimmers
from annotator.core.demo.paint import Frame, Picture, fast_blur, overlay_patch, resize_picture
from annotator.core.demo.scenery import Scenery
from annotator.core.geometry.boxes import bounding_box, iou

CAPTION = "Generated footage"
MIN_SIDE = 32


@dataclass(frozen=True)
class Reef:
    """A generated clip with about a dozen fish in view. The same arguments always give the same clip."""

    seed: int = 0
    frame_count: int = 200
    width: int = 960
    height: int = 540
    rate: float = 25

    def __post_init__(self) -> None:
        if min(self.size) < MIN_SIDE or self.frame_count < 1 or self.rate <= 0:
            raise ValueError(
                f"a reef needs a frame, a positive rate, and at least {MIN_SIDE} pixels each way"
            )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def truth(self) -> Annotation:
        """Every fish on every frame. Nothing is rendered, so this is cheap even for a long clip."""
        return Annotation(true_tracks(self._swimmers, self.size), Coverage.whole(self.frame_count))

    def frames(self) -> Iterator[Frame]:
        """RGB pictures of shape (height, width, 3)."""
        return map(self.frame, range(self.frame_count))

    def frame(self, index: int) -> Frame:
        frame = self._scenery.frame_at(index / self.rate)
        for swimmer, skin in zip(self._swimmers, self._skins, strict=True):
            if swimmer.frames[0] <= index <= swimmer.frames[-1]:
                fish.draw_fish(frame, swimmer, skin, index - swimmer.frames[0])
        return self._add_caption(frame)

    def background(self, index: int) -> Frame:
        """The frame as it would be with no fish."""
        return self._add_caption(self._scenery.frame_at(index / self.rate))

    def _add_caption(self, frame: Frame) -> Frame:
        overlay_patch(frame, self._caption, 0, 0)
        return frame

    @cached_property
    def _swimmers(self) -> list[Swimmer]:
        return create_swimmers(np.random.default_rng([self.seed, 0]), self.frame_count, self.size, self.rate)

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(np.random.default_rng([self.seed, 1]), self.width, self.height)

    @cached_property
    def _skins(self) -> list[Picture]:
        return [
            fish.paint_skin(swimmer, self._scenery.seabed.water[self.height // 3])
            for swimmer in self._swimmers
        ]

    @cached_property
    def _caption(self) -> Picture:
        letters = np.zeros((100, 480), np.uint8)
        cv2.putText(letters, CAPTION, (36, 68), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 2, cv2.LINE_AA)
        ink = letters.astype(np.float32) / 255
        opacity = np.maximum(ink, np.minimum(fast_blur(ink, 4), 0.4))
        width = min(self.width // 2, max(100, self.width // 5))
        return resize_picture(
            np.dstack([ink, ink, ink, opacity]), width, min(self.height, width * 100 // 480)
        )


IN_VIEW = 0.1  # a fish is present while this share of it is inside the frame
OCCLUDED = 0.15  # and occluded while nearer fish hide this share of that
_MASK = 48


def true_tracks(swimmers: Sequence[Swimmer], size: tuple[int, int]) -> tuple[Track, ...]:
    """Tracks in order of appearance, from swimmers given farthest first.

    A contour stops at the frame's edge, but goes on behind another fish.
    """
    tracks = [track for swimmer in swimmers if len(track := _visible_track(swimmer, size))]
    hidden = [_occlusion_flags(track, tracks[place + 1 :]) for place, track in enumerate(tracks)]
    ordered = sorted(zip(tracks, hidden, strict=True), key=lambda pair: pair[0].frames[0])
    return tuple(
        Track.of(
            track.frames, track.boxes, track.contours, occluded=flags, taxon=track.taxon, key=f"fish-{number}"
        )
        for number, (track, flags) in enumerate(ordered, start=1)
    )


def _area(contour: Contour) -> float:
    return cv2.contourArea(contour.astype(np.float32)) if len(contour) else 0


def _clip_to_frame(contour: Contour, size: tuple[int, int]) -> Contour:
    """Sutherland-Hodgman clipping, by each edge of the frame in turn."""
    for axis, edge, inward in ((0, 0, 1), (0, size[0], -1), (1, 0, 1), (1, size[1], -1)):
        inside = (contour[:, axis] - edge) * inward >= 0
        if inside.all():
            continue
        step = np.roll(contour, -1, axis=0) - contour
        crosses = inside != np.roll(inside, -1)
        cuts = contour + step * ((edge - contour[:, axis]) / np.where(crosses, step[:, axis], 1))[:, None]
        cuts[:, axis] = edge
        contour = np.stack([contour, cuts], axis=1)[np.column_stack([inside, crosses])]
    return contour


def _visible_track(swimmer: Swimmer, size: tuple[int, int]) -> Track:
    outlines = swimmer.outlines()
    low, high = outlines.min(axis=1), outlines.max(axis=1)
    boxes, contours = np.hstack([low, high - low]), list(outlines)
    present = ((high > 0) & (low < size)).all(axis=1)
    for row in np.flatnonzero(present & ((low < 0) | (high > size)).any(axis=1)):
        contours[row] = _clip_to_frame(outlines[row], size)
        present[row] = _area(contours[row]) >= IN_VIEW * _area(outlines[row])
        if present[row]:
            boxes[row] = bounding_box(contours[row])
    return Track.of(swimmer.frames, boxes, contours, taxon=swimmer.species.name).take(present)


def _occlusion_flags(track: Track, nearer: Sequence[Track]) -> Bools:
    covers: dict[int, list[Contour | None]] = {}
    for other in nearer:
        if other.frames[0] <= track.frames[-1] and track.frames[0] <= other.frames[-1]:
            _, rows, theirs = np.intersect1d(
                track.frames, other.frames, assume_unique=True, return_indices=True
            )
            touching = iou(track.boxes[rows], other.boxes[theirs]) > 0.02
            for row, their_row in zip(rows[touching].tolist(), theirs[touching].tolist(), strict=True):
                covers.setdefault(row, []).append(other.contours[their_row])
    flags = np.zeros(len(track), dtype=bool)
    for row, contours in covers.items():
        mask = np.zeros((_MASK, _MASK), np.uint8)
        whole = _fill_and_count(mask, track.boxes[row], [track.contours[row]], 1)
        flags[row] = _fill_and_count(mask, track.boxes[row], contours, 0) <= (1 - OCCLUDED) * whole
    return flags


def _fill_and_count(mask: np.ndarray, box: Floats, contours: Sequence[Contour | None], value: int) -> int:
    """Paint contours on a mask that spans `box`, and count what is left set."""
    for contour in contours:
        if contour is not None:
            cv2.fillPoly(mask, [((contour - box[:2]) * (_MASK / box[2:])).astype(np.int32)], value)
    return cv2.countNonZero(mask)
