"""Which species are offered for a query."""

from collections import Counter
from collections.abc import Collection, Sequence
from random import Random

CANDIDATES = 7
REMOVED_SHARE = 0.25
# Look-alikes fill up to this many places. Gold crops get them too, because easier candidates would reveal
# which crops are gold.
LIKELY = 5


def places(species: int, *, removing: bool) -> int:
    """How many candidates each query offers.

    In the mode that removes answers, one species is always left out, so that the count reveals nothing.
    """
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
    """Choose a query's candidates, and shuffle them.

    The species of the crop's cluster come first, by their share of it, then look-alikes, then random species.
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
    """Choose the `removable` queries that lose their right answer: a quarter of the `gold` count."""
    return set(rng.sample(removable, min(len(removable), int(gold * REMOVED_SHARE + rng.random()))))
