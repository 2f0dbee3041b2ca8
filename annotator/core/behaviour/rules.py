"""Rules that find the stretches of a video on which certain fish occur together (Fish4Knowledge D5.6, 4), and
the choice of which matches a person is shown.

The presets are tables 1 and 2 of that report, with the names in their accepted spelling.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Coverage, Ints, Track
from annotator.core.errors import InputError

ROW = np.dtype([("frame", "<i4"), ("track", "<i4"), ("count", "<i4"), ("certainty", "<f8")])


class RuleKind(StrEnum):
    SOLITARY = "solitary"
    PAIR = "pair"
    GROUP = "group"
    TOGETHER = "together"


@dataclass(frozen=True)
class Rule:
    """Which fish must occur together, and for how long, to make an excerpt."""

    kind: RuleKind
    species: str | None = None  # None is any fish
    other_species: str | None = None  # only for TOGETHER
    at_least: int = 3  # only for GROUP
    min_certainty: float = 0.0
    max_certainty: float = 1.0
    min_frames: int = 10  # the paper's F: an excerpt needs this many matching frames
    timespan: int = 25  # the paper's T: matching frames at most this far apart are in one excerpt

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", RuleKind(self.kind))  # JSON gives it as a plain string
        if not 0 <= self.min_certainty <= self.max_certainty <= 1:
            raise InputError("The certainty range goes from the lower number to the higher, within 0 and 1.")
        if min(self.min_frames, self.timespan) < 1:
            raise InputError("The frames and the timespan are at least 1.")
        if self.at_least < 2:
            raise InputError("A group has at least 2 fish.")

    @property
    def sentence(self) -> str:
        one, other = self.species or "any species", self.other_species or "any species"
        subject = {
            RuleKind.SOLITARY: f"A solitary fish of {one} occurs",
            RuleKind.PAIR: f"A pair of {one} occurs",
            RuleKind.GROUP: f"A group of at least {self.at_least} fish of {one} occurs",
            RuleKind.TOGETHER: f"Fish of {one} and of {other} occur together",
        }[self.kind]
        return (
            f"{subject} on at least {self.min_frames} frames, at most {self.timespan} apart, "
            f"with a certainty from {self.min_certainty:g} to {self.max_certainty:g}."
        )


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A stretch of a video that matches a rule."""

    start: int
    stop: int  # one past its last matching frame
    tracks: tuple[Track, ...]  # the fish concerned, cut to it

    @classmethod
    def cut(cls, start: int, stop: int, tracks: Iterable[Track]) -> "Excerpt":
        return cls(start, stop, tuple(track.clip(Coverage.span(start, stop)) for track in tracks))


@dataclass(frozen=True, eq=False)
class FishPresence:
    """Which fish is on which frame of a video. A rule needs to know nothing else."""

    rows: NDArray[np.void]  # a `ROW` for each object, in order of frame
    taxa: Sequence[str | None]  # of each track

    @classmethod
    def from_tracks(cls, tracks: Sequence[Track]) -> "FishPresence":
        rows = np.empty(sum(map(len, tracks)), ROW)
        if tracks:
            rows["frame"] = np.concatenate([track.frames for track in tracks])
            rows["track"] = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
            rows["count"] = np.concatenate([track.counts for track in tracks])
            # An object with no certainty counts as certain.
            rows["certainty"] = np.nan_to_num(np.concatenate([t.certainty for t in tracks]), nan=1.0)
        return cls(sort_by_frame(rows), [track.taxon for track in tracks])


def sort_by_frame(rows: NDArray[np.void]) -> NDArray[np.void]:
    return rows.take(np.argsort(rows["frame"], kind="stable"))


@dataclass(frozen=True, eq=False)
class RuleMatches:
    """Where a rule matches in one video."""

    spans: Ints  # (n, 2): each excerpt's start and stop
    frames: NDArray[np.int32]  # of the objects that made a frame match, rising
    tracks: NDArray[np.int32]  # of the same objects

    def fish(self, start: int, stop: int) -> list[int]:
        """The numbers of the tracks that made the frames [start, stop) match."""
        first, last = self.frames.searchsorted([start, stop])
        return np.unique(self.tracks[first:last]).tolist()


