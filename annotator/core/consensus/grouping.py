"""Gather the marks of one frame into candidates: one fish, with at most one mark from each opinion."""

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.consensus.arrays import distinct_pairs, sums
from annotator.core.consensus.likeness import compare
from annotator.core.consensus.marks import Marks

SAME_FISH = 0.25  # the mean affinity at which two groups of marks become one


def group(marks: Marks) -> Ints:
    """Each mark's candidate, numbered from 0.

    Average-linkage clustering of all frames at once: each round joins the groups that prefer each other.
    """
    pairs = compare(marks, at_least=SAME_FISH / 2)
    a, b, affinity, preference = pairs.a, pairs.b, pairs.affinity, pairs.preference
    rows = np.arange(len(marks))
    label, size = rows, np.ones(len(marks))
    authors = np.zeros((len(marks), len(marks.opinions) // 8 + 1), dtype=np.uint8)  # one bit an opinion
    authors[rows, marks.opinion // 8] = 1 << marks.opinion % 8
    while True:
        links = size[a] * size[b]
        ready = np.flatnonzero(affinity >= SAME_FISH * links)
        if not len(ready):
            return np.unique(label, return_inverse=True)[1]
        ready = ready[np.argsort(-(preference / links)[ready], kind="stable")]
        rank, favourite = np.arange(len(ready)), np.full(len(marks), len(ready))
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
