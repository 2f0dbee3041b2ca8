"""Who votes on each segment: those who marked it, and those whose silence is a vote against it.

Copies of one machine proposal, or of one person's track, share one vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints, Origin
from annotator.core.consensus.arrays import first_in_group, group_sums
from annotator.core.consensus.candidates import VoteSegments
from annotator.core.consensus.marks import MarkTable
from annotator.core.consensus.silence import OBJECTION, Silence
from annotator.core.linker import label_components


@dataclass(frozen=True, eq=False)
class VoteShares:
    """How far each mark is its author's own judgement, and which tracks are copies of which."""

    share: Floats  # by mark: 1 for a person's own, 0 for a copy beside its original, 1/n among n copies
    own: Bools  # by mark: whether its shape is its author's work
    family: Ints  # by track: the same for a track and all that descend from it
    source: Ints  # by track: the ground truth or detector that its family began in
    inherited: Bools  # by track: whether it is a copy of another
    redrawn: Bools  # by mark: whether somebody who copied this shape then changed it
    namer: Ints  # by track: tracks that have the same number and the same taxon give it one vote


def share_votes_of_copies(marks: MarkTable, candidate: Ints, counted: Bools) -> VoteShares:
    """Splits one vote among the marks that are copies of each other.

    If you copy someone's work and leave it unchanged, the two of you count as one vote. The same goes for
    everybody who accepts one machine proposal. `candidate` and `counted` are by mark.
    """
    authors = (marks.opinions[number].key for number in marks.opinion_of_track.tolist())
    names = [
        track.lineage or f"{author}:{track.key or f'#{number}'}"
        for number, (author, track) in enumerate(zip(authors, marks.tracks, strict=True))
    ]
    family = np.unique(names, return_inverse=True)[1]
    source = np.unique([name[: name.find(":") + 1] for name in names], return_inverse=True)[1]
    inherited = np.array([bool(track.lineage) for track in marks.tracks])
    machine = marks.column("origins") >= Origin.MACHINE
    related = (group_sums(family, inherited) > 0)[family][marks.track]
    share, own = counted.astype(np.float64), counted & ~(machine & related)

    rows, redrawn = np.flatnonzero(counted & (related | machine)), np.zeros(len(share), np.bool_)
    parent = _find_parent_tracks(marks, family)
    if len(rows):
        copy_group = _label_unchanged_copies(
            marks, rows, candidate[rows], family[marks.track[rows]], machine[rows]
        )
        size = np.bincount(copy_group)[copy_group]
        original = marks.gold[rows] | ~(inherited[marks.track[rows]] | machine[rows])
        speaker = np.zeros(len(rows), dtype=np.bool_)
        speaker[first_in_group(copy_group, ~marks.gold[rows], ~original)] = True
        share[rows] = np.where(group_sums(copy_group, original)[copy_group] > 0, speaker, 1 / size)
        own[rows] &= share[rows] == 1
        redrawn[rows] = _is_redrawn(marks.track[rows], parent, candidate[rows], copy_group)
    return VoteShares(share, own, family, source, inherited, redrawn, _label_namers(marks, family, parent))


def _find_parent_tracks(marks: MarkTable, family: Ints) -> Ints:
    """For each track, the one that it was copied from in the opinion that its own corrects, or -1."""
    opinions = [marks.opinions[number] for number in marks.opinion_of_track.tolist()]
    tracks = list(zip(opinions, family.tolist(), strict=True))
    numbers = {(opinion.key, kin): number for number, (opinion, kin) in enumerate(tracks)}
    return np.array([numbers.get((opinion.corrects, kin), -1) for opinion, kin in tracks], np.int64)


def _is_redrawn(track: Ints, parent: Ints, candidate: Ints, copy_group: Ints) -> Bools:
    """For each of some marks, whether a copy of it, or of one of its unchanged copies, has another shape."""
    own, inherited = (candidate * (len(parent) + 1) + each + 1 for each in (track, parent[track]))
    order = np.argsort(own)
    original = order[np.searchsorted(own, inherited, sorter=order).clip(max=len(own) - 1)]
    changed = (own[original] == inherited) & (copy_group[original] != copy_group)
    return np.isin(copy_group, copy_group[original[changed]])


def _label_namers(marks: MarkTable, family: Ints, parent: Ints) -> Ints:
    """A copy speaks with its family, unless its author or the author of one that it copies renamed it."""
    namer, taxon = family.copy(), marks.taxon_of_track
    renamed = np.flatnonzero((parent >= 0) & (taxon != taxon[parent]))
    namer[renamed] = len(family) + renamed
    unchanged = np.flatnonzero((parent >= 0) & (taxon == taxon[parent]))
    for _ in marks.opinions:  # once for each copy of a copy that there may be
        namer[unchanged] = namer[parent[unchanged]]
    return namer


