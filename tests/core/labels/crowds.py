"""Simulated crowds: long-tailed species in look-alike groups, and people of very mixed skill and zeal."""

import numpy as np


def simulate(items, workers, classes, votes, *, seed=0, tail=1.0, spammers=0.15, biased=0.0, skill=(7, 3)):
    """Columns of item, worker and label, and the truth. `votes` is the mean for an item."""
    rng = np.random.default_rng(seed)
    common = 1 / np.arange(1, classes + 1) ** tail
    truth = rng.choice(classes, items, p=rng.permutation(common / common.sum()))
    item = np.repeat(np.arange(items), 1 + rng.poisson(votes - 1, items))
    zeal = rng.lognormal(0, 1, workers)
    worker = rng.choice(workers, len(item), p=zeal / zeal.sum())
    item, worker = np.divmod(np.unique(item * workers + worker), workers)
    size, true = len(item), truth[item]

    accuracy = rng.beta(*skill, workers)[worker] ** rng.lognormal(0, 0.5, items)[item]  # some items are hard
    lookalike = np.minimum(true // 4 * 4 + (true + rng.integers(1, 4, size)) % 4, classes - 1)
    guess = rng.integers(classes, size=size)
    label = np.where(rng.random(size) < accuracy, true, np.where(rng.random(size) < 0.6, lookalike, guess))
    habit = (rng.random(workers) < biased)[worker] & (rng.random(size) < 0.6)
    label = np.where(habit, rng.integers(classes, size=workers)[worker], label)
    label = np.where((rng.random(workers) < spammers)[worker], guess, label)
    return (item, worker, label), truth
