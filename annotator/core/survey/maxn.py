"""MaxN: the most fish of a taxon on any one frame. frontend/src/model/maxn.ts runs the same cases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from annotator.core.annotation import Bools, Ints, Track
from annotator.core.attributes import LifeStages

Key = TypeVar("Key")

NO_STAGE = "not recorded"  # the life stage of a fish that was given none


class AnalysedWindow(NamedTuple):
    """The frames [start, stop) of a file that are analysed. With no stop, it runs to the file's end."""

    start: int = 0
    stop: int | None = None

    def contains(self, frames: Ints) -> Bools:
        return (self.start <= frames) & (self.stop is None or frames < self.stop)

    def clip(self, ranges: Iterable[Iterable[int]]) -> list[tuple[int, int]]:
        """The parts of these [start, stop) ranges that lie within the window."""
        clipped = (
            (max(start, self.start), stop if self.stop is None else min(stop, self.stop))
            for start, stop in ranges
        )
        return [(start, stop) for start, stop in clipped if start < stop]


WHOLE_VIDEO = AnalysedWindow()


class MaxNPeak(NamedTuple):
    maxn: int
    frame: int  # the earliest that has so many
    first: int  # the earliest that has any


class UnsettledRange(NamedTuple):
    """The lowest and highest that a value could become once its disputes are settled."""

    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low} to {self.high}"


def track_counts(tracks: Iterable[Track]) -> Iterator[tuple[str | None, Ints, Ints]]:
    return ((track.taxon, track.frames, track.counts) for track in tracks)


def stage_counts(
    tracks: Iterable[Track], stages: LifeStages
) -> Iterator[tuple[tuple[str | None, str], Ints, Ints]]:
    """As `track_counts`, by taxon and life stage. There is nothing if the project records no stages."""
    for track in tracks if stages else ():
        rows = defaultdict(list)
        for row, attributes in enumerate(track.object_attributes):
            rows[stages.stage_of(track.attributes, attributes) or NO_STAGE].append(row)
        for stage, own in rows.items():
            yield (track.taxon, stage), track.frames[own], track.counts[own]


def count_by_frame(seen: Iterable[tuple[Key, ArrayLike, ArrayLike]]) -> dict[Key, tuple[Ints, Ints]]:
    """For each taxon, its frames in order and its number of fish on each.

    `seen` gives (taxon, frames, numbers of fish), in any order.
    """
    by_taxon = defaultdict(list)
    for taxon, *columns in seen:
        by_taxon[taxon].append(columns)
    found = {}
    for taxon, own in by_taxon.items():
        given, fish = (np.concatenate(column, dtype=np.int64) for column in zip(*own, strict=True))
        if len(given):
            frames, which = np.unique(given, return_inverse=True)
            found[taxon] = frames, np.bincount(which, fish).astype(np.int64)
    return found


def find_maxn(
    seen: Iterable[tuple[Key, ArrayLike, ArrayLike]], window: AnalysedWindow = WHOLE_VIDEO
) -> dict[Key, MaxNPeak]:
    """Each taxon's MaxN, in order of first arrival. `seen` is as for `count_by_frame`."""
    return peaks_within(count_by_frame(seen), window)


def peaks_within(counts: Mapping[Key, tuple[Ints, Ints]], window: AnalysedWindow) -> dict[Key, MaxNPeak]:
    """Each taxon's MaxN from the result of `count_by_frame`, which can so be used for many windows."""
    found = {}
    for taxon, (frames, fish) in counts.items():
        if (fish := fish * window.contains(frames)).any():
            found[taxon] = MaxNPeak(
                int(fish.max()), int(frames[fish.argmax()]), int(frames[(fish > 0).argmax()])
            )
    return dict(sorted(found.items(), key=lambda item: item[1].first))
