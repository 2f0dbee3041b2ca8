"""Survey samples, and the taxa seen in them.

A sample is what one MaxN is taken over: one period of a deployment as its counted camera filmed it, or one
video's share of that.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from annotator.core.annotation import Annotation, Coverage, Scope
from annotator.core.attributes import LifeStages
from annotator.core.survey.checks import FrameCheck, MaxNCheck, find_check
from annotator.core.survey.guided import ChosenBy, GuidedFrame, GuidedWork, MissRate
from annotator.core.survey.maxn import (
    NO_STAGE,
    AnalysedWindow,
    MaxNPeak,
    UnsettledRange,
    count_by_frame,
    peaks_within,
    stage_counts,
    track_counts,
)
from annotator.core.survey.taxa import SurveyTaxon, species_richness
from annotator.core.survey.timeline import AnalysedPeriod, PlacedFile, format_clock
from annotator.core.wording import format_count

UNIDENTIFIED = "Unidentified"
SCOPE_NAMES = {Scope.ALL: "all fish", Scope.IDENTIFIABLE: "identifiable fish", Scope.LISTED: "listed species"}


class VideoCount(NamedTuple):
    """What one video shows within its window. The taxon None is fish that nobody has named."""

    watched: Sequence[tuple[int, int]]  # the [start, stop) ranges of frames that were looked at
    peaks: Mapping[str | None, MaxNPeak]
    scope: Scope = Scope.ALL
    scope_taxa: Collection[str] = ()
    unsettled: Mapping[str | None, UnsettledRange] = {}  # the MaxN values that open disputes could change
    stage_peaks: Mapping[tuple[str | None, str], MaxNPeak] = {}  # by taxon and life stage
    checks: Sequence[FrameCheck] = ()  # of the whole video, oldest first

    def of_stage(self, stage: str) -> "VideoCount":
        peaks = {taxon: peak for (taxon, own), peak in self.stage_peaks.items() if own == stage}
        return self._replace(peaks=peaks, unsettled={}, stage_peaks={})

    def sought(self, taxon: str | None) -> bool:
        return self.scope.includes(taxon, self.scope_taxa)

    def bounds(self, taxon: str | None) -> UnsettledRange:
        maxn = self.peaks[taxon].maxn if taxon in self.peaks else 0
        return self.unsettled.get(taxon, UnsettledRange(maxn, maxn))


def count_annotation(
    annotation: Annotation, windows: Iterable[AnalysedWindow], stages: LifeStages | None = None
) -> dict[AnalysedWindow, VideoCount]:
    fish, watched = count_by_frame(track_counts(annotation.tracks)), annotation.watched.ranges
    by_stage = count_by_frame(stage_counts(annotation.tracks, stages or LifeStages()))
    return {
        window: VideoCount(
            *(window.clip(watched), peaks_within(fish, window), annotation.scope, annotation.scope_taxa),
            stage_peaks=peaks_within(by_stage, window),
        )
        for window in windows
    }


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
    columns: Mapping[str, str] = {}  # the other columns of its table
    several_periods: bool = False
    has_exact_time: bool = False  # both the time of day and its zone are known
    date_conflict: bool = False  # the camera's clock disagrees with the deployment's date
    start: str = ""  # its own date in ISO 8601, with the time and the offset from UTC where they are known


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
    parts: Sequence[SamplePart]  # in order of time. There are none if no footage reaches the period.
    period: AnalysedPeriod = field(default_factory=AnalysedPeriod)
    is_video: bool = False  # it is one video's share of the period
    stage: str | None = None  # only fish of this life stage are counted
    guided: Mapping[int, GuidedWork] = field(default_factory=dict)  # by video id; it may have other videos
    surveyed: float = field(init=False)  # seconds
    maxns: dict[str | None, int] = field(init=False)  # of the taxa that were seen

    def __post_init__(self) -> None:
        self.surveyed, self.maxns = 0, {}
        self._counts_with_seconds: list[tuple[VideoCount, float]] = []
        for placed, count, _ in self.parts:
            if count is None:
                continue
            seconds = self._seconds_in(placed, count.watched)
            self._counts_with_seconds.append((count, seconds))
            self.surveyed += seconds
            for taxon, peak in count.peaks.items():
                if peak.maxn > self.maxns.get(taxon, 0):
                    self.maxns[taxon] = peak.maxn

    def _seconds_in(self, placed: PlacedFile, ranges: Sequence[tuple[int, int]]) -> float:
        """How much of the period these frames of a file's window take up.

        Where frames were dropped, a period may start or end far from any frame. The window's first and last
        frames then stand for the time to the period's edge, and no further.
        """
        clock, window = placed.file.clock, placed.window
        seconds = clock.seconds_in(ranges)
        if clock.is_steady or not ranges:
            return seconds
        if self.period.start is not None and ranges[0][0] == window.start:
            seconds += placed.clock(window.start) - max(self.period.start, placed.start)
        if self.period.end is not None and ranges[-1][1] == window.stop:
            seconds += min(self.period.end, placed.clock(clock.frame_count)) - placed.clock(ranges[-1][1])
        return seconds

    @property
    def period_name(self) -> str:
        """An unnamed period goes by its times, if it must be told from others."""
        if self.period.name or not self.place.several_periods:
            return self.period.name
        end = "end" if self.period.end is None else format_clock(self.period.end, 0)
        return f"{format_clock(self.period.start or 0, 0)} to {end}"

    @property
    def name(self) -> str:
        subject = self.parts[0].placed.file.name if self.is_video else self.place.name
        return f"{subject}, {self.period_name}" if self.place.several_periods else subject

    @cached_property
    def origin(self) -> float:
        """When the sample starts, on the deployment's clock."""
        if not self.parts or (self.period.start is not None and not self.is_video):
            return self.period.start or 0
        first = self.parts[0].placed
        if first.file.clock.is_steady:
            return first.clock(first.window.start)
        return max(first.start, self.period.start or 0)

    @cached_property
    def seconds(self) -> float:
        """The sample's length. If the period has an end, the time of a missing file counts too."""
        if self.period.end is not None and not self.is_video:
            return self.period.end - self.origin
        return sum(
            self._seconds_in(placed, placed.window.clip([(0, placed.file.clock.frame_count)]))
            for placed, _, _ in self.parts
        )

    def surveyed_for(self, taxon: str | None) -> float:
        return sum(seconds for count, seconds in self._counts_with_seconds if count.sought(taxon))

    @cached_property
    def _seconds_for_full_survey(self) -> float:
        if any(self.period.may_hold(part.placed.file) for part in self.parts):
            return math.inf
        # A period's ends fall between frames, so each file may be one frame short.
        return self.seconds - sum([1 / part.placed.file.clock.usual_rate for part in self.parts])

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
                seconds, arrival = self._since_start(placed, frame), self._since_start(placed, first)
                best = MaxNResult(maxn, placed, frame, seconds, arrival)
                if earlier := found.get(taxon):  # files may overlap, so a later one can have the earlier time
                    best = max(earlier, best, key=lambda each: (each.maxn, -each.seconds))
                    best = best._replace(arrival=min(arrival, earlier.arrival))
                found[taxon] = best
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

    def of_stage(self, stage: str) -> "SurveySample":
        parts = [part._replace(counted=part.counted and part.counted.of_stage(stage)) for part in self.parts]
        return SurveySample(self.place, parts, self.period, self.is_video, stage, self.guided)

    @cached_property
    def by_stage(self) -> dict[str, "SurveySample"]:
        """The sample for each life stage that was seen in it, including NO_STAGE."""
        return {stage: self.of_stage(stage) for stage in stages_seen([self])}

    def stages_of(self, taxon: str | None) -> list["SurveySample"]:
        """Those of `by_stage` that hold this taxon. There are none unless one of its fish has a stage."""
        found = [each for each in self.by_stage.values() if taxon in each.maxns]
        return found if any(each.stage != NO_STAGE for each in found) else []

    def check_of(self, taxon: str | None) -> MaxNCheck | None:
        """What a checker last said of the frame of this MaxN."""
        if (result := self.results.get(taxon)) is None:
            return None
        count = next(count for placed, count, _ in self.parts if count and placed is result.placed)
        return find_check(count.checks, result.frame, taxon, self.stage, result.maxn)

    @cached_property
    def checked(self) -> list[MaxNCheck]:
        """The checks that vouch for its MaxN values, one for each taxon that has one."""
        if not any(count.checks for count, _ in self._counts_with_seconds):
            return []
        return [check for taxon in self.maxns if (check := self.check_of(taxon)) and check.vouches]

    @cached_property
    def unchecked_stages(self) -> int:
        """How many of its MaxN values by life stage no check vouches for."""
        checks = (each.check_of(taxon) for taxon in self.maxns for each in self.stages_of(taxon))
        return sum(not (check and check.vouches) for check in checks)

    @property
    def is_checked(self) -> bool:
        return len(self.checked) == len(self.maxns) and not self.unchecked_stages

    @property
    def checkers(self) -> list[str]:
        return sorted({each.check.checker for each in self.checked})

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
            _seconds_later(placed.when, placed.file.clock.seconds(placed.window.start))
            for placed, _, _ in self.parts
            if placed.when and not placed.is_outside
        ]

    @property
    def start_time(self) -> str:
        """When it starts in ISO 8601, with the offset from UTC. It is empty unless that is known."""
        placed = self.parts[0].placed if self.parts else None
        if not (self.place.has_exact_time and placed and placed.when):
            return ""
        return _seconds_later(placed.when, self.origin - placed.start).isoformat(timespec="seconds")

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

    def _guided_parts(self) -> list[tuple[PlacedFile, GuidedWork]]:
        files = (part.placed for part in self.parts)
        return [(placed, self.guided[placed.file.id]) for placed in files if placed.file.id in self.guided]

    @cached_property
    def guided_frames(self) -> list[tuple[int, GuidedFrame]]:
        """The frames that were counted with the machine's guidance, each with its video's id."""
        return [
            (placed.file.id, each)
            for placed, work in self._guided_parts()
            for each in work.frames
            if placed.window.clip([(each.frame, each.frame + 1)])
        ]

    @cached_property
    def finished_guided(self) -> set[int]:
        """The ids of the people who have finished a guided count of it."""
        screened_for = {
            each.person
            for placed, work in self._guided_parts()
            for each in work.screenings
            if placed.window.clip([(each.start, each.stop)])
        }
        return screened_for & {each.person for _, each in self.guided_frames}

    @cached_property
    def screened(self) -> float:
        """The seconds that a machine searched for a guided count, and that nobody watched."""
        watched = {placed.file.id: count.watched for placed, count, _ in self.parts if count}
        seconds = 0.0
        for placed, work in self._guided_parts():
            spans = (
                (each.start, each.stop) for each in work.screenings if each.person in self.finished_guided
            )
            searched = Coverage.of(placed.window.clip(spans))
            seconds += self._seconds_in(
                placed, (searched - Coverage.of(watched.get(placed.file.id, ()))).ranges
            )
        return seconds

    @property
    def rests_on_screening(self) -> bool:
        """Whether a machine, and no person, has ruled out higher counts on some of its frames."""
        return bool(self.guided_frames) and self.is_partial

    def first_arrival(self, taxon: str | None) -> float | None:
        """It is not known after a guided count, or from a fish on frames that nobody watched."""
        if self.rests_on_screening or taxon not in self.maxns:
            return None
        arrival = self.results[taxon].arrival
        for placed, count, _ in self.parts:
            if count and taxon in count.peaks:
                *_, first = count.peaks[taxon]
                is_watched = any(start <= first < stop for start, stop in count.watched)
                if is_watched and self._since_start(placed, first) == arrival:
                    return arrival
        return None

    @property
    def selection(self) -> str:
        """How the frames that were looked at came to be chosen."""
        if not self.surveyed:
            return "Not surveyed"
        kinds: Counter[str] = Counter()
        planned = 0.0
        for placed, _, stretches in self.parts:
            for each in stretches:
                if within := placed.window.clip([(each.start, each.stop)]):
                    planned += self._seconds_in(placed, within)
                    drawn = "" if each.chance is None else f" ({each.stratum}; chance {each.chance:.3g})"
                    kinds[f"{each.method}{drawn}"] += 1
        ways = [f"{kind}: {n} stretch{'es' * (n != 1)}" for kind, n in kinds.items()]
        if self.rests_on_screening:
            ways.append(self._describe_guided_frames())
            planned += sum(
                self._seconds_in(
                    placed, placed.window.clip((each.frame, each.frame + 1) for each in work.frames)
                )
                for placed, work in self._guided_parts()
            )
        if not self.is_partial:
            ways.insert(0, "All frames")
        elif self.surveyed > planned + 1e-6:
            ways.append("Annotators' own choice")
        return "; ".join(ways)

    def _describe_guided_frames(self) -> str:
        frames = {(video, each.frame): each.chosen_by for video, each in self.guided_frames}
        drawn = sum(chosen_by == ChosenBy.CHANCE for chosen_by in frames.values())
        rest = "the rest machine-screened" if self.screened else "not finished"
        return f"Guided: {format_count(len(frames), 'frame')} counted, {drawn} of them random, and {rest}"

    @property
    def effort(self) -> str:
        watched = f"{self.surveyed / 60:.2f} of {self.seconds / 60:.2f} minutes"
        return watched + f" watched, and {self.screened / 60:.2f} machine-screened" * bool(self.screened)

    def by_video(self) -> list["SurveySample"]:
        return [
            SurveySample(self.place, [part], self.period, is_video=True, stage=self.stage, guided=self.guided)
            for part in self.parts
            if not part.placed.is_outside
        ]


