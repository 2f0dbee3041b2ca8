"""Finds what an expert should be asked: one dispute for each fish and question, with the worst first.

It also works out how far each MaxN could move if the open disputes went the other way.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Coverage, Floats, Ints, Track
from annotator.core.consensus.doubts import MIN_DOUBT, FishCase, build_cases, measure_doubts
from annotator.core.consensus.rulings import BY_GOLD, QuestionKind, ReviewedConsensus, ReviewedObject
from annotator.core.consensus.types import Consensus, FusedTrack, Opinion
from annotator.core.same_fish import CLICK_SIZE, NEGLIGIBLE_FRAMES, find_bystanders
from annotator.core.survey.maxn import (
    WHOLE_VIDEO,
    AnalysedWindow,
    UnsettledRange,
    count_by_frame,
    find_maxn,
    track_counts,
)


class CountStake(NamedTuple):
    """Fish of one taxon that a dispute could add to some frames or, if negative, take from them."""

    taxon: str | None
    frames: Ints
    fish: Ints


class TaxonFrameCounts:
    """How many fish of each taxon are on each analysed frame."""

    def __init__(self, seen: Iterable[tuple[str | None, Ints, Ints]], window: AnalysedWindow) -> None:
        self._window = window
        self._totals = {
            taxon: (at, fish * window.contains(at)) for taxon, (at, fish) in count_by_frame(seen).items()
        }
        self.maxns = {taxon: int(fish.max(initial=0)) for taxon, (_, fish) in self._totals.items()}

    def with_stakes(self, stakes: Iterable[CountStake]) -> "TaxonFrameCounts":
        return TaxonFrameCounts(
            [*((taxon, *own) for taxon, own in self._totals.items()), *stakes], self._window
        )

    def most_on(self, stake: CountStake) -> int:
        """The highest count on the frames of a stake. The stake's frames must be among those counted."""
        frames, fish = self._totals[stake.taxon]
        return int(fish[frames.searchsorted(stake.frames)].max(initial=0))


def weigh_stakes(
    counts: TaxonFrameCounts, stakes: Sequence[CountStake]
) -> tuple[dict[str | None, UnsettledRange], list[bool]]:
    """The least and the most that each unsettled MaxN could be, and for each stake whether it matters."""
    high = counts.with_stakes(stake for stake in stakes if stake.fish[0] > 0)
    low = counts.with_stakes(stake for stake in stakes if stake.fish[0] < 0)
    bounds = {
        taxon: UnsettledRange(low.maxns.get(taxon, 0), most)
        for taxon, most in high.maxns.items()
        if most != low.maxns.get(taxon, 0)
    }

    def matters(stake: CountStake) -> bool:
        if stake.taxon not in bounds:
            return False
        if stake.fish[0] > 0:
            return high.most_on(stake) > counts.maxns.get(stake.taxon, 0)
        return counts.most_on(stake) > low.maxns[stake.taxon] < counts.maxns[stake.taxon]

    return bounds, [matters(stake) for stake in stakes]


def weigh_stakes_by_window(
    tracks: Iterable[Track], stakes: Sequence[CountStake], windows: Iterable[AnalysedWindow]
) -> tuple[dict[AnalysedWindow, dict[str | None, UnsettledRange]], set[int]]:
    """The unsettled MaxN values of each window, and the positions of the stakes that matter in any."""
    totals = [(taxon, *own) for taxon, own in count_by_frame(track_counts(tracks)).items()]
    unsettled, deciding = {}, set[int]()
    for window in windows:
        within = [number for number, stake in enumerate(stakes) if window.contains(stake.frames).any()]
        unsettled[window], matter = weigh_stakes(
            TaxonFrameCounts(totals, window), [stakes[number] for number in within]
        )
        deciding.update(compress(within, matter))
    return unsettled, deciding


# Disputes are found in the vote as it was before any ruling, so a dispute keeps its key while experts settle
# the others. A vote that is too clear to ask about is still asked about if a MaxN depends on it.


DECIDES_MAXN = 1e6  # added to the severity of a dispute that decides a MaxN, so that it comes first


@dataclass(frozen=True, eq=False)
class DisputeSide:
    """One person's side of a dispute. If it has no tracks, they looked and did not mark the fish."""

    opinion: str
    tracks: tuple[Track, ...]
    taxon: str | None
    looked: Coverage  # the frames in dispute that they looked at
    own_peak: tuple[int, int] | None = None  # if they count peaks, their MaxN of this species and its frame


