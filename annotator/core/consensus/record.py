"""What is known of one person's work. Records add up, over videos."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import expm1, log1p, sqrt
from typing import Any, Self

# The rates that are expected of a person with no record, and how many fish of evidence that expectation is
# worth.
USUAL_MISS, USUAL_FALSE, USUAL_ERROR, USUAL_FISH = 0.12, 0.06, 0.15**2, 5.0
NO_WEIGHT = 0.05  # a person whose weight is below this is taken for a spammer
ROUNDING = 0.05  # the relative step to which evidence is rounded
# With this many gold fish, agreement with others counts half, because a crowd can be wrong together.
GOLD_FISH = 5.0


@dataclass(frozen=True)
class Evidence:
    """How often one person was right and wrong.

    The counts are of fish and not of objects, since the frames of one track are not separate trials.
    """

    found: float = 0
    missed: float = 0
    invented: float = 0
    shapes: float = 0  # fish whose shape could be checked
    error: float = 0  # the square of 1 - IoU, summed over those fish
    objects: int = 0  # the objects on which the person was judged

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __sub__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(max(a - b, 0) for a, b in pairs))

    def scaled(self, factor: float) -> "Evidence":
        counts = self.found, self.missed, self.invented, self.shapes, self.error
        found, missed, invented, shapes, error = (factor * count for count in counts)
        return Evidence(found, missed, invented, shapes, error, self.objects)

    def rounded(self) -> "Evidence":
        """Rounded to steps of a few percent, so that a little more work elsewhere seldom changes it."""

        def step(value: float, unit: float = 1) -> float:
            return round(unit * expm1(round(log1p(value / unit) / ROUNDING) * ROUNDING), 9)

        counts = self.found, self.missed, self.invented, self.shapes
        found, missed, invented, shapes = map(step, counts)
        return Evidence(found, missed, invented, shapes, step(self.error, USUAL_ERROR), min(self.objects, 1))

    @property
    def miss_rate(self) -> float | None:
        """The share of real fish that went unmarked."""
        return self.missed / real if (real := self.found + self.missed) else None

    @property
    def false_rate(self) -> float | None:
        """The share of marks that were not fish."""
        return self.invented / marked if (marked := self.found + self.invented) else None

    @property
    def precision(self) -> float | None:
        """The typical IoU with the true shape."""
        return 1 - sqrt(self.error / self.shapes) if self.shapes else None

    @property
    def weight(self) -> float | None:
        """How far a mark can be believed: 0 for a spammer, 0.88 for a newcomer, and at most 1."""
        if not self.objects:
            return None
        marked = self.found + self.invented + USUAL_FISH
        return max(0.0, 1 - 2 * (self.invented + USUAL_FISH * USUAL_FALSE) / marked)


@dataclass(frozen=True)
class Record:
    """What is known of one person's work, from comparing it with gold and with other people's."""

    gold: Evidence = field(default_factory=Evidence)
    agreement: Evidence = field(default_factory=Evidence)
    # The part of `agreement` where three or more people looked, or an expert ruled. When only two people
    # differ, either may be the one at fault.
    decisive: Evidence = field(default_factory=Evidence)

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.gold + other.gold, self.agreement + other.agreement, self.decisive + other.decisive
        )

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.gold - other.gold, self.agreement - other.agreement, self.decisive - other.decisive
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{source: Evidence(**counts) for source, counts in data.items()})

    def for_voting(self) -> Self:
        """The record with only the parts that weigh on a vote, rounded."""
        return type(self)(gold=self.gold.rounded(), decisive=self.decisive.rounded())

    @property
    def is_spam(self) -> bool:
        """Judged only by gold, rulings, and crowds of three or more.

        Differing from one other person proves nothing.
        """
        weight = (self.gold + self.decisive.scaled(say_of_agreement(self.gold))).weight
        return weight is not None and weight < NO_WEIGHT

    @property
    def overall(self) -> Evidence:
        return self.gold + self.agreement.scaled(say_of_agreement(self.gold))

    @property
    def miss_rate(self) -> float | None:
        return self.overall.miss_rate

    @property
    def false_rate(self) -> float | None:
        return self.overall.false_rate

    @property
    def precision(self) -> float | None:
        return self.overall.precision

    @property
    def weight(self) -> float | None:
        return self.overall.weight

    @property
    def objects(self) -> int:
        return self.overall.objects


def say_of_agreement(gold: Evidence) -> float:
    """How much agreement with other people counts. It falls from 1 as evidence from gold builds up."""
    return 1 / (1 + (gold.found + gold.missed + gold.invented) / GOLD_FISH)
