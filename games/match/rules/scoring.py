"""What a choice earns. Species are label ids, and the choice "others" is None."""

from collections import Counter
from collections.abc import Collection, Sequence

MOST_POINTS = 3
FIRST_POINTS = 1  # for an answer when nobody else has judged the crop

Opinion = frozenset[int]  # the species that one judge's answer stands for; none if it is not in the game


def tally(opinions: Sequence[Opinion]) -> Counter[int]:
    return Counter(species for opinion in opinions for species in opinion)


def right_answers(opinions: Sequence[Opinion]) -> frozenset[int]:
    """The species with the most judges behind them."""
    counts = tally(opinions)
    most = max(counts.values(), default=0)
    return frozenset(species for species, count in counts.items() if count == most)


def agreeing(choice: int | None, candidates: Collection[int], opinions: Sequence[Opinion]) -> int:
    """A judge agrees with "others" if none of their species is on offer."""
    return sum(
        opinion.isdisjoint(candidates) if choice is None else choice in opinion for opinion in opinions
    )


def points(choice: int | None, candidates: Collection[int], opinions: Sequence[Opinion]) -> int:
    """The points for a choice, in proportion to the judges who agree: one each if there are three.

    Halves round up.
    """
    if not opinions:
        return FIRST_POINTS
    return int(MOST_POINTS * agreeing(choice, candidates, opinions) / len(opinions) + 0.5)
