"""What the last fusion of a video worked out, so that the next redoes only the frames that have changed.

Which marks on a frame are one fish, and their fused shape, follow from the tracks that are on that frame.
A memo saves time and nothing else: the result is the same without it.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints
from annotator.core.consensus.arrays import objects
from annotator.core.consensus.likeness import crowd_size
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.shapes import Shapes
from annotator.core.consensus.values import Hand


@dataclass(frozen=True, eq=False)
class Fingerprints:
    tracks: Ints  # each track with its author, as a 64-bit hash
    starts: Ints  # each track's first mark
    frames: Ints  # by mark: the sum of those of all the tracks on its frame

    @classmethod
    def of(cls, marks: Marks) -> Self:
        crowd, seen, hashes = crowd_size(marks), Counter[bytes](), []
        authors = [
            repr((o.key, o.gold, o.weight, o.annotation.marking, crowd)).encode() for o in marks.opinions
        ]
        for track, author in zip(marks.tracks, marks.authors.tolist(), strict=True):
            seen[name := track.digest + authors[author]] += 1
            hashes.append(hashlib.sha256(name + str(seen[name]).encode()).digest()[:8])
        tracks = np.frombuffer(b"".join(hashes), np.int64)
        frames = np.zeros(marks.frame.max() + 1, np.int64)
        np.add.at(frames, marks.frame, tracks[marks.track])
        return cls(tracks, marks.starts[:-1], frames[marks.frame])


@dataclass(frozen=True, eq=False)
class Memo:
    fingerprints: Fingerprints
    candidate: Ints  # by mark
    hands: str  # those that `shapes` were fused with: see `describe_hands`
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
        rings = self.shapes.contours
        np.savez(
            file,
            allow_pickle=False,
            **vars(self.fingerprints),
            candidate=self.candidate,
            hands=np.array(self.hands),
            boxes=self.shapes.boxes,
            overlap=self.shapes.overlap,
            ends=np.cumsum([0, *(0 if ring is None else len(ring) for ring in rings)]),
            vertices=np.concatenate([np.empty((0, 2)), *(ring for ring in rings if ring is not None)]),
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as archive:
            stored: dict[str, NDArray] = dict(archive)
        vertices = stored["vertices"]
        rings = [vertices[a:b] if b > a else None for a, b in pairwise(stored["ends"].tolist())]
        return cls(
            Fingerprints(stored["tracks"], stored["starts"], stored["frames"]),
            stored["candidate"],
            str(stored["hands"]),
            Shapes(stored["boxes"], objects(rings), stored["overlap"]),
        )


def describe_hands(hands: Mapping[str, Hand]) -> str:
    return repr(sorted(hands.items()))
