"""Which of a rule's matches a person is shown."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np

from annotator.core.errors import InputError


class Order(StrEnum):
    RANDOM = "random"
    TIME = "time"


@dataclass(frozen=True)
class Sampling:
    """Which of a rule's matches a person is shown: how many, in what order, and from which dates."""

    number: int = 24
    order: Order = Order.RANDOM
    seed: int = 0
    since: date | None = None
    until: date | None = None  # that day included

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError("The period ends before it starts.")

    def covers(self, day: date | None) -> bool:
        """Whether the day is within the dates. A video with no date is left out if either date is set."""
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)

    def choose(self, total: int) -> list[int]:
        """The positions to show, among `total` matches in time order.

        Asking for a larger number keeps the earlier choices.
        """
        if self.order == Order.TIME:
            return list(range(min(total, self.number)))
        return np.random.default_rng(self.seed).permutation(total)[: self.number].tolist()
