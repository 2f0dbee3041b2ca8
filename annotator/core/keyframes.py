"""A track as it is edited and stored: keyframes, with every frame between them derived on reading."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from annotator.core.annotation import Bools, Ints, Origin, Track
from annotator.core.geometry import contours


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The rows of `track` are the keyframes.

    The fish is present from the first to the last of them only. From an outside keyframe it is absent
    until the next visible one. An outside keyframe's coordinates are not a sighting, so the shape before
    it stays where it is rather than moving toward them.
    """

    track: Track
    outside: Bools

    @classmethod
    def of(cls, dense: Track) -> Keyframes:
        """Makes every row of a dense track a keyframe, and adds an outside keyframe to open each gap."""
        if _has_no_gap(dense.frames):
            return cls(dense, np.zeros(len(dense), np.bool_))
        before_gap = np.diff(dense.frames, append=dense.frames[-1:]) > 1
        rows, steps = _repeat_rows(1 + before_gap)
        track = dense.take(rows)
        return cls(replace(track, frames=track.frames + steps), steps > 0)

    def __len__(self) -> int:
        return len(self.track)

    def spans(self) -> Ints:
        """For each keyframe, the number of frames from it to the next on which the fish is present."""
        frames = self.track.frames
        return np.where(self.outside, 0, np.diff(frames, append=frames[-1:] + 1))

    def dense(self, start: int = 0, stop: int | None = None) -> Track:
        """One row for each frame on which the fish is present, within `start` to `stop` if given."""
        keys = self.track
        if not start and stop is None and _has_no_gap(keys.frames) and not np.count_nonzero(self.outside):
            return keys  # the usual case in an image set, which may have a million tracks
        firsts = np.maximum(keys.frames, start)
        ends = keys.frames + self.spans()
        lengths = np.maximum((ends if stop is None else np.minimum(ends, stop)) - firsts, 0)
        if (lengths == 1).all() and (firsts == keys.frames).all():
            return keys
        rows, steps = _repeat_rows(lengths)
        held = keys.take(rows)
        frames = firsts[rows] + steps
        derived = frames > held.frames

        interpolated = np.flatnonzero(derived)
        interpolated = interpolated[~self.outside[rows[interpolated] + 1]]
        earlier, later = rows[interpolated], rows[interpolated] + 1
        fractions = (frames[interpolated] - keys.frames[earlier]) / (
            keys.frames[later] - keys.frames[earlier]
        )
        boxes, certainty, outlines = held.boxes, held.certainty, list(held.contours)
        boxes[interpolated] += fractions[:, None] * (keys.boxes[later] - keys.boxes[earlier])
        certainty[interpolated] += fractions * (keys.certainty[later] - keys.certainty[earlier])

        for row, at, count in zip(*np.unique(earlier, return_index=True, return_counts=True), strict=True):
            shapes = contours.contours_between(
                keys.boxes[row],
                keys.contours[row],
                keys.boxes[row + 1],
                keys.contours[row + 1],
                fractions[at : at + count],
            )
            if shapes is not None:
                run = slice(interpolated[at], interpolated[at] + count)
                low = shapes.min(axis=1)
                boxes[run] = np.hstack([low, shapes.max(axis=1) - low])
                outlines[run] = shapes
        origins = np.where(derived, Origin.INTERPOLATED, held.origins).astype(np.uint8)
        return replace(held, frames=frames, contours=tuple(outlines), origins=origins)


def _has_no_gap(frames: Ints) -> bool:
    return len(frames) < 2 or bool(frames[-1] - frames[0] < len(frames))


def _repeat_rows(lengths: Ints) -> tuple[Ints, Ints]:
    """Each row's index repeated by its length, and a count from 0 within each repeat."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