@dataclass(frozen=True, eq=False)
class FoundDispute:
    """One question about one fish.

    Its evidence is gathered only when it is asked for, since most disputes are stored already.
    """

    key: str
    question: QuestionKind
    severity: float  # the frames at stake, each weighed by its doubt
    decides_maxn: bool
    fish: Track  # the whole fish as fused, including the frames on which it was voted down
    frames: Coverage
    kept: bool  # whether the vote kept the fish on most of these frames
    row: int  # the row of `fish` that shows the question best
    support: int
    looked: int
    ruling: int | None  # the number of the ruling that settles it
    case: FishCase = field(repr=False)
    video: "_DisputeContext" = field(repr=False)

    @cached_property
    def bystanders(self) -> tuple[Track, ...]:
        found = find_bystanders(self.case.track, self.video.near(self.case))
        return tuple(replace(each, contours=(None,) * len(each)) for each in found)

    @cached_property
    def versions(self) -> tuple[DisputeSide, ...]:
        case, drawn = self.case, defaultdict(list)
        for source in sorted(case.marks, key=lambda each: -len(case.rows_of(each))):
            track = case.whole_track(source)
            # To see a swap, one must see where the person's track goes next.
            shown = np.isin(track.frames, case.track.frames[case.rows_of(source)])
            drawn[source.opinion].append(track.take(shown | (self.question == QuestionKind.IDENTITY)))
        against = defaultdict(list)
        for frame, keys in zip(case.track.frames.tolist(), case.fused.dissent.tolist(), strict=True):
            for key in keys:
                against[key].append(frame)
        found = []
        for key in (*drawn, *sorted(against.keys() - drawn.keys())):
            tracks = drawn.get(key, [])
            seen = np.concatenate([against.get(key, []), *(track.frames for track in tracks)])
            if (looked := Coverage.of_frames(seen) & self.frames) or tracks:
                taxon = next((track.taxon for track in tracks if track.taxon), None)
                found.append(
                    DisputeSide(key, tuple(tracks), taxon, looked, self.video.own_peak(key, self.fish))
                )
        return tuple(found)

    @property
    def digest(self) -> str:
        """A hash that is the same for two disputes that show the same things, whatever their severity."""
        case = self.case
        tracks = (case.track, *map(case.whole_track, case.marks), *self.video.near(case))
        facts = self.key, self.frames.ranges, self.decides_maxn, self.kept, self.row, self.looked, self.ruling
        own_peaks = [self.video.own_peak(key, self.fish) for key in self.video.counters]
        words = repr((facts, self.fish.taxon, sorted(set(case.fused.dissent.tolist())), own_peaks)).encode()
        return hashlib.sha256(words + b"".join(track.digest for track in tracks)).hexdigest()[:32]


class DisputeFindings(NamedTuple):
    disputes: list[FoundDispute]  # both the open and the settled ones
    # The MaxN values that open disputes could change.
    unsettled_by_window: dict[AnalysedWindow, dict[str | None, UnsettledRange]]

    @property
    def unsettled(self) -> dict[str | None, UnsettledRange]:
        """Each taxon that is unsettled in any window, with a range that holds for all of those."""
        found: dict[str | None, UnsettledRange] = {}
        for own in self.unsettled_by_window.values():
            for taxon, bounds in own.items():
                low, high = found.get(taxon, bounds)
                found[taxon] = UnsettledRange(min(low, bounds.low), max(high, bounds.high))
        return found


def find_disputes(
    consensus: Consensus,
    opinions: Sequence[Opinion],
    reviewed: ReviewedConsensus,
    ancestry: Mapping[str, Sequence[str]] = {},
    *,
    final: Sequence[FusedTrack] | None = None,
    windows: Sequence[AnalysedWindow] = (WHOLE_VIDEO,),
) -> DisputeFindings:
    """Finds the disputes of a consensus, and the MaxN values that depend on them.

    `final` is `reviewed.kept()` with any names from crops, and each of `windows` is frames that a MaxN is
    taken over.
    """
    final = reviewed.kept() if final is None else final
    all_cases = build_cases(consensus.fish, opinions)
    video = _DisputeContext(all_cases, [each for each in opinions if not _follows_fish(consensus, each)])
    outcomes, final_by_key = reviewed.outcomes(), {each.track.key: each for each in final}
    asked = []
    for case, question, doubt, minor in _all_questions(all_cases, ancestry, final_by_key):
        votes = case.fused.votes
        doubt = doubt * ~(votes["by_gold"] | (votes["superseded"] & (votes["most"] == 0)))
        rows, ruling = _open_rows(case, question, doubt > 0, outcomes.get(case.track.key, {}))
        if np.count_nonzero(rows):
            asked.append(_AskedQuestion(case, question, doubt, rows, ruling, minor))

    at_stake = [
        (each, stake)
        for each in asked
        if each.ruling is None
        for stake in _count_stakes(each, final_by_key.get(each.case.track.key, each.case.fused), ancestry)
        if len(stake.frames)
    ]
    unsettled, matter = weigh_stakes_by_window(
        (each.track for each in final), [stake for _, stake in at_stake], windows
    )
    deciding = {at_stake[number][0] for number in matter}
    found = [
        _build_dispute(each, each in deciding, final_by_key, video)
        for each in asked
        if each in deciding or not each.minor
    ]
    return DisputeFindings(sorted(found, key=lambda each: (-each.severity, each.frames.ranges)), unsettled)


