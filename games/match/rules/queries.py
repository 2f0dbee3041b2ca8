"""Which crops a session asks about."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from random import Random

QUERIES = 50
GOLD_SHARE = 0.5  # more if few crops lack an expert's answer, and less if few have one
ENOUGH_VOTES = 10


@dataclass(frozen=True, slots=True)
class Prospect:
    crop: int
    fish: str
    kind: Hashable  # its species so far, or else its cluster
    gold: bool
    votes: int  # from the game


def choose(prospects: Sequence[Prospect], seen: Collection[str], count: int, rng: Random) -> list[Prospect]:
    """Up to `count` crops of different fish, in random order. Fish that the player has `seen` come last.

    Crops that have a few votes go first, so that answers pile up into a consensus. Kinds take turns, so that
    the commonest fish does not fill the game.
    """

    def urgency(each: Prospect) -> tuple[bool, bool]:
        return each.votes >= ENOUGH_VOTES, each.votes == 0

    views: dict[str, Prospect] = {}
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