def match_rule(rule: Rule, presence: FishPresence) -> RuleMatches:
    rows = presence.rows
    is_first = np.diff(rows["frame"], prepend=-1) > 0
    place = np.cumsum(is_first) - 1  # frames with no fish get no place, so a long video costs no more
    certain = (rows["certainty"] >= rule.min_certainty) & (rows["certainty"] <= rule.max_certainty)

    def of_species(name: str | None) -> Bools:
        named = np.array([name in (None, taxon) for taxon in presence.taxa], dtype=np.bool_)
        return certain & named[rows["track"]]

    def fish(which: Bools | bool) -> NDArray[np.intp]:
        return np.bincount(place, rows["count"] * which)

    concerned = of_species(rule.species)
    match rule.kind:
        case RuleKind.SOLITARY:
            holds = (fish(concerned) == 1) & (fish(True) == 1)
        case RuleKind.PAIR:
            holds = fish(concerned) == 2
        case RuleKind.GROUP:
            holds = fish(concerned) >= rule.at_least
        case RuleKind.TOGETHER:
            others = of_species(rule.other_species)
            # With "any fish", one fish can meet both conditions, so two fish are required as well.
            holds = (fish(concerned) >= 1) & (fish(others) >= 1) & (fish(concerned | others) >= 2)
            concerned = concerned | others
    concerned = concerned & holds[place]
    spans = _excerpt_spans(rows["frame"][is_first][holds].astype(np.int64), rule)
    return RuleMatches(spans, rows["frame"][concerned], rows["track"][concerned])


def _excerpt_spans(frames: Ints, rule: Rule) -> Ints:
    breaks = np.flatnonzero(np.diff(frames) > rule.timespan) + 1
    firsts, ends = np.append(0, breaks), np.append(breaks, len(frames))
    kept = ends - firsts >= rule.min_frames
    return np.column_stack([frames[firsts[kept]], frames[ends[kept] - 1] + 1])


PRESET_MEANINGS = {  # table 1: what solitary and pairing mean
    "Dascyllus reticulatus": ("Abnormal", "Breeding"),
    "Chromis margaritifer": ("Normal", "Breeding"),
    "Plectroglyphidodon dickii": ("Unknown", "Breeding"),
    "Acanthurus nigrofuscus": ("Abnormal", "Unknown"),
    "Pomacentrus moluccensis": ("Abnormal", "Breeding"),
    "Chaetodon trifascialis": ("Normal", "Normal or breeding"),
    "Zebrasoma scopas": ("Juvenile", "Rare"),
    "Scolopsis bilineata": ("Juvenile", "Adult"),
    "Amphiprion clarkii": ("Unknown", "Breeding"),
    "Siganus fuscescens": ("Abnormal", "Unknown"),
}

PRESET_RULES = (  # table 2
    Rule(RuleKind.SOLITARY, "Chromis margaritifer", min_frames=30, timespan=35),
    Rule(RuleKind.SOLITARY, "Chaetodon trifascialis", min_frames=10, timespan=10),
    Rule(RuleKind.SOLITARY, "Scolopsis bilineata", min_frames=25, timespan=25),
    Rule(RuleKind.PAIR, "Dascyllus reticulatus", min_frames=10, timespan=25),
    Rule(RuleKind.PAIR, "Plectroglyphidodon dickii", min_frames=5, timespan=20),
    Rule(RuleKind.PAIR, "Pomacentrus moluccensis", min_frames=10, timespan=5),
)

NAMED_RULES = {
    f"{'Solitary' if r.kind == RuleKind.SOLITARY else 'Pairing'} {r.species}": r for r in PRESET_RULES
}


class MatchOrder(StrEnum):
    RANDOM = "random"
    TIME = "time"


@dataclass(frozen=True)
class MatchSampling:
    """Which of a rule's matches a person is shown: how many, in what order, and from which dates."""

    number: int = 24
    order: MatchOrder = MatchOrder.RANDOM
    seed: int = 0
    since: date | None = None
    until: date | None = None  # that day included

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError("The period ends before it starts.")

    def covers(self, day: date | None) -> bool:
        """Whether the day is within the dates. A video with no date is left out if either date is set."""
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)

    def choose(self, total: int) -> list[int]:
        """The positions to show, among `total` matches in time order.

        Asking for a larger number keeps the earlier choices.
        """
        if self.order == MatchOrder.TIME:
            return list(range(min(total, self.number)))
        return np.random.default_rng(self.seed).permutation(total)[: self.number].tolist()
