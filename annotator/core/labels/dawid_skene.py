"""Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood from the vote shares."""

import numpy as np
from scipy.sparse import csr_array

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, sums
from annotator.core.labels.poll import ROUNDS, Poll

TINY = 1e-10  # stands for a count of zero, which has no logarithm


def dawid_skene(poll: Poll) -> tuple[Ints, Floats]:
    """Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood.

    It starts from the vote shares. Only the entries of a matrix that some vote touches are held.
    """
    candidates = poll.candidates
    vote, candidate = candidates.pairs
    *_, row = distinct_pairs(poll.worker[vote], candidates.label[candidate])
    entry_row, _, entry = distinct_pairs(row, poll.label[vote])
    evidence = csr_array((poll.weight[vote], (candidate, entry)))
    touched = evidence.T
    belief = candidates.shares()
    for _ in range(ROUNDS):
        counts = np.maximum(touched @ belief, TINY)
        confusion = counts / sums(entry_row, counts)[entry_row]
        prior = np.maximum(sums(candidates.label, belief), TINY)
        scores = evidence @ np.log(confusion) + np.log(prior)[candidates.label]
        before, belief = belief, candidates.to_probabilities(scores)
        if candidates.has_converged(before, belief):
            break
    return candidates.winners(belief)
