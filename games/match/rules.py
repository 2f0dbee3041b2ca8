"""The matching game, free of Django: which crops a session asks about, which species are offered, and what a
choice earns.

It follows section 6 of Fish4Knowledge's deliverable 5.6. Species are label ids, and the choice "others" is
None.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from random import Random

QUERIES_PER_SESSION = 50
GOLD_SHARE = 0.5  # more if few crops lack an expert's answer, and less if few have one
ENOUGH_VOTES = 10


@dataclass(frozen=True, slots=True)
class AskableCrop:
    crop: int
    fish: str
    kind: Hashable  # its species so far, or else its cluster
    gold: bool
    votes: int  # from the game


def choose_queries(
    prospects: Sequence[AskableCrop], seen: Collection[str], count: int, rng: Random
) -> list[AskableCrop]:
    """Up to `count` crops of different fish, in random order. Fish that the player has `seen` come last.

    Crops that have a few votes go first, so that answers pile up into a consensus. Kinds take turns, so that
    the commonest fish does not fill the game.
    """

    def urgency(each: AskableCrop) -> tuple[bool, bool]:
        return each.votes >= ENOUGH_VOTES, each.votes == 0

    views: dict[str, AskableCrop] = {}
    for each in sorted(rng.sample(prospects, len(prospects)), key=lambda p: (not p.gold, urgency(p))):
        views.setdefault(each.fish, each)
    turns: Counter[Hashable] = Counter()
    queue = []
    for each in views.values():
        stage = each.fish in seen, each.gold, each.votes >= ENOUGH_VOTES
        queue.append((stage, turns[stage, each.kind], each))
        turns[stage, each.kind] += 1
    queue.sort(key=lambda row: row[:2])
    taken: Counter[tuple[bool, bool]] = Counter()
    ranked = []
    for (old, gold, _), _, each in queue:
        taken[old, gold] += 1
        ranked.append((old, taken[old, gold] / (GOLD_SHARE if gold else 1 - GOLD_SHARE), each))
    chosen = [each for *_, each in sorted(ranked, key=lambda row: row[:2])[:count]]
    rng.shuffle(chosen)
    return chosen


MAX_CANDIDATES = 7
REMOVED_SHARE = 0.25
# Look-alikes fill up to this many places. Gold crops get them too, because easier candidates would reveal
# which crops are gold.
LOOK_ALIKE_PLACES = 5


def candidate_count(species: int, *, removing: bool) -> int:
    """How many candidates each query offers.

    In the mode that removes answers, one species is always left out, so that the count reveals nothing.
    """
    return min(MAX_CANDIDATES, species - removing)


def choose_candidates(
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
    likely = min(count, max(LOOK_ALIKE_PLACES, sum(in_cluster[species] > 0 for species in ranked)))
    rest = ranked[likely:]
    chosen = (ranked[:likely] + rng.sample(rest, len(rest)))[:count]
    if right and not removed and not any(species in right for species in chosen):
        chosen[-1] = next(species for species in ranked if species in right)
    rng.shuffle(chosen)
    return chosen


def choose_removals(removable: Sequence[int], gold: int, rng: Random) -> set[int]:
    """Choose the `removable` queries that lose their right answer: a quarter of the `gold` count."""
    return set(rng.sample(removable, min(len(removable), int(gold * REMOVED_SHARE + rng.random()))))


MAX_POINTS = 3
FIRST_POINTS = 1  # for an answer when nobody else has judged the crop

Opinion = frozenset[int]  # the species that one judge's answer stands for; none if it is not in the game


def count_opinions(opinions: Sequence[Opinion]) -> Counter[int]:
    return Counter(species for opinion in opinions for species in opinion)


def right_answers(opinions: Sequence[Opinion]) -> frozenset[int]:
    """The species with the most judges behind them."""
    counts = count_opinions(opinions)
    most = max(counts.values(), default=0)
    return frozenset(species for species, count in counts.items() if count == most)


def count_agreeing(choice: int | None, candidates: Collection[int], opinions: Sequence[Opinion]) -> int:
    """A judge agrees with "others" if none of their species is on offer."""
    return sum(
        opinion.isdisjoint(candidates) if choice is None else choice in opinion for opinion in opinions
    )


def choice_points(choice: int | None, candidates: Collection[int], opinions: Sequence[Opinion]) -> int:
    """The points for a choice, in proportion to the judges who agree: one each if there are three.

    Halves round up.
    """
    if not opinions:
        return FIRST_POINTS
    return int(MAX_POINTS * count_agreeing(choice, candidates, opinions) / len(opinions) + 0.5)