def _follows_fish(consensus: Consensus, opinion: Opinion) -> bool:
    return opinion.key not in consensus.contributions or consensus.contributions[opinion.key].follows


@dataclass(frozen=True, eq=False)
class _AskedQuestion:
    case: FishCase
    question: QuestionKind
    doubt: Floats
    rows: Bools  # the rows that are still open or, if there is a `ruling`, those that it settled
    ruling: int | None
    minor: bool  # not worth asking, unless a MaxN depends on it


def _all_questions(
    all_cases: Sequence[FishCase],
    ancestry: Mapping[str, Sequence[str]],
    final_by_key: Mapping[str, FusedTrack],
) -> Iterator[tuple[FishCase, QuestionKind, Floats, bool]]:
    """Each question about each fish, with its doubt by row and whether it is minor.

    Those worth asking come first. Then every other mark and name that lost its vote follows as a minor one.
    """
    found = {(case, question): doubt for case, question, doubt in measure_doubts(all_cases, ancestry)}
    for (case, question), doubt in found.items():
        yield case, question, doubt, False
    for case in all_cases:
        lost = ~case.fused.kept & (found.get((case, QuestionKind.PRESENCE), 0) == 0)
        if np.count_nonzero(lost):
            yield case, QuestionKind.PRESENCE, MIN_DOUBT * lost, True
        if (case, QuestionKind.SPECIES) not in found and _rival_names(
            final_by_key.get(case.track.key, case.fused), ancestry
        ):
            yield case, QuestionKind.SPECIES, np.full(len(case.track), MIN_DOUBT), True


def _rival_names(fused: FusedTrack, ancestry: Mapping[str, Sequence[str]]) -> list[str]:
    """The other names that were given to a fish, apart from the winner's own genus and family."""
    taxon = fused.track.taxon or ""
    settled = (taxon, *ancestry.get(taxon, ()))
    return [] if fused.named_by_expert else [name for name in fused.names if name not in settled]


def _count_stakes(
    asked: _AskedQuestion, final: FusedTrack, ancestry: Mapping[str, Sequence[str]]
) -> Iterator[CountStake]:
    """How the answer to a question could change the counts.

    What lost the vote could be added, and what won it without a majority could be taken away.
    """
    fused, rows, taxon = asked.case.fused, asked.rows, final.track.taxon
    frames, counts, most = fused.track.frames, fused.track.counts, fused.votes["most"]
    if asked.question == QuestionKind.PRESENCE:
        lost = rows & ~fused.kept & (most > 0)
        for name in (taxon, *_rival_names(final, ancestry)):
            yield CountStake(name, frames[lost], most[lost])
        narrow = rows & fused.kept & (2 * fused.support <= fused.looked) & (counts > 0)
        if final.kept.any() and np.count_nonzero(narrow):
            narrow &= np.isin(frames, final.track.frames)
            yield CountStake(taxon, frames[narrow], -counts[narrow])
    elif asked.question == QuestionKind.SPECIES and (rivals := _rival_names(final, ancestry)):
        rows = rows & (counts > 0)
        for name in rivals:
            yield CountStake(name, frames[rows], most[rows])
        if final.names.get(taxon or "", 0) <= 0.5:
            yield CountStake(taxon, frames[rows], -counts[rows])
    elif asked.question == QuestionKind.COUNT:
        rows = rows & (most > counts)
        yield CountStake(taxon, frames[rows], (most - counts)[rows])


def _build_dispute(
    asked: _AskedQuestion,
    decides_maxn: bool,
    final_by_key: Mapping[str, FusedTrack],
    video: "_DisputeContext",
) -> FoundDispute:
    case, question, rows = asked.case, asked.question, asked.rows
    row, fish = _clearest_row(case, question, asked.doubt * rows), case.track
    if question == QuestionKind.SPECIES and asked.ruling is None and fish.key in final_by_key:
        fish = replace(fish, taxon=final_by_key[fish.key].track.taxon)
    names = sorted(source.taxon or "" for source in case.marks) if question == QuestionKind.SPECIES else []
    facts = question.value, case.identity, names, fish.frames[asked.doubt > 0].tobytes()
    return FoundDispute(
        key=hashlib.sha256(repr(facts).encode()).hexdigest()[:16],
        question=question,
        severity=round(float(asked.doubt[rows].sum()), 6) + DECIDES_MAXN * decides_maxn,
        decides_maxn=decides_maxn,
        fish=fish,
        frames=Coverage.of_frames(fish.frames[rows]),
        kept=bool(2 * np.count_nonzero(case.fused.kept & rows) >= np.count_nonzero(rows)),
        row=row,
        support=int(case.fused.support[row]),
        looked=int(case.fused.looked[row]),
        ruling=asked.ruling,
        case=case,
        video=video,
    )


