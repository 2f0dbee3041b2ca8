"""Where frames go when a full decode finds that some which the file's tables list cannot be decoded.

Until then the reader shows the picture before in place of each such frame, so whatever was marked on one
belongs to that picture.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Annotation, Coverage, Ints, Track
from annotator.core.keyframes import Keyframes


@dataclass(frozen=True)
class Renumbering:
    """`numbers[n]` is the new number of the picture that was shown as frame n. It never goes down."""

    numbers: Ints
    frame_count: int

    @classmethod
    def between(cls, listed: NDArray[np.int64], decoded: NDArray[np.int64]) -> Self:
        """From the timestamps of the frames that the tables list, and of those that were decoded."""
        # Damage can also bring a frame out late, and the reader passes over such a frame.
        known = np.flatnonzero(np.isin(decoded, listed))
        latest = np.maximum.accumulate(decoded[known])
        shown = known[np.unique(latest, return_index=True)[1]] if len(known) else np.zeros(1, np.int64)
        places = np.searchsorted(decoded[shown], listed, side="right") - 1
        return cls(shown[places.clip(0)].astype(np.int64), len(decoded))

    def frame(self, number: int) -> int:
        """Frames past the end, which an import made before the footage came may have, stay past it."""
        if number >= len(self.numbers):
            return number - len(self.numbers) + self.frame_count
        return int(self.numbers[number])

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """The pictures that frames [start, stop) showed. Spans that met may now share a frame."""
        return self.frame(start), self.frame(stop - 1) + 1 if stop > start else self.frame(start)

    def ranges(self, ranges: Iterable[Sequence[int]]) -> Coverage:
        return Coverage.of(self.span(start, stop) for start, stop in ranges)

    def track(self, track: Track) -> Track:
        """Of several objects that come to lie on one picture, the first is kept."""
        frames = np.array([self.frame(each) for each in track.frames.tolist()], np.int64)
        return replace(track, frames=frames).take(np.unique(frames, return_index=True)[1])

    def keyframe_places(self, keyframes: Iterable[tuple[int, bool]]) -> dict[int, int]:
        """The new frame of each keyframe that is kept, by its place among the keyframes.

        Give each one's frame, rising, and whether it is outside. A gap stays if a picture is left in it.
        """
        kept: list[tuple[int, int, bool]] = []
        for place, (old, outside) in enumerate(keyframes):
            new = self.frame(old - 1) + 1 if outside and old else self.frame(old)
            while not outside and kept and kept[-1][2] and kept[-1][1] >= new:
                kept.pop()
            if not kept or new > kept[-1][1]:
                kept.append((place, new, outside))
        return {place: new for place, new, _ in kept}

    def keyframes(self, keyframes: Keyframes) -> Keyframes:
        places = self.keyframe_places(
            zip(keyframes.track.frames.tolist(), keyframes.outside.tolist(), strict=True)
        )
        rows, frames = np.array(list(places), np.int64), np.array(list(places.values()), np.int64)
        return Keyframes(replace(keyframes.track.take(rows), frames=frames), keyframes.outside[rows])

    def annotation(self, annotation: Annotation) -> Annotation:
        coverage = self.ranges(annotation.coverage.ranges)
        return replace(
            annotation,
            tracks=tuple(map(self.track, annotation.tracks)),
            coverage=coverage,
            watched_only=self.ranges(annotation.watched_only.ranges) - coverage,
        )