def _seconds_later(moment: datetime, seconds: float) -> datetime:
    return (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)


def windows_by_video(samples: Iterable[SurveySample]) -> dict[int, set[AnalysedWindow]]:
    """The windows that these samples count in each video, by its id."""
    found: dict[int, set[AnalysedWindow]] = {}
    for sample in samples:
        for placed, _, _ in sample.parts:
            found.setdefault(placed.file.id, set()).add(placed.window)
    return found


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


def miss_rate(samples: Iterable[SurveySample]) -> MissRate:
    """By the random frames of finished guided counts. A frame in two overlapping periods counts once."""
    drawn = {
        (video, each)
        for sample in samples
        for video, each in sample.guided_frames
        if each.chosen_by == ChosenBy.CHANCE and each.person in sample.finished_guided
    }
    return MissRate.of(each for _, each in drawn)


def stages_seen(samples: Iterable[SurveySample]) -> list[str]:
    """The life stages by name, with NO_STAGE last."""
    counts = (count for sample in samples for _, count, _ in sample.parts if count)
    seen = {stage for count in counts for _, stage in count.stage_peaks}
    return sorted(seen, key=lambda stage: (stage == NO_STAGE, stage.casefold()))


def has_stages(samples: Iterable[SurveySample]) -> bool:
    """Whether any fish was given a life stage."""
    return any(stage != NO_STAGE for stage in stages_seen(samples))


def taxa_seen(samples: Sequence[SurveySample]) -> list[str | None]:
    """The taxa that anybody saw, even if the vote went against them, by name with unnamed fish last."""
    seen = set[str | None]().union(
        *(found for sample in samples for found in (sample.maxns, sample.unsettled))
    )
    return sorted(seen, key=lambda name: (name is None, (name or "").casefold()))
