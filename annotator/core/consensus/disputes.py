"""What an expert should be asked: one dispute for each fish and question, worst first.

Disputes are found in the vote, before any ruling, so one keeps its key while experts settle the others.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotator.core.annotation import Bools, Floats, Track
from annotator.core.consensus.anchors import SLACK, bystanders
from annotator.core.consensus.likeness import CLICK_SIZE
from annotator.core.consensus.questions import Case, cases, doubts
from annotator.core.consensus.rulings import Reviewed
from annotator.core.consensus.sightings import BY_GOLD, Question, Sighting, fish_of
from annotator.core.consensus.values import Consensus, Opinion
from annotator.core.coverage import Coverage


@dataclass(frozen=True, eq=False)
class Version:
    """One person's side. With no tracks, they looked and did not mark the fish."""

    opinion: str
    tracks: tuple[Track, ...]
    taxon: str | None
    looked: Coverage  # of the frames in dispute


@dataclass(frozen=True, eq=False)
class Dispute:
    key: str
    question: Question
    severity: float  # the frames at stake, each weighed by its doubt
    fish: Track  # all of it as fused, voted-down frames included
    bystanders: tuple[Track, ...]
    frames: Coverage
    kept: bool  # by the vote, on most of these frames
    row: int  # of `fish`: a telling frame
    support: int
    looked: int
    versions: tuple[Version, ...]
    ruling: int | None  # the number of the one that settles it


def find(
    consensus: Consensus,
    opinions: Sequence[Opinion],
    reviewed: Reviewed,
    ancestry: Mapping[str, Sequence[str]] | None = None,
) -> list[Dispute]:
    """Open and settled disputes. Nothing is asked where gold speaks."""
    if len({opinion.person for opinion in opinions}) < 2:
        return []
    everyone = cases([fish.whole() for fish in fish_of(consensus)], opinions)
    outcomes, around = reviewed.outcomes(), _Surroundings([case.track for case in everyone])
    gold = [opinion for opinion in opinions if opinion.gold]
    found = []
    for case, question, doubt in doubts(everyone, ancestry or {}):
        for opinion in gold:
            if opinion.looked_for(case.track.taxon):
                doubt[opinion.annotation.coverage.contains(case.track.frames)] = 0
        rows, ruling = _left_open(case, question, doubt > 0, outcomes.get(case.track.key, {}))
        if not rows.any():
            continue
        frames, row = Coverage.of_frames(case.track.frames[rows]), _telling(case, question, doubt * rows)
        found.append(
            Dispute(
                key=_key(case, question, doubt > 0),
                question=question,
                severity=float(doubt[rows].sum()),
                fish=case.track,
                bystanders=around.bystanders(case.track),
                frames=frames,
                kept=bool(case.kept[rows].mean() >= 0.5),
                row=row,
                support=int(case.fused.support[row]),
                looked=int(case.fused.looked[row]),
                versions=tuple(_versions(case, question, frames, opinions)),
                ruling=ruling,
            )
        )
    return sorted(found, key=lambda dispute: (-dispute.severity, dispute.frames.ranges, dispute.key))


def _left_open(
    case: Case, question: Question, rows: Bools, outcomes: Mapping[int, Sighting]
) -> tuple[Bools, int | None]:
    """The rows still to ask about. If there are none, the rows that a ruling settled, and its number."""
    kept, answers = case.kept.copy(), np.full(len(rows), -1)
    for frame, sighting in outcomes.items():
        row = np.searchsorted(case.track.frames, frame)
        kept[row] |= sighting.kept
        moot = -1 if sighting.kept else sighting.answers.get(Question.PRESENCE, -1)
        answers[row] = sighting.answers.get(question, moot)
    if question != Question.PRESENCE:
        rows = rows & kept
    unanswered, ruling = rows & (answers < 0), int(answers[rows].max(initial=-1))
    left = Coverage.of_frames(case.track.frames[unanswered])
    named = question == Question.SPECIES and (kept & (answers > 0) & rows).any()  # a name is for all of it
    if ruling < 0 or (not named and any(stop - start > SLACK for start, stop in left.ranges)):
        return unanswered, None
    return rows & (ruling != BY_GOLD), ruling


def _telling(case: Case, question: Question, doubt: Floats) -> int:
    """The worst frame for a shape, and otherwise the one where the fish is largest, away from the ends."""
    rows = np.flatnonzero(doubt)
    if question == Question.SHAPE:
        return int(doubt.argmax())
    if question == Question.IDENTITY:
        return int(rows[len(rows) // 2])
    rows = rows[len(rows) // 4 : len(rows) - len(rows) // 4]
    size = case.track.boxes[rows, 2:].prod(axis=1) + 1
    return int(rows[np.lexsort((size, case.fused.support[rows]))[-1]])


def _key(case: Case, question: Question, rows: Bools) -> str:
    marks = sorted((s.opinion, s.track, int(case.track.frames[on[0]])) for s, (on, _) in case.marks.items())
    names = sorted(s.taxon or "" for s in case.marks) if question == Question.SPECIES else []
    facts = question.value, marks, names, Coverage.of_frames(case.track.frames[rows]).ranges
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _versions(
    case: Case, question: Question, frames: Coverage, opinions: Sequence[Opinion]
) -> Iterator[Version]:
    drawn: defaultdict[str, list[Track]] = defaultdict(list)
    for source, (rows, track) in sorted(case.marks.items(), key=lambda item: -len(item[1][0])):
        # To see a swap, one must see where the person's track goes next.
        shown = np.isin(track.frames, case.track.frames[rows]) | (question == Question.IDENTITY)
        drawn[source.opinion].append(track.take(shown))
    speaking = {opinion.person for opinion in opinions if opinion.key in drawn}
    for opinion in sorted(opinions, key=lambda each: (each.key not in drawn, each.person, -each.recency)):
        tracks, looked = drawn.get(opinion.key, []), opinion.annotation.coverage & frames
        if tracks or (looked and opinion.looked_for(case.track.taxon) and opinion.person not in speaking):
            speaking.add(opinion.person)
            taxon = next((track.taxon for track in tracks if track.taxon), None)
            yield Version(opinion.key, tuple(tracks), taxon, looked)


class _Surroundings:
    """Finds a fish's bystanders without comparing it with every other."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.tracks = tracks
        self.extents = np.array([self._extent(track) for track in tracks]).reshape(-1, 2, 3)

    @staticmethod
    def _extent(track: Track) -> Floats:
        corners, sizes = track.boxes[:, :2], np.where(track.boxes[:, 2:] > 0, track.boxes[:, 2:], CLICK_SIZE)
        low, high = corners.min(axis=0), (corners + sizes).max(axis=0)
        return np.array([[track.frames[0], *low], [track.frames[-1], *high]])

    def bystanders(self, track: Track) -> tuple[Track, ...]:
        low, high = self._extent(track)
        near = np.flatnonzero(((self.extents[:, 0] <= high) & (low <= self.extents[:, 1])).all(axis=1))
        found = bystanders(track, [self.tracks[i] for i in near.tolist() if self.tracks[i] is not track])
        return tuple(replace(each, contours=(None,) * len(each)) for each in found)
