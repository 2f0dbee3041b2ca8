"""Which species are offered for a query."""

from collections import Counter
from collections.abc import Collection, Sequence
from random import Random

CANDIDATES = 7
REMOVED_SHARE = 0.25
# Look-alikes fill up to this many places. Gold gets them too, or its easy candidates would betray it.
LIKELY = 5


def places(species: int, *, removing: bool) -> int:
    """Where answers get removed, one species is always left out, so that the count tells nothing."""
    return min(CANDIDATES, species - removing)


def offer(
    by_likeness: Sequence[int],
    in_cluster: Counter[int],
    count: int,
    rng: Random,
    right: Collection[int] = (),
    *,
    removed: bool = False,
) -> list[int]:
    """The cluster's species by their share of it, then look-alikes, then random ones; shuffled.

    `by_likeness` has every species in the game, the likeliest first. One of the `right` answers is offered,
    unless they are `removed`.
    """
    allowed = [species for species in by_likeness if not (removed and species in right)]
    ranked = sorted(allowed, key=lambda species: -in_cluster[species])
    likely = min(count, max(LIKELY, sum(in_cluster[species] > 0 for species in ranked)))
    rest = ranked[likely:]
    chosen = (ranked[:likely] + rng.sample(rest, len(rest)))[:count]
    if right and not removed and not any(species in right for species in chosen):
        chosen[-1] = next(species for species in ranked if species in right)
    rng.shuffle(chosen)
    return chosen


def removals(removable: Sequence[int], gold: int, rng: Random) -> set[int]:
    """The queries that lose their right answer: a quarter of the `gold` ones, as far as `removable` go."""
    return set(rng.sample(removable, min(len(removable), int(gold * REMOVED_SHARE + rng.random()))))