def _open_rows(
    case: FishCase, question: QuestionKind, rows: Bools, outcomes: Mapping[int, ReviewedObject]
) -> tuple[Bools, int | None]:
    """The rows that still need asking about, and None.

    If none are left, it returns the rows that a ruling settled, and that ruling's number.
    """
    if not outcomes:
        return rows if question == QuestionKind.PRESENCE else rows & case.fused.kept, None
    kept, answers = case.fused.kept.copy(), np.full(len(rows), -1)
    for sighting in outcomes.values():
        kept[sighting.fused_row] |= sighting.kept
        moot = -1 if sighting.kept else sighting.answers.get(QuestionKind.PRESENCE, -1)
        answers[sighting.fused_row] = sighting.answers.get(question, moot)
    if question != QuestionKind.PRESENCE:
        rows = rows & kept
    unanswered, ruling = rows & (answers < 0), int(answers[rows].max(initial=-1))
    left = Coverage.of_frames(case.track.frames[unanswered])
    slack = 0 if question == QuestionKind.COUNT else NEGLIGIBLE_FRAMES  # one frame's count can be a MaxN
    # A name holds for the whole fish.
    named = question == QuestionKind.SPECIES and (kept & (answers > 0) & rows).any()
    if ruling < 0 or (not named and any(stop - start > slack for start, stop in left.ranges)):
        return unanswered, None
    return rows & (ruling != BY_GOLD), ruling


def _clearest_row(case: FishCase, question: QuestionKind, doubt: Floats) -> int:
    """The row to show the expert.

    For a shape or a count it is the worst one, and for a swap the middle one. Otherwise it is where most
    people marked the fish and it is largest, away from the ends.
    """
    rows = doubt.nonzero()[0]
    if question in (QuestionKind.SHAPE, QuestionKind.COUNT):
        return int(doubt.argmax())
    if question == QuestionKind.IDENTITY:
        return int(rows[len(rows) // 2])
    if len(checked := rows[case.fused.looked[rows] > 1]):
        rows = checked
    rows = rows[len(rows) // 4 : len(rows) - len(rows) // 4]
    boxes = case.track.boxes[rows]
    return int(rows[np.lexsort((boxes[:, 2] * boxes[:, 3], case.fused.support[rows]))[-1]])


class _DisputeContext:
    """What a dispute shows around its fish: the fish near it, and the peaks of the people who count."""

    def __init__(self, all_cases: Sequence[FishCase], counters: Sequence[Opinion]) -> None:
        self.counters = {each.key: find_maxn(track_counts(each.annotation.tracks)) for each in counters}
        self._tracks = [case.track for case in all_cases]
        self._numbers = {case: number for number, case in enumerate(all_cases)}
        self._near: dict[FishCase, list[Track]] = {}

    @cached_property
    def _extents(self) -> tuple[Floats, Floats]:
        """The least and the greatest frame, x and y of each fish."""
        frames, boxes = (
            np.concatenate([getattr(t, name) for t in self._tracks]) for name in ("frames", "boxes")
        )
        starts = np.cumsum([0, *map(len, self._tracks[:-1])])
        far = boxes[:, :2] + np.where(boxes[:, 2:] > 0, boxes[:, 2:], CLICK_SIZE)
        low = np.minimum.reduceat(np.column_stack([frames, boxes[:, :2]]), starts)
        return low.T.copy(), np.maximum.reduceat(np.column_stack([frames, far]), starts).T.copy()

    def own_peak(self, opinion: str, fish: Track) -> tuple[int, int] | None:
        """The opinion's MaxN of this fish's taxon and its frame, if the opinion counts peaks."""
        peak = self.counters.get(opinion, {}).get(fish.taxon)
        return (peak.maxn, peak.frame) if peak else None

    def near(self, case: FishCase) -> list[Track]:
        """The other fish whose extent in frames, x and y meets this one's."""
        if case not in self._near:
            (low, high), own = self._extents, self._numbers[case]
            touching = np.flatnonzero(((low <= high[:, own, None]) & (low[:, own, None] <= high)).all(axis=0))
            self._near[case] = [self._tracks[number] for number in touching.tolist() if number != own]
        return self._near[case]
