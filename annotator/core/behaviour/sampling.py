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
    number: int = 24
    order: Order = Order.RANDOM
    seed: int = 0
    since: date | None = None
    until: date | None = None  # that day included

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InputError("The period ends before it starts.")

    def covers(self, day: date | None) -> bool:
        """A video with no date is in no period."""
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)

    def choose(self, total: int) -> list[int]:
        """Positions among matches that are in time order. Asking for more keeps the earlier choices."""
        if self.order == Order.TIME:
            return list(range(min(total, self.number)))
        return np.random.default_rng(self.seed).permutation(total)[: self.number].tolist()
