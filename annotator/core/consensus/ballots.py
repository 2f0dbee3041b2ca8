"""Who votes on each candidate: those who marked it, and those who looked for such a fish and did not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import first_in_group, ranges, sums
from annotator.core.consensus.copies import Voices
from annotator.core.consensus.marks import Marks


@dataclass(frozen=True, eq=False)
class Ballots:
    """One row for each person on each candidate."""

    candidate: Ints
    person: Ints
    marked: Bools
    gold: Bools
    share: Floats  # how far it is the person's own judgement
    weight: Floats  # the opinion's
    followed: Bools  # whether the person marked this fish on any frame
    fish: Ints  # by candidate

    def total(self, values: Floats | Bools) -> Floats:
        """By candidate, with each ballot at its share."""
        return sums(self.candidate, self.share * values)

    def verdicts(self) -> Floats:
        """By candidate: the part of gold that marked it, or NaN where gold is silent."""
        cast = self.total(self.gold * self.weight)
        return self.total(self.gold * self.weight * self.marked) / np.where(cast > 0, cast, np.nan)

    def counts(self) -> tuple[Ints, Ints]:
        """By candidate: the independent voices that marked it, and those that voted."""
        support = np.rint(self.total(self.marked)).astype(np.int64)
        silent = self.total(~self.marked)
        return support, support + np.maximum(np.rint(silent), silent > 0).astype(np.int64)


def collect(
    marks: Marks, voices: Voices, candidate: Ints, frame: Ints, fish: Ints, taxa: Sequence[str | None]
) -> Ballots:
    """`candidate` is by mark, `frame` and `fish` by candidate, and `taxa` by fish."""
    by_frame = np.argsort(frame, kind="stable")
    frames = frame[by_frame]
    names = {taxon: number for number, taxon in enumerate(dict.fromkeys(taxa))}
    name = np.array([names[taxon] for taxon in taxa])[fish]
    rows = np.searchsorted(marks.opinion, np.arange(len(marks.opinions) + 1))
    silent, shares = [], []
    for number, opinion in enumerate(marks.opinions):
        spans = np.searchsorted(frames, np.reshape(opinion.annotation.coverage.ranges, (-1, 2)))
        seen = by_frame[ranges(spans[:, 0], spans[:, 1])]
        seen = seen[np.array([opinion.looked_for(taxon) for taxon in names])[name[seen]]]
        own = slice(rows[number], rows[number + 1])
        silent.append(seen := seen[~np.isin(seen, candidate[own])])
        shares.append(
            np.ones(len(seen)) if opinion.gold else _independence(marks, voices, candidate, own, seen)
        )

    author = np.concatenate([marks.opinion, np.repeat(np.arange(len(silent)), [len(s) for s in silent])])
    on, share = np.concatenate([candidate, *silent]), np.concatenate([voices.share, *shares])
    marked = np.arange(len(on)) < len(marks)
    gold = np.array([opinion.gold for opinion in marks.opinions])[author]
    person = np.unique([opinion.person for opinion in marks.opinions], return_inverse=True)[1][author]
    # A mark that stands is not cancelled by its own author's silence, unless that is gold.
    kept = first_in_group(on * len(marks.opinions) + person, ~gold, ~marked)
    weight = np.array([opinion.weight for opinion in marks.opinions])[author[kept]]
    couple = fish[on] * len(marks.opinions) + person
    followed = np.isin(couple[kept], couple[marked])
    return Ballots(on[kept], person[kept], marked[kept], gold[kept], share[kept], weight, followed, fish)


def _independence(marks: Marks, voices: Voices, candidate: Ints, own: slice, silent: Ints) -> Floats:
    """Whoever copies a source copies its omissions too. Deleting one of its tracks is their own judgement."""
    tracks = marks.track[own]
    sources = np.unique(voices.source[tracks[voices.inherited[tracks]]])
    if not len(sources):
        return np.ones(len(silent))
    offered = candidate[np.isin(voices.source, sources)[marks.track]]
    return np.where(np.isin(silent, offered), 1, voices.share[own].mean())
