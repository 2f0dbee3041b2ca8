"""Runs of candidates that the same tracks pass through. Linking and voting need only one row for each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import run_starts
from annotator.core.consensus.marks import Marks


@dataclass(frozen=True, eq=False)
class Candidates:
    """One row for each candidate. They are numbered in the order of their first marks."""

    of_mark: Ints  # for each mark, its candidate
    first_mark: Ints
    frame: Ints
    stretch: Ints  # the same number along a run of candidates that exactly the same tracks pass through

    @classmethod
    def from_marks(cls, marks: Marks, labels: Ints) -> Self:
        rows = np.arange(len(marks))
        first = np.full(labels.max() + 1, len(marks))
        np.minimum.at(first, labels, rows)
        is_first = first[labels] == rows
        of_mark, first_mark = (np.cumsum(is_first) - 1)[first[labels]], rows[is_first]
        # Where all the tracks of a candidate go on together, the candidate after it has the next number.
        continues = (marks.track[1:] == marks.track[:-1]) & (of_mark[1:] == of_mark[:-1] + 1)
        size, through = np.bincount(of_mark), np.bincount(of_mark[:-1][continues], minlength=len(first_mark))
        same_stretch = (through == size)[:-1] & (size[1:] == size[:-1])
        return cls(
            of_mark, first_mark, marks.frame[first_mark], np.concatenate([[0], np.cumsum(~same_stretch)])
        )

    def __len__(self) -> int:
        return len(self.frame)


@dataclass(frozen=True, eq=False)
class Segments:
    """The parts of stretches within which nothing that bears on the vote changes. Each gets one vote."""

    of_candidate: Ints  # for each candidate, its segment
    first: Ints  # each segment's first candidate, which stands for the rest
    length: Ints
    frame: Ints
    rows: Ints  # the marks of those first candidates
    of_row: Ints  # the segment of each of `rows`

    @classmethod
    def from_marks(cls, marks: Marks, candidates: Candidates, share: Floats) -> Self:
        """`share` says for each mark how far it is its author's own judgement, and not a copy."""
        changes = run_starts(marks.track, marks.frame - np.arange(len(marks)), marks.column("counts"), share)
        looked = [np.ravel(opinion.annotation.coverage.ranges) for opinion in marks.opinions]
        edges = np.concatenate([marks.frame[changes], marks.frame[np.roll(changes, -1)] + 1, *looked])
        era = np.searchsorted(np.unique(edges), candidates.frame, side="right")
        starts: Bools = run_starts(candidates.stretch, era)
        first, of_candidate = np.flatnonzero(starts), np.cumsum(starts) - 1
        rows = np.flatnonzero(starts[candidates.of_mark])
        length = np.diff(first, append=len(candidates))
        return cls(
            of_candidate, first, length, candidates.frame[first], rows, of_candidate[candidates.of_mark[rows]]
        )

    def __len__(self) -> int:
        return len(self.first)
