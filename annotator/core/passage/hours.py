"""One camera's crossings hour by hour, each count with the time that was surveyed for it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from annotator.core.annotation import Coverage, Scope
from annotator.core.clock import FrameClock
from annotator.core.passage.crossings import Crossing
from annotator.core.survey.dates import zone_info
from annotator.core.survey.timeline import format_clock

HOUR = 3600
LONGEST_LISTED_GAP = 31 * 24 * HOUR  # hours with no footage are listed, unless there are more in a row
_HAIR = 1e-4  # seconds, so that a file that ends on the hour does not reach into the next


@dataclass(frozen=True)
class Footage:
    """One video of the camera, and which of its frames were surveyed."""

    video: int
    name: str
    clock: FrameClock
    offset: float  # on the deployment's clock
    timestamp: float | None  # of frame 0, if the time of day is known
    watched: Coverage = field(default_factory=Coverage)  # by people who logged crossings
    marked: Coverage = field(default_factory=Coverage)  # the frames on which every fish in scope has a track
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()

    def surveyed(self, taxa: Collection[str | None]) -> Coverage:
        """The frames on which any crossing by these taxa would be known. A frame on its own shows none."""
        sought = all(self.scope.includes(taxon, self.scope_taxa) for taxon in taxa)
        frames = self.watched | self.marked if sought else self.watched
        spans = ((start, min(stop, self.clock.frame_count)) for start, stop in frames.ranges)
        return Coverage(tuple((start, stop) for start, stop in spans if stop - start > 1))


@dataclass
class HourCount:
    start: float  # a timestamp, or seconds on the deployment's clock
    filmed: float = 0  # seconds
    surveyed: float = 0
    fish: Counter[bool] = field(default_factory=Counter)  # by whether they went forward
    unsurveyed: Counter[bool] = field(default_factory=Counter)  # those of them outside the time surveyed

    def count(self, forward: bool) -> int | None:
        """None is not zero: nobody looked."""
        return self.fish[forward] or (0 if self.surveyed else None)


@dataclass(frozen=True)
class Passage:
    """All that is known of one camera's line."""

    deployment: str
    camera: str  # or the video's name, if it is unsorted
    forward: str
    backward: str
    time_zone: str
    footage: list[Footage]  # in order of time
    crossings: list[Crossing]  # with those that were rejected

    @cached_property
    def counted(self) -> list[Crossing]:
        return [each for each in self.crossings if not each.rejected]

    @property
    def taxa(self) -> list[str | None]:
        return sorted({each.taxon for each in self.counted}, key=lambda name: (name is None, name or ""))

    @cached_property
    def by_video(self) -> dict[int, Footage]:
        return {each.video: each for each in self.footage}

    @cached_property
    def is_dated(self) -> bool:
        return all(each.timestamp is not None for each in self.footage)

    def direction(self, forward: bool) -> str:
        return self.forward if forward else self.backward

    def only(self, videos: Collection[int]) -> "Passage":
        return replace(
            self,
            footage=[each for each in self.footage if each.video in videos],
            crossings=[each for each in self.crossings if each.video in videos],
        )

    def time_of(self, video: int, frame: int) -> float:
        footage = self.by_video[video]
        start = footage.timestamp if self.is_dated else footage.offset
        return (start or 0) + footage.clock.seconds(frame)

    def local_time(self, time: float) -> datetime | None:
        """It has a zone only if the deployment's is known."""
        if not self.is_dated:
            return None
        moment = datetime.fromtimestamp(time, zone_info(self.time_zone))
        return moment if self.time_zone else moment.replace(tzinfo=None)

    def format_time(self, time: float) -> str:
        """In ISO 8601, or as the deployment's clock shows it."""
        moment = self.local_time(time)
        return moment.isoformat(timespec="seconds") if moment else format_clock(time, 0)

    def hour_of(self, time: float) -> int:
        """When the local hour began. Some zones are not a whole number of hours from UTC."""
        moment = self.local_time(time + _HAIR)
        ahead = round(shift.total_seconds()) if moment and (shift := moment.utcoffset()) else 0
        return int((time + _HAIR + ahead) // HOUR) * HOUR - ahead

    def hours(self, taxa: Collection[str | None]) -> list[HourCount]:
        """The fish of these taxa together, from the first hour with footage to the last."""
        hours: dict[int, HourCount] = {}

        def at(start: int) -> HourCount:
            return hours.get(start) or hours.setdefault(start, HourCount(start))

        crossings = defaultdict(list)
        for crossing in self.counted:
            if crossing.taxon in taxa:
                crossings[crossing.video].append(crossing)
        for footage in self.footage:
            surveyed = footage.surveyed(taxa)
            for start, seconds in self._by_hour(footage, [(0, footage.clock.frame_count)]):
                at(start).filmed += seconds
            for start, seconds in self._by_hour(footage, surveyed.ranges):
                at(start).surveyed += seconds
            for crossing in crossings[footage.video]:
                hour = at(self.hour_of(self.time_of(crossing.video, crossing.frame)))
                hour.fish[crossing.forward] += crossing.number
                if not surveyed.contains(crossing.frame):
                    hour.unsurveyed[crossing.forward] += crossing.number
        for start, later in pairwise(sorted(hours)):
            for empty in range(start + HOUR, later, HOUR) if later - start <= LONGEST_LISTED_GAP else ():
                at(empty)
        return [hours[start] for start in sorted(hours)]

    def _by_hour(self, footage: Footage, ranges: Iterable[tuple[int, int]]) -> Iterator[tuple[int, float]]:
        for first, stop in ranges:
            time, end = self.time_of(footage.video, first), self.time_of(footage.video, stop)
            while time < end - _HAIR:
                hour = self.hour_of(time)
                yield hour, min(end, hour + HOUR) - time
                time = hour + HOUR
