"""Compares a detector's proposals with other tracks.

A new run is compared with the earlier one, so that it can replace it without undoing people's judgements.
Work done without seeing the proposals shows what the detector misses, and what the people who saw them miss.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Origin, Track
from annotator.core.same_fish import (
    SAME_FISH_OVERLAP,
    SAME_PLACE_OVERLAP,
    BoxesByFrame,
    best_matching_box,
    track_overlaps,
)

# The share of two tracks' frames, taken together, on which they must be in the same place.
REPEATED_SHARE = 0.5
PROPOSAL_LINEAGE = "detector:"  # how the lineage of every proposal begins


def assign_lineages(tracks: Sequence[Track], earlier: Sequence[Track]) -> tuple[Track, ...]:
    """Gives each track the lineage of the earlier track that it repeats, or else a new one.

    A track that inherits a lineage stays accepted or rejected.
    """
    firsts, lasts = np.array([each.frames[[0, -1]] for each in earlier], np.int64).reshape(-1, 2).T
    order, longest = np.argsort(firsts), (lasts - firsts).max(initial=0)
    rising = firsts[order]

    def at_the_same_time(track: Track) -> list[int]:
        near = order[slice(*rising.searchsorted([track.frames[0] - longest, track.frames[-1] + 1]))]
        return near[lasts[near] >= track.frames[0]].tolist()

    pairs = [
        (_share_in_same_place(track, earlier[j]), i, j)
        for i, track in enumerate(tracks)
        for j in at_the_same_time(track)
    ]
    inherited: dict[int, str] = {}
    taken = set()
    for share, i, j in sorted(pairs, reverse=True):
        if share >= REPEATED_SHARE and i not in inherited and j not in taken:
            inherited[i] = earlier[j].lineage
            taken.add(j)
    return tuple(
        replace(each, lineage=inherited.get(i) or _content_lineage(each)) for i, each in enumerate(tracks)
    )


def _share_in_same_place(a: Track, b: Track) -> float:
    overlaps = track_overlaps(a, b)
    return float(np.count_nonzero(overlaps >= SAME_PLACE_OVERLAP) / (len(a) + len(b) - len(overlaps)))


def _content_lineage(track: Track) -> str:
    """A lineage made from the track's content.

    The same result then has the same lineage even if the earlier run was deleted.
    """
    digest = hashlib.blake2b(track.frames.tobytes() + track.boxes.tobytes(), digest_size=8)
    return PROPOSAL_LINEAGE + digest.hexdigest()


# A truth with no more than this share of accepted boxes can raise a recall by no more than that.
NEGLIGIBLE_ACCEPTED_SHARE = 0.05
SAME_BOX_DECIMALS = 1


def rests_on_proposals(annotation: Annotation) -> bool:
    """Whether more than a few of its boxes are a machine's, which a person accepted as they were."""
    accepted = sum(np.count_nonzero(track.origins == Origin.ACCEPTED) for track in annotation.tracks)
    return bool(accepted > NEGLIGIBLE_ACCEPTED_SHARE * annotation.object_count)


def repeats_run(truth: Annotation, run: Annotation) -> bool:
    """Whether more than a few of the truth's boxes were accepted from this very run.

    This needs no record of the run, so it also recognises files that were once imported as proposals.
    """

    def placed_boxes(tracks: Iterable[Track]) -> set[tuple[float, ...]]:
        tables = (np.column_stack([each.frames, each.boxes.round(SAME_BOX_DECIMALS)]) for each in tracks)
        return {tuple(row) for table in tables for row in table.tolist()}

    truth = truth.clip(truth.coverage)
    if not rests_on_proposals(truth):
        return False
    accepted = placed_boxes(track.take(track.origins == Origin.ACCEPTED) for track in truth.tracks)
    return len(accepted & placed_boxes(run.tracks)) > NEGLIGIBLE_ACCEPTED_SHARE * truth.object_count


# A fish was noticed if it has a mark on this share of its frames. That and the overlap are lenient on
# purpose: a loose box on part of a fish's path is enough to draw a person's eye to it.
NOTICED_SHARE = 0.2  # the share of a fish's frames


@dataclass(frozen=True)
class MissCounts:
    """Counts of missed fish, which add up over stretches.

    A chance is one fish that came before one person who could see the proposals.
    """

    fish: int = 0
    unproposed: int = 0
    proposed_chances: int = 0
    proposed_missed: int = 0
    unproposed_chances: int = 0
    unproposed_missed: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def count_misses(blind: Annotation, proposals: Annotation, sighted: Sequence[Annotation]) -> MissCounts:
    """Counts the fish of the `blind` work that the proposals, and the people who saw them, missed.

    The proposals and each person are judged only on the frames that they cover.
    """
    total = MissCounts()
    proposed = _MarkIndex(proposals)
    people = [_MarkIndex(annotation) for annotation in sighted]
    for fish in blind.tracks:
        if (found := proposed.noticed(fish)) is None:
            continue
        verdicts = [verdict for person in people if (verdict := person.noticed(fish)) is not None]
        chances, missed = len(verdicts), verdicts.count(False)
        total += MissCounts(1, 0, chances, missed, 0, 0) if found else MissCounts(1, 1, 0, 0, chances, missed)
    return total


class _MarkIndex:
    def __init__(self, annotation: Annotation) -> None:
        self.coverage = annotation.coverage
        self.boxes = BoxesByFrame(annotation.tracks)

    def noticed(self, fish: Track) -> bool | None:
        """Whether these marks found the fish, or None if it was never on a frame that they cover."""
        fish = fish.clip(self.coverage)
        if not len(fish):
            return None
        hits = sum(
            best_matching_box(self.boxes.on_frame(frame)[0], box, SAME_FISH_OVERLAP) is not None
            for frame, box in zip(fish.frames.tolist(), fish.boxes, strict=True)
        )
        return hits >= NOTICED_SHARE * len(fish)
