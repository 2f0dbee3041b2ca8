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
    """For each mark, the row of one mark of its candidate. `wanted` picks the marks of whole frames."""
    label = np.arange(len(marks))
    if len(marks.opinions) < 2 or not wanted.any():
        return label
    likeness = Likeness(marks, np.flatnonzero(sums(marks.track, wanted)[marks.track] > 0))
    # A shoal is not one of its own fish.
    apart = np.sort(np.minimum(*both_ways) * len(marks) + np.maximum(*both_ways))
    rows = np.flatnonzero(wanted)
    rows = rows[np.argsort(marks.frame[rows], kind="stable")]
    for part in batches(marks.frame[rows], max(2 * PAIRS_AT_ONCE // crowd_size(marks), 1)):
        own = np.sort(rows[part])
        pairs = likeness.pairs(own, at_least=SAME_CANDIDATE_OVERLAP / 2)
        codes = pairs.a * len(marks) + pairs.b
        kept = apart.searchsorted(codes) == apart.searchsorted(codes, side="right")
        a, b = np.searchsorted(own, [pairs.a[kept], pairs.b[kept]])
        label[own] = own[
            _clusters(Pairs(a, b, pairs.affinity[kept], pairs.preference[kept]), marks.opinion[own])
        ]
        progress(part.stop / len(rows))
    return label


def _clusters(pairs: Pairs, opinion: Ints) -> Ints:
    """Average linkage on many frames at once: each round joins the groups that prefer each other."""
    a, b, affinity, preference = pairs.a, pairs.b, pairs.affinity, pairs.preference
    rows, opinion = np.arange(len(opinion)), np.unique(opinion, return_inverse=True)[1]
    label, size = rows, np.ones(len(rows))
    authors = np.zeros((len(rows), opinion.max() // 8 + 1), dtype=np.uint8)  # one bit an opinion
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

        into = rows.copy()
        into[b[mutual]] = a[mutual]
        size[a[mutual]] += size[b[mutual]]
        authors[a[mutual]] |= authors[b[mutual]]
        label, a, b = into[label], into[a], into[b]
        open_ = ~(authors[a] & authors[b]).any(axis=1)
        a, b, which = distinct_pairs(np.minimum(a, b)[open_], np.maximum(a, b)[open_])
        affinity, preference = sums(which, affinity[open_]), sums(which, preference[open_])
