"""Keeps what the last fusion of a video worked out, so that the next redoes only the changed frames.

That is possible because a frame's candidates and fused shapes follow from the tracks that are on it. A memo
only saves time: the result is the same without it.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints
from annotator.core.consensus.arrays import objects
from annotator.core.consensus.likeness import crowd_size
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.shapes import Shapes
from annotator.core.consensus.values import Hand
from annotator.core.packing import flatten_contours, split_contours


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Hashes that show which tracks and frames have changed since another fusion."""

    tracks: Ints  # each track with its author, as a 64-bit hash
    starts: Ints  # each track's first mark
    frames: Ints  # by mark: the sum of the hashes of all the tracks on its frame

    @classmethod
    def from_marks(cls, marks: Marks) -> Self:
        crowd, seen, hashes = crowd_size(marks), Counter[bytes](), []
        authors = [
            repr((o.key, o.gold, o.weight, o.annotation.marking, crowd)).encode() for o in marks.opinions
        ]
        for track, author in zip(marks.tracks, marks.opinion_of_track.tolist(), strict=True):
            seen[name := track.digest + authors[author]] += 1
            hashes.append(hashlib.sha256(name + str(seen[name]).encode()).digest()[:8])
        tracks = np.frombuffer(b"".join(hashes), np.int64)
        frames = np.zeros(marks.frame.max() + 1, np.int64)
        np.add.at(frames, marks.frame, tracks[marks.track])
        return cls(tracks, marks.track_starts[:-1], frames[marks.frame])


@dataclass(frozen=True, eq=False)
class Memo:
    """The candidates and the fused shapes of one fusion, for the next one to reuse."""

    fingerprints: Fingerprints
    candidate: Ints  # by mark
    hands: str  # the hands that `shapes` were fused with, as `describe_hands` gives them
    shapes: Shapes  # by candidate

    def candidates_of(self, marks: Marks, now: Fingerprints) -> Ints:
        """For each mark, its candidate in this memo, or -1 if anything on its frame has changed."""
        then = self.fingerprints
        starts = dict(zip(then.tracks.tolist(), then.starts.tolist(), strict=True))
        start = np.array([starts.get(track, -1) for track in now.tracks.tolist()])
        known = (start >= 0)[marks.track]
        row = (np.arange(len(marks)) + (start - now.starts)[marks.track]) * known
        return np.where(known & (then.frames[row] == now.frames), self.candidate[row], -1)

    def save(self, file: IO[bytes]) -> None:
        vertices, ends = flatten_contours(self.shapes.contours.tolist())
        np.savez(
            file,
            allow_pickle=False,
            **vars(self.fingerprints),
            candidate=self.candidate,
            hands=np.array(self.hands),
            boxes=self.shapes.boxes,
            overlap=self.shapes.overlap,
            ends=ends,
            vertices=vertices,
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as archive:
            stored: dict[str, NDArray] = dict(archive)
        rings = split_contours(stored["vertices"], stored["ends"])
        return cls(
            Fingerprints(stored["tracks"], stored["starts"], stored["frames"]),
            stored["candidate"],
            str(stored["hands"]),
            Shapes(stored["boxes"], objects(rings), stored["overlap"]),
        )


def describe_hands(hands: Mapping[str, Hand]) -> str:
    return repr(sorted(hands.items()))
