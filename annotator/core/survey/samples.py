"""A sample is what one MaxN is taken over: a deployment's analysed period, or one video's share of it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from annotator.core.annotation import Annotation, Scope
from annotator.core.survey.maxn import Bounds, Peak, Window, peaks, sightings
from annotator.core.survey.taxa import Species, richness
from annotator.core.survey.timeline import Period, Placed

SCOPES = {Scope.ALL: "all fish", Scope.IDENTIFIABLE: "identifiable fish", Scope.LISTED: "listed species"}


class Count(NamedTuple):
    """What one video shows within its window. The taxon None is fish that nobody has named."""

    frames: int  # that were looked at
    peaks: Mapping[str | None, Peak]
    scope: Scope = Scope.ALL
    scope_taxa: Collection[str] = ()
    unsettled: Mapping[str | None, Bounds] = {}  # the MaxN values that open disputes could change

    @classmethod
    def from_annotation(cls, annotation: Annotation, window: Window) -> "Count":
        frames = window.frames_among(annotation.watched.ranges)
        found = peaks(sightings(annotation.tracks), window)
        return cls(frames, found, annotation.scope, annotation.scope_taxa)

    def sought(self, taxon: str | None) -> bool:
        return self.scope.includes(taxon, self.scope_taxa)

    def bounds(self, taxon: str | None) -> Bounds:
        maxn = self.peaks[taxon].maxn if taxon in self.peaks else 0
        return self.unsettled.get(taxon, Bounds(maxn, maxn))


class Stretch(NamedTuple):
    """Frames [start, stop) that a plan chose, and that somebody has done."""

    start: int
    stop: int
    method: str
    stratum: str = ""
    chance: float | None = None
    plan: str = ""
    seed: int | None = None


class Part(NamedTuple):
    placed: Placed
    counted: Count | None = None
    stretches: Sequence[Stretch] = ()


class Place(NamedTuple):
    """The deployment that a sample is from."""

    id: int
    name: str
    site: str = ""
    latitude: float | None = None
    longitude: float | None = None
    depth: float | None = None


class Result(NamedTuple):
    """A taxon's MaxN in a sample, and where it was reached. Times are seconds from the sample's start."""

    maxn: int
    placed: Placed
    frame: int
    seconds: float
    arrival: float


@dataclass(eq=False)
class Sample:
    """One survey sample. Its figures are cached, so make a changed copy with `dataclasses.replace`."""

    place: Place
    parts: Sequence[Part]  # in order of time
    period: Period | None = None  # None where the sample is one video
    surveyed: float = field(init=False)  # seconds
    maxns: dict[str | None, int] = field(init=False)  # of the taxa that were seen

    def __post_init__(self) -> None:
        self.surveyed, self.maxns = 0, {}
        for placed, count, _ in self.parts:
            if count:
                self.surveyed += count.frames / placed.file.rate
                for taxon, peak in count.peaks.items():
                    if peak.maxn > self.maxns.get(taxon, 0):
                        self.maxns[taxon] = peak.maxn

    @property
    def is_video(self) -> bool:
        return self.period is None

    @property
    def name(self) -> str:
        return self.parts[0].placed.file.name if self.is_video else self.place.name

    @cached_property
    def origin(self) -> float:
        if self.period and self.period.start is not None:
            return self.period.start
        first = self.parts[0].placed
        return first.clock(first.window.start)

    @property
    def seconds(self) -> float:
        """The sample's length. If the period has an end, the time of a missing file counts too."""
        if self.period and self.period.end is not None:
            return self.period.end - self.origin
        return sum([part.placed.seconds for part in self.parts])

    @cached_property
    def _counts_with_seconds(self) -> list[tuple[Count, float]]:
        return [(count, count.frames / placed.file.rate) for placed, count, _ in self.parts if count]

    def surveyed_for(self, taxon: str | None) -> float:
        return sum(seconds for count, seconds in self._counts_with_seconds if count.sought(taxon))

    @cached_property
    def _seconds_for_full_survey(self) -> float:
        # A period's ends fall between frames, so each file may be one frame short.
        return self.seconds - sum([1 / part.placed.file.rate for part in self.parts])

    @property
    def is_partial(self) -> bool:
        return self.surveyed < self._seconds_for_full_survey

    def is_partial_for(self, taxon: str | None) -> bool:
        """Whether the true MaxN may be higher, because some frames were not searched for this taxon."""
        return self.surveyed_for(taxon) < self._seconds_for_full_survey

    @cached_property
    def results(self) -> dict[str | None, Result]:
        found: dict[str | None, Result] = {}
        for placed, count, _ in self.parts:
            for taxon, (maxn, frame, first) in count.peaks.items() if count else ():
                earlier = found.get(taxon)
                if earlier is None or maxn > earlier.maxn:
                    arrival = earlier.arrival if earlier else self._since_start(placed, first)
                    found[taxon] = Result(maxn, placed, frame, self._since_start(placed, frame), arrival)
        return found

    @cached_property
    def unsettled(self) -> dict[str | None, Bounds]:
        """The range of each MaxN that open disputes could change.

        A dispute in one file matters only if no other file has as many undisputed fish.
        """
        counts, found = [count for _, count, _ in self.parts if count], {}
        for taxon in {taxon for count in counts for taxon in count.unsettled}:
            low, high = map(max, zip(*(count.bounds(taxon) for count in counts), strict=True))
            if low < high:
                found[taxon] = Bounds(low, high)
        return found

    def unsettled_richness(self, species: Mapping[str, Species]) -> Bounds | None:
        return unsettled_richness([self], species)

    def _since_start(self, placed: Placed, frame: int) -> float:
        return max(0.0, placed.clock(frame) - self.origin)

    def maxn(self, taxon: str | None) -> int | None:
        """The taxon's MaxN: 0 if it was looked for and not seen, and None if it was not surveyed."""
        return self.maxns.get(taxon) or (0 if self.surveyed_for(taxon) else None)

    @cached_property
    def dates(self) -> list[datetime]:
        """When the analysed part of each file begins, where that is known."""
        return [
            placed.when + timedelta(seconds=placed.window.start / placed.file.rate)
            for placed, _, _ in self.parts
            if placed.when and not placed.is_outside
        ]

    @property
    def date(self) -> str:
        """The date in ISO 8601: a day, an interval of days, or empty if it is unknown."""
        days = sorted({when.date().isoformat() for when in self.dates})
        return "/".join(dict.fromkeys(days[:1] + days[-1:]))

    @property
    def scope(self) -> str:
        return "; ".join(
            dict.fromkeys(SCOPES[count.scope] for count, seconds in self._counts_with_seconds if seconds)
        )

    @property
    def selection(self) -> str:
        """How the frames that were looked at came to be chosen."""
        if not self.surveyed:
            return "Not surveyed"
        kinds: Counter[str] = Counter()
        planned = 0.0
        for placed, _, stretches in self.parts:
            for each in stretches:
                if frames := placed.window.frames_among([(each.start, each.stop)]):
                    planned += frames / placed.file.rate
                    drawn = "" if each.chance is None else f" ({each.stratum}; chance {each.chance:.3g})"
                    kinds[f"{each.method}{drawn}"] += 1
        ways = [f"{kind}: {n} stretch{'es' * (n != 1)}" for kind, n in kinds.items()]
        if not self.is_partial:
            ways.insert(0, "All frames")
        elif self.surveyed > planned + 1e-6:
            ways.append("Annotators' own choice")
        return "; ".join(ways)

    @property
    def effort(self) -> str:
        return f"{self.surveyed / 60:.2f} of {self.seconds / 60:.2f} minutes"

    def by_video(self) -> list["Sample"]:
        return [Sample(self.place, [part]) for part in self.parts if not part.placed.is_outside]


def unsettled_richness(samples: Sequence[Sample], species: Mapping[str, Species]) -> Bounds | None:
    """The fewest and most species that these samples could have together, or None if it is settled."""
    if not any(bounds.low == 0 for each in samples for bounds in each.unsettled.values()):
        return None
    surely = {t for each in samples for t in each.maxns if t not in each.unsettled or each.unsettled[t].low}
    possibly = {taxon for each in samples for taxon in (*each.maxns, *each.unsettled)}
    low, high = richness(surely, species), richness(possibly, species)
    return Bounds(low, high) if low < high else None


def taxa_seen(samples: Sequence[Sample]) -> list[str | None]:
    """The taxa that anybody saw, even if the vote went against them, by name with unnamed fish last."""
    seen = set[str | None]().union(
        *(found for sample in samples for found in (sample.maxns, sample.unsettled))
    )
    return sorted(seen, key=lambda name: (name is None, (name or "").casefold()))
