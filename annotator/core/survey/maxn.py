"""MaxN: the most fish of a taxon on any one frame. frontend/src/model/maxn.ts runs the same cases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple, TypeVar

from annotator.core.annotation import Track

Key = TypeVar("Key")


class Window(NamedTuple):
    """The frames [start, stop) of a file that are analysed. With no stop, it runs to the file's end."""

    start: int = 0
    stop: int | None = None

    def holds(self, frame: int) -> bool:
        return self.start <= frame and (self.stop is None or frame < self.stop)

    def frames_among(self, ranges: Iterable[Iterable[int]]) -> int:
        return sum(
            max(0, (stop if self.stop is None else min(stop, self.stop)) - max(start, self.start))
            for start, stop in ranges
        )


WHOLE = Window()


class Peak(NamedTuple):
    maxn: int
    frame: int  # the earliest that has so many
    first: int  # the earliest that has any


def sightings(tracks: Iterable[Track]) -> Iterator[tuple[str | None, int, int]]:
    for track in tracks:
        yield from zip(repeat(track.taxon), track.frames.tolist(), track.counts.tolist())


def peaks(seen: Iterable[tuple[Key, int, int]], window: Window = WHOLE) -> dict[Key, Peak]:
    """Each taxon's peak, from (taxon, frame, fish) in any order."""
    totals: Counter[tuple[Key, int]] = Counter()
    for taxon, frame, fish in seen:
        if fish and window.holds(frame):
            totals[taxon, frame] += fish
    found: dict[Key, Peak] = {}
    for (taxon, frame), fish in sorted(totals.items(), key=lambda total: total[0][1]):
        if taxon not in found:
            found[taxon] = Peak(fish, frame, frame)
        elif fish > found[taxon].maxn:
            found[taxon] = Peak(fish, frame, found[taxon].first)
    return found