def _label_unchanged_copies(
    marks: MarkTable, rows: Ints, candidate: Ints, family: Ints, machine: Bools
) -> Ints:
    """Gives one label to the rows that are copies which nobody has redrawn.

    A fork keeps the origins of its source, so a machine's mark is still known as one in a copy.
    """
    contours = marks.contours
    outline = [0.0 if (ring := contours[row]) is None else ring.sum() / len(ring) for row in rows.tolist()]
    shape = np.rint(100 * np.column_stack([marks.box[rows], outline]))
    everyone = np.arange(len(rows))
    ties = []
    for among, keys in (
        (everyone, (candidate, family, *shape.T)),
        (everyone[machine], (candidate, family)),  # two runs of a detector differ a little
        (everyone[machine], (candidate, *shape.T)),  # an import has no lineage
    ):
        order = among[np.lexsort([key[among] for key in keys])]
        same = np.all([key[order[1:]] == key[order[:-1]] for key in keys], axis=0)
        ties.append((order[1:][same], order[:-1][same]))
    a, b = np.concatenate(ties, axis=1)
    return label_components(len(rows), a, b)


@dataclass(frozen=True, eq=False)
class Ballots:
    """One row for each person who votes on each segment."""

    segment: Ints
    opinion: Ints
    person: Ints
    marked: Bools
    gold: Bools
    share: Floats  # how far the ballot is the person's own judgement, and not a copy
    attention: Floats  # the chance that they would have marked a fish there
    weight: Floats  # the weight of the opinion
    followed: Bools  # whether the person marked this fish on any frame
    fish: Ints  # unlike the others, this has one row for each segment: its fish

    def sum_by_segment(self, values: Floats | Bools) -> Floats:
        """For each segment, the sum of its ballots' values, each multiplied by the ballot's share."""
        return group_sums(self.segment, self.share * values)

    def gold_verdicts(self) -> Floats:
        """For each segment, the share of the gold vote that marked it, or NaN where gold has no ballot."""
        gold_weight = self.sum_by_segment(self.gold * self.weight)
        return self.sum_by_segment(self.gold * self.weight * self.marked) / np.where(
            gold_weight > 0, gold_weight, np.nan
        )

    def count_voters(self) -> tuple[Ints, Ints]:
        """For each segment, how many independent people marked it, and how many voted on it."""
        support = np.rint(self.sum_by_segment(self.marked)).astype(np.int64)
        silent = self.sum_by_segment(~self.marked)
        return support, support + np.maximum(np.rint(silent), silent > 0).astype(np.int64)

    def with_fish(self, fish: Ints) -> Self:
        """The same ballots, with the segments linked into these fish."""
        fish_and_person = fish[self.segment] * (self.person.max() + 1) + self.person
        return replace(self, fish=fish, followed=np.isin(fish_and_person, fish_and_person[self.marked]))


def collect_ballots(
    marks: MarkTable, voices: VoteShares, segments: VoteSegments, silences: Sequence[Silence], fish: Ints
) -> Ballots:
    """Makes one ballot for each person on each segment, from their marks and their silences.

    `silences` is by opinion, and `fish` is by segment.
    """
    rows = segments.rows
    shares = [
        np.ones(len(silent)) if opinion.gold else _independence(marks, voices, segments, number, silent)
        for number, (opinion, (silent, _)) in enumerate(zip(marks.opinions, silences, strict=True))
    ]
    silent_authors = np.repeat(np.arange(len(silences)), [len(each.segments) for each in silences])
    author = np.concatenate([marks.opinion[rows], silent_authors])
    segment = np.concatenate([segments.of_row, *(each.segments for each in silences)])
    share = np.concatenate([voices.share[rows], *shares])
    attention = np.concatenate([np.ones(len(rows)), *(each.attention for each in silences)])
    marked, person = np.arange(len(segment)) < len(rows), marks.person_of_opinion[author]
    gold = np.array([opinion.gold for opinion in marks.opinions])[author] & (attention > OBJECTION)
    kept = first_in_group(segment * len(marks.people) + person, ~gold, ~marked, -attention, author)
    weight = np.array([opinion.weight for opinion in marks.opinions])[author]
    return Ballots(
        segment=segment[kept],
        opinion=author[kept],
        person=person[kept],
        marked=marked[kept],
        gold=gold[kept],
        share=share[kept],
        attention=attention[kept],
        weight=weight[kept],
        followed=marked[kept],
        fish=fish,
    ).with_fish(fish)


def _independence(
    marks: MarkTable, voices: VoteShares, segments: VoteSegments, opinion: int, silent: Ints
) -> Floats:
    """For each segment that an opinion left unmarked, how far that is its author's own judgement.

    Whoever copies a source also copies what the source left out. If they deleted one of its tracks, though,
    that is their own judgement.
    """
    sources = np.unique(voices.source[(marks.opinion_of_track == opinion) & voices.inherited])
    if not len(sources):
        return np.ones(len(silent))
    offered = segments.of_row[np.isin(voices.source, sources)[marks.track[segments.rows]]]
    return np.where(np.isin(silent, offered), 1, voices.share[marks.opinion == opinion].mean())
