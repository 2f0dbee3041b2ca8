"""Gather the marks of one frame into candidates: one fish, with at most one mark from each opinion."""

import numpy as np

from annotator.core.annotation import Bools, Ints
from annotator.core.consensus.arrays import batches, distinct_pairs, sums
from annotator.core.consensus.likeness import Likeness, Pairs, crowd_size
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.shoals import Members
from annotator.core.progress import Progress
from annotator.core.same_fish import SAME_CANDIDATE_OVERLAP

PAIRS_AT_ONCE = 300_000


def group(marks: Marks, wanted: Bools, both_ways: Members, progress: Progress) -> Ints:
    """Labels each mark with the row of one mark of its candidate.

    Only the `wanted` marks are grouped, and they must be all the marks of their frames.
    """
    label = np.arange(len(marks))
    if len(marks.opinions) < 2 or not wanted.any():
        return label
    comparison = Likeness(marks, np.flatnonzero(sums(marks.track, wanted)[marks.track] > 0))
    # A shoal must not be grouped with one of its own fish.
    shoal_pairs = np.sort(np.minimum(*both_ways) * len(marks) + np.maximum(*both_ways))
    rows = np.flatnonzero(wanted)
    rows = rows[np.argsort(marks.frame[rows], kind="stable")]
    for part in batches(marks.frame[rows], max(2 * PAIRS_AT_ONCE // crowd_size(marks), 1)):
        batch = np.sort(rows[part])
        pairs = comparison.score_pairs(batch, at_least=SAME_CANDIDATE_OVERLAP / 2)
        codes = pairs.a * len(marks) + pairs.b
        kept = shoal_pairs.searchsorted(codes) == shoal_pairs.searchsorted(codes, side="right")
        a, b = np.searchsorted(batch, [pairs.a[kept], pairs.b[kept]])
        label[batch] = batch[
            _clusters(Pairs(a, b, pairs.affinity[kept], pairs.preference[kept]), marks.opinion[batch])
        ]
        progress(part.stop / len(rows))
    return label


def _clusters(pairs: Pairs, opinion: Ints) -> Ints:
    """Average linkage on many frames at once.

    Each round joins the groups that are each other's first choice. Two groups that have a mark from the same
    opinion are never joined.
    """
    a, b, affinity, preference = pairs.a, pairs.b, pairs.affinity, pairs.preference
    rows, opinion = np.arange(len(opinion)), np.unique(opinion, return_inverse=True)[1]
    label, size = rows, np.ones(len(rows))
    authors = np.zeros((len(rows), opinion.max() // 8 + 1), dtype=np.uint8)  # one bit for each opinion
    authors[rows, opinion // 8] = 1 << opinion % 8
    while True:
        links = size[a] * size[b]
        ready = np.flatnonzero(affinity >= SAME_CANDIDATE_OVERLAP * links)
        if not len(ready):
            return label
        ready = ready[np.argsort(-(preference / links)[ready], kind="stable")]
        rank, favourite = np.arange(len(ready)), np.full(len(rows), len(ready))
        np.minimum.at(favourite, a[ready], rank)
        np.minimum.at(favourite, b[ready], rank)
        mutual = ready[(favourite[a[ready]] == rank) & (favourite[b[ready]] == rank)]

        merged_into = rows.copy()
        merged_into[b[mutual]] = a[mutual]
        size[a[mutual]] += size[b[mutual]]
        authors[a[mutual]] |= authors[b[mutual]]
        label, a, b = merged_into[label], merged_into[a], merged_into[b]
        joinable = ~(authors[a] & authors[b]).any(axis=1)
        a, b, which = distinct_pairs(np.minimum(a, b)[joinable], np.maximum(a, b)[joinable])
        affinity, preference = sums(which, affinity[joinable]), sums(which, preference[joinable])
