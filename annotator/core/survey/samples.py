"""Survey samples, the taxa seen in them, and means over them by site and by date.

A sample is what one MaxN is taken over: a deployment's analysed period, or one video's share of it. A sample
that was not surveyed is in no mean.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from annotator.core.annotation import Annotation, Scope
from annotator.core.survey.maxn import AnalysedWindow, MaxNPeak, UnsettledRange, find_maxn, track_counts
from annotator.core.survey.timeline import AnalysedPeriod, PlacedFile

UNIDENTIFIED = "Unidentified"
_OPEN_NAME = re.compile(r"(\S+) (spp?\.?)( ?\d+| [A-Z])?")


@dataclass(frozen=True)
class SurveyTaxon:
    name: str
    rank: str = "species"
    genus: str = ""
    family: str = ""
    common_name: str = ""
    aphia_id: int | None = None

    @cached_property
    def _open_name_match(self) -> re.Match[str] | None:
        return _OPEN_NAME.fullmatch(self.name)

    @property
    def scientific_name(self) -> str:
        return self._open_name_match[1] if self._open_name_match else self.name

    @property
    def qualifier(self) -> str:
        return self.name.removeprefix(self.scientific_name).strip()

    @property
    def known_rank(self) -> str:
        """The rank of `scientific_name`. It is empty if a single word is listed as a species."""
        if self._open_name_match:
            return "family" if self._open_name_match[1].endswith("idae") else "genus"
        return "" if self.rank == "species" and " " not in self.name else self.rank

    @cached_property
    def group(self) -> str:
        """The genus or family, if the name could mean any of its species. Otherwise it is empty.

        A name with a number, such as `sp1`, means one particular species.
        """
        is_vague = not self._open_name_match[3] if self._open_name_match else self.rank != "species"
        return self.scientific_name if is_vague else ""

    @cached_property
    def parent_groups(self) -> frozenset[str]:
        return frozenset({self.genus, self.family, self.name.split()[0]} - {"", self.group})


def species_richness(names: Collection[str | None], species: Mapping[str, SurveyTaxon]) -> int:
    """The fewest species that explain these names.

    A genus or family counts as a species only if nothing within it was seen.
    """
    seen = [species.get(name) or SurveyTaxon(name) for name in names if name]
    explained = {group for each in seen for group in each.parent_groups}
    return len({each.group or each.name for each in seen if each.group not in explained})


SCOPE_NAMES = {Scope.ALL: "all fish", Scope.IDENTIFIABLE: "identifiable fish", Scope.LISTED: "listed species"}


class VideoCount(NamedTuple):
    """What one video shows within its window. The taxon None is fish that nobody has named."""

    frames: int  # that were looked at
    peaks: Mapping[str | None, MaxNPeak]
    scope: Scope = Scope.ALL
    scope_taxa: Collection[str] = ()
    unsettled: Mapping[str | None, UnsettledRange] = {}  # the MaxN values that open disputes could change

    @classmethod
    def from_annotation(cls, annotation: Annotation, window: AnalysedWindow) -> "VideoCount":
        frames = window.frames_among(annotation.watched.ranges)
        found = find_maxn(track_counts(annotation.tracks), window)
        return cls(frames, found, annotation.scope, annotation.scope_taxa)

    def sought(self, taxon: str | None) -> bool:
        return self.scope.includes(taxon, self.scope_taxa)

    def bounds(self, taxon: str | None) -> UnsettledRange:
        maxn = self.peaks[taxon].maxn if taxon in self.peaks else 0
        return self.unsettled.get(taxon, UnsettledRange(maxn, maxn))


class PlannedStretch(NamedTuple):
    """Frames [start, stop) that a plan chose, and that somebody has done."""

    start: int
    stop: int
    method: str
    stratum: str = ""
    chance: float | None = None
    plan: str = ""
    seed: int | None = None


class SamplePart(NamedTuple):
    placed: PlacedFile
    counted: VideoCount | None = None
    stretches: Sequence[PlannedStretch] = ()


class SampleDeployment(NamedTuple):
    """The deployment that a sample is from."""

    id: int
    name: str
    site: str = ""
    latitude: float | None = None
    longitude: float | None = None
    depth: float | None = None


class MaxNResult(NamedTuple):
    """A taxon's MaxN in a sample, and where it was reached. Times are seconds from the sample's start."""

    maxn: int
    placed: PlacedFile
    frame: int
    seconds: float
    arrival: float


@dataclass(eq=False)
class SurveySample:
    """One survey sample. Its figures are cached, so make a changed copy with `dataclasses.replace`."""

    place: SampleDeployment
    parts: Sequence[SamplePart]  # in order of time
    period: AnalysedPeriod | None = None  # None where the sample is one video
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
    def _counts_with_seconds(self) -> list[tuple[VideoCount, float]]:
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
    def results(self) -> dict[str | None, MaxNResult]:
        found: dict[str | None, MaxNResult] = {}
        for placed, count, _ in self.parts:
            for taxon, (maxn, frame, first) in count.peaks.items() if count else ():
                earlier = found.get(taxon)
                if earlier is None or maxn > earlier.maxn:
                    arrival = earlier.arrival if earlier else self._since_start(placed, first)
                    found[taxon] = MaxNResult(maxn, placed, frame, self._since_start(placed, frame), arrival)
        return found

    @cached_property
    def unsettled(self) -> dict[str | None, UnsettledRange]:
        """The range of each MaxN that open disputes could change.

        A dispute in one file matters only if no other file has as many undisputed fish.
        """
        counts, found = [count for _, count, _ in self.parts if count], {}
        for taxon in {taxon for count in counts for taxon in count.unsettled}:
            low, high = map(max, zip(*(count.bounds(taxon) for count in counts), strict=True))
            if low < high:
                found[taxon] = UnsettledRange(low, high)
        return found

    def unsettled_richness(self, species: Mapping[str, SurveyTaxon]) -> UnsettledRange | None:
        return unsettled_richness([self], species)

    def _since_start(self, placed: PlacedFile, frame: int) -> float:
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
            dict.fromkeys(SCOPE_NAMES[count.scope] for count, seconds in self._counts_with_seconds if seconds)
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

    def by_video(self) -> list["SurveySample"]:
        return [SurveySample(self.place, [part]) for part in self.parts if not part.placed.is_outside]


def unsettled_richness(
    samples: Sequence[SurveySample], species: Mapping[str, SurveyTaxon]
) -> UnsettledRange | None:
    """The fewest and most species that these samples could have together, or None if it is settled."""
    if not any(bounds.low == 0 for each in samples for bounds in each.unsettled.values()):
        return None
    surely = {t for each in samples for t in each.maxns if t not in each.unsettled or each.unsettled[t].low}
    possibly = {taxon for each in samples for taxon in (*each.maxns, *each.unsettled)}
    low, high = species_richness(surely, species), species_richness(possibly, species)
    return UnsettledRange(low, high) if low < high else None


def taxa_seen(samples: Sequence[SurveySample]) -> list[str | None]:
    """The taxa that anybody saw, even if the vote went against them, by name with unnamed fish last."""
    seen = set[str | None]().union(
        *(found for sample in samples for found in (sample.maxns, sample.unsettled))
    )
    return sorted(seen, key=lambda name: (name is None, (name or "").casefold()))


NO_SITE = "No site"
MAX_DATES = 60  # beyond which days are joined into months, and months into years

Measure = Callable[[SurveySample], float | None]
SampleGroups = Mapping[str, Sequence[SurveySample]]


class GroupMean(NamedTuple):
    label: str
    value: float
    samples: int


def group_means(groups: SampleGroups, measure: Measure) -> list[GroupMean]:
    measured = {
        label: [value for value in map(measure, group) if value is not None]
        for label, group in groups.items()
    }
    return [
        GroupMean(label, fmean(values), len(values)) for label, values in sorted(measured.items()) if values
    ]


def group_by_site(samples: Iterable[SurveySample]) -> SampleGroups:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.place.site or NO_SITE].append(sample)
    return groups


def group_by_date(samples: Iterable[SurveySample]) -> SampleGroups:
    days = defaultdict(list)
    for sample in samples:
        for day, share in _split_by_day(sample):
            days[day].append(share)
    length = next((n for n in (10, 7) if len({day.isoformat()[:n] for day in days}) <= MAX_DATES), 4)
    groups: defaultdict[str, list[SurveySample]] = defaultdict(list)
    for day, shares in days.items():
        groups[day.isoformat()[:length]] += shares
    return groups


def _split_by_day(sample: SurveySample) -> Iterator[tuple[date, SurveySample]]:
    """The sample's share of each day.

    A camera that is left out for days gives a sample on each. One that only runs past midnight gives one
    sample.
    """
    if not (dates := sample.dates):
        return
    if len(dates) == 1 or (max(dates) - min(dates)).days < 1:
        yield min(map(datetime.date, dates)), sample
        return

    def day(part: SamplePart) -> object:
        return part.placed.when and part.placed.when.date()

    for _, parts in groupby(sample.parts, day):
        if (share := replace(sample, parts=list(parts))).dates:
            yield min(map(datetime.date, share.dates)), share
