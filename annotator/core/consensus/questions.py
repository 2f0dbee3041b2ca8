"""How much people disagree about each object of a fish: whether it is there, its name, shape and identity."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints, Track
from annotator.core.consensus.anchors import SLACK
from annotator.core.consensus.likeness import WINDOW, overlap
from annotator.core.consensus.sightings import Question
from annotator.core.consensus.values import FusedTrack, Opinion, Source
from annotator.core.coverage import Coverage

DIFFERING_SHAPES = 0.5  # people's boxes differ badly below this mean IoU
BEYOND_DOUBT = 0.98  # nobody is asked about a fish that is this surely there, or not there
LEAST_DOUBT = 0.1  # of an object whose only dissenters carry no weight
# A whole fish changes a count, and a name a species' count. A stretch or a shape does neither.
WHOLE_FISH, STRETCH, NAME, SWAP, SHAPE = 3.0, 1.0, 2.0, 2.0, 0.5


@dataclass(frozen=True, eq=False)
class Case:
    """One fish with everybody's marks."""

    fused: FusedTrack
    kept: Bools
    marks: Mapping[Source, tuple[Ints, Track]]  # the rows of the fish that each whole track is on

    @property
    def track(self) -> Track:
        return self.fused.track


def cases(fish: Sequence[tuple[FusedTrack, Bools]], opinions: Sequence[Opinion]) -> list[Case]:
    tracks = {(opinion.key, track.key): track for opinion in opinions for track in opinion.annotation.tracks}
    players = {opinion.key for opinion in opinions if opinion.players}
    found = []
    for fused, kept in fish:
        rows = defaultdict(list)
        for row, sources in enumerate(fused.sources):
            for source in sources:
                rows[source].append(row)
        marks = {source: (np.array(on), tracks[source.opinion, source.track]) for source, on in rows.items()}
        # The players' rough shapes and links raise no question about a fish that somebody drew.
        drawn = {source: mark for source, mark in marks.items() if source.opinion not in players}
        found.append(Case(fused, kept, drawn or marks))
    return found


def doubts(
    everyone: Sequence[Case], ancestry: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Case, Question, Floats]]:
    """Each question worth asking about a fish, with what is at stake on each of its rows."""
    swaps = _swaps(everyone)
    for case in everyone:
        for question, doubt in (
            (Question.PRESENCE, _presence(case)),
            (Question.SPECIES, _species(case, ancestry)),
            (Question.SHAPE, _shape(case)),
            (Question.IDENTITY, np.where(swaps[case].contains(case.track.frames), SWAP, 0.0)),
        ):
            if doubt.any():
                yield case, question, doubt


def _lasting(rows: Bools) -> Bools:
    """The rows that are in a run of more than a few. A gap in the fish does not end a run."""
    runs = Coverage.of_frames(np.flatnonzero(rows)).ranges
    return Coverage.of(run for run in runs if run[1] - run[0] > SLACK).contains(np.arange(len(rows)))


def _presence(case: Case) -> Floats:
    frames, split = case.track.frames, case.fused.support < case.fused.looked
    if not (np.abs(case.track.certainty[split] - 0.5) < BEYOND_DOUBT - 0.5).any():
        return np.zeros(len(frames))
    doubt = np.maximum(1 - np.abs(2 * case.track.certainty - 1), LEAST_DOUBT)
    # A ragged end that was voted down would come back if the rest were accepted with it.
    worth_asking = case.kept | _lasting(~case.kept) | (not case.kept.any())
    if split.all():
        return np.asarray(WHOLE_FISH * doubt * worth_asking)
    return np.asarray(STRETCH * doubt * _lasting(split) * worth_asking)


def _species(case: Case, ancestry: Mapping[str, Sequence[str]]) -> Floats:
    """A track that is mostly on another fish does not name this one, and a genus agrees with its species."""
    given = [s for s, (rows, track) in case.marks.items() if s.taxon and 2 * len(rows) >= len(track)]
    names = {source.taxon or "" for source in given}
    names -= {higher for name in names for higher in ancestry.get(name, ())}
    if len(names) < 2 or len({source.opinion for source in given}) < 2:
        return np.zeros(len(case.track))
    lead = max(case.fused.names.get(name, 0) for name in names)
    return np.full(len(case.track), NAME * np.clip(2 * (1 - lead), LEAST_DOUBT, 1))


def _shape(case: Case) -> Floats:
    drawn: defaultdict[str, Floats] = defaultdict(lambda: np.zeros((len(case.track), 4)))
    for source, (rows, track) in case.marks.items():
        own = np.searchsorted(track.frames, case.track.frames[rows])
        drawn[source.opinion][rows] = track.boxes[np.minimum(own, len(track) - 1)]
    total, pairs = np.zeros((2, len(case.track)))
    for one, other in combinations(drawn.values(), 2):
        both = (one[:, 2] > 0) & (other[:, 2] > 0)  # a click has no shape
        total[both] += overlap(one[both], other[both])
        pairs += both
    alike = total / np.maximum(pairs, 1)
    differing = (pairs > 0) & (alike < DIFFERING_SHAPES)
    if 2 * differing.sum() <= np.count_nonzero(pairs):
        differing = _lasting(differing)
    return np.asarray(SHAPE * (1 - alike) * differing)


def _swaps(everyone: Sequence[Case]) -> defaultdict[Case, Coverage]:
    """The frames around each place where somebody's track leaves a fish for another. A pair is asked once."""
    stays: defaultdict[Source, list[tuple[int, int, int]]] = defaultdict(list)
    for number, case in enumerate(everyone):
        for source, (rows, _) in case.marks.items():
            if len(frames := case.track.frames[rows[case.kept[rows]]]) > SLACK:
                stays[source].append((int(frames[0]), int(frames[-1]), number))
    found: defaultdict[Case, Coverage] = defaultdict(Coverage)
    asked = set()
    for source in sorted(stays, key=lambda each: (each.opinion, each.track)):
        for (_, last, one), (first, _, other) in pairwise(sorted(stays[source])):
            if frozenset((one, other)) not in asked:
                asked.add(frozenset((one, other)))
                at = min(last, first)
                found[everyone[one]] |= Coverage.of([(at - WINDOW // 2, at + WINDOW // 2)])
    return found
