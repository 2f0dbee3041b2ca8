"""How much people disagree about each object of a fish, question by question."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from annotator.core.annotation import Bools, Coverage, Floats, Ints, Track
from annotator.core.consensus.arrays import run_starts
from annotator.core.consensus.rulings import QuestionKind
from annotator.core.consensus.types import FusedTrack, Opinion, SourceTrack
from annotator.core.same_fish import COMPARED_FRAMES, NEGLIGIBLE_FRAMES

DIFFERING_SHAPES = 0.5  # people's boxes differ badly below this mean IoU
BEYOND_DOUBT = 0.98  # nobody is asked about a fish that is this sure to be there, or not to be there
MIN_DOUBT = 0.1  # the doubt in an object whose only dissenters carry no weight
# What is at stake on each frame, for each kind of doubt. A whole fish changes a count, and a name changes a
# species' count. A stretch of a fish, a shape or an attribute does neither.
FISH_STAKE, COUNT_STAKE, STRETCH_STAKE, NAME_STAKE, SWAP_STAKE, SHAPE_STAKE, DETAIL_STAKE = (
    3.0,
    3.0,
    1.0,
    2.0,
    2.0,
    0.5,
    0.2,
)


@dataclass(frozen=True, eq=False)
class FishCase:
    """One fused fish, with the tracks that people drew on it."""

    fused: FusedTrack
    marks: Mapping[
        SourceTrack, list[tuple[int, int]]
    ]  # the rows of the fish that each track is on, as ranges
    submitted: Mapping[tuple[str, str], Track]  # every track of the video, by opinion and key

    @property
    def track(self) -> Track:
        return self.fused.track

    def rows_of(self, source: SourceTrack) -> Ints:
        """The rows of the fish that this source track is on."""
        return np.concatenate([np.arange(*span) for span in self.marks[source]])

    def whole_track(self, source: SourceTrack) -> Track:
        return self.submitted[source.opinion, source.track]

    @cached_property
    def identity(self) -> str:
        """A name for the fish that stays the same for as long as the same tracks make it up."""
        frames = self.track.frames
        return repr(sorted((s.opinion, s.track, int(frames[spans[0][0]])) for s, spans in self.marks.items()))


def build_cases(fish: Sequence[FusedTrack], opinions: Sequence[Opinion]) -> list[FishCase]:
    tracks = {(opinion.key, track.key): track for opinion in opinions for track in opinion.annotation.tracks}
    players = {opinion.key for opinion in opinions if opinion.players}
    found = []
    for fused in fish:
        marks: dict[SourceTrack, list[tuple[int, int]]] = {}
        for span in pairwise([*run_starts(fused.sources).nonzero()[0].tolist(), len(fused.sources)]):
            for source in fused.sources[span[0]]:
                marks.setdefault(source, []).append(span)
        # The players' rough shapes and links raise no question about a fish that somebody drew.
        drawn = {source: spans for source, spans in marks.items() if source.opinion not in players}
        found.append(FishCase(fused, drawn or marks, tracks))
    return found


def measure_doubts(
    everyone: Sequence[FishCase], ancestry: Mapping[str, Sequence[str]]
) -> Iterator[tuple[FishCase, QuestionKind, Floats]]:
    """Each question worth asking about a fish, with what is at stake on each of its rows."""
    swaps = _find_swaps(everyone)
    for case in everyone:
        votes = case.fused.votes
        for question, doubt in (
            (QuestionKind.PRESENCE, _presence_doubt(case)),
            (QuestionKind.SPECIES, _species_doubt(case, ancestry)),
            (QuestionKind.SHAPE, _shape_doubt(case)),
            (
                QuestionKind.IDENTITY,
                SWAP_STAKE * swaps[case].contains(case.track.frames) if case in swaps else None,
            ),
            (
                QuestionKind.COUNT,
                COUNT_STAKE * (votes["most"] - votes["fewest"]) / np.maximum(votes["most"], 1),
            ),
            (QuestionKind.OCCLUSION, _detail_doubt(votes["occlusion_differs"])),
            (QuestionKind.ATTRIBUTES, _detail_doubt(votes["attributes_differ"])),
        ):
            if doubt is not None and np.count_nonzero(doubt):
                yield case, question, np.asarray(doubt)


def _lasting_rows(rows: Bools) -> Bools:
    """Those of the rows that are in a run of more than a few. A gap in the fish does not end a run."""
    found = np.zeros(len(rows), np.bool_)
    if np.count_nonzero(rows) > NEGLIGIBLE_FRAMES:
        for start, stop in pairwise([*run_starts(rows).nonzero()[0].tolist(), len(rows)]):
            found[start:stop] = stop - start > NEGLIGIBLE_FRAMES and rows[start]
    return found


def _presence_doubt(case: FishCase) -> Floats | None:
    """The doubt on each row that the fish is there, or None if the vote is clear everywhere."""
    kept, certainty, contested = case.fused.kept, case.track.certainty, case.fused.support < case.fused.looked
    lead = np.abs(2 * certainty - 1)
    if not np.count_nonzero(contested & (lead < 2 * BEYOND_DOUBT - 1)):
        return None
    # A short end that was voted down is left out, because it would come back if the expert accepted it with
    # the rest.
    doubt = np.maximum(1 - lead, MIN_DOUBT) * (kept | _lasting_rows(~kept) | (not np.count_nonzero(kept)))
    if np.count_nonzero(contested) == np.count_nonzero(
        case.fused.looked > 1
    ):  # split wherever it was checked
        return np.asarray(FISH_STAKE * doubt)
    return np.asarray(STRETCH_STAKE * doubt * _lasting_rows(contested))


def _species_doubt(case: FishCase, ancestry: Mapping[str, Sequence[str]]) -> Floats | None:
    """The doubt on each row about the fish's name, or None if people agree.

    A track that is mostly on another fish does not name this one, and a genus agrees with its species.
    """
    if len({source.taxon for source in case.marks}) < 2:
        return None
    given = [s for s in case.marks if s.taxon and 2 * len(case.rows_of(s)) >= len(case.whole_track(s))]
    names = {source.taxon or "" for source in given}
    names -= {higher for name in names for higher in ancestry.get(name, ())}
    if len(names) < 2 or len({source.opinion for source in given}) < 2:
        return None
    lead = max(case.fused.names.get(name, 0) for name in names)
    return np.full(len(case.track), NAME_STAKE * min(max(2 * (1 - lead), MIN_DOUBT), 1))


def _shape_doubt(case: FishCase) -> Floats | None:
    """The doubt on each row about the fish's shape, or None if people's boxes agree."""
    alike = case.fused.votes["box_overlap"]
    if not (count := np.count_nonzero(differing := alike < DIFFERING_SHAPES)):
        return None
    if 2 * count <= np.count_nonzero(~np.isnan(alike)):
        differing = _lasting_rows(differing)
    return np.where(differing, SHAPE_STAKE * (1 - alike), 0)


def _detail_doubt(differs: Bools) -> Floats | None:
    """The doubt on each row about occlusion or attributes, or None if people agree.

    People seldom agree on the very frame at which a fish goes behind a rock, so brief differences do not
    count unless they cover most of the fish.
    """
    if not (count := np.count_nonzero(differs)):
        return None
    return np.where(differs if 2 * count > len(differs) else _lasting_rows(differs), DETAIL_STAKE, 0)


def _find_swaps(everyone: Sequence[FishCase]) -> dict[FishCase, Coverage]:
    """For each fish, the frames around each place where somebody's track leaves it for another fish.

    Each pair of fish is asked about only once.
    """
    fish_of_source: defaultdict[SourceTrack, list[int]] = defaultdict(list)
    for number, case in enumerate(everyone):
        for source in case.marks:
            fish_of_source[source].append(number)
    found: dict[FishCase, Coverage] = {}
    swaps = []
    for source in (source for source, numbers in fish_of_source.items() if len(numbers) > 1):
        stays = []
        for number in fish_of_source[source]:
            case, rows = everyone[number], everyone[number].rows_of(source)
            if len(frames := case.track.frames[rows[case.fused.kept[rows]]]) > NEGLIGIBLE_FRAMES:
                stays.append((int(frames[0]), int(frames[-1]), number))
        swaps += [
            (min(last, first), one, other) for (_, last, one), (first, _, other) in pairwise(sorted(stays))
        ]
    asked = set()
    for at, one, other in sorted(swaps):
        if frozenset((one, other)) not in asked:
            asked.add(frozenset((one, other)))
            around = Coverage.span(at - COMPARED_FRAMES // 2, at + COMPARED_FRAMES // 2)
            found[everyone[one]] = found.get(everyone[one], Coverage()) | around
    return found
