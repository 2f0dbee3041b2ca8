"""How well a behaviour is detected, by the measures of the Fish4Knowledge paper."""

from dataclasses import dataclass
from typing import Self

from annotator.core.annotation import Bools

MISS_COST, FALSE_ALARM_COST = 10, 15  # C_MD and C_FA


@dataclass(frozen=True)
class Outcome:
    """How many of a test's trajectories were detected, missed and wrongly taken for the behaviour."""

    events: int  # N_E: the trajectories that show the behaviour
    total: int  # N_T: all trajectories
    missed: int
    false_alarms: int

    @classmethod
    def from_detections(cls, truth: Bools, detected: Bools) -> Self:
        return cls(
            int(truth.sum()), len(truth), int((truth & ~detected).sum()), int((~truth & detected).sum())
        )

    @property
    def detected(self) -> int:
        return self.events - self.missed

    @property
    def non_events(self) -> int:
        return self.total - self.events

    @property
    def detection_rate(self) -> float:
        return self.detected / self.events

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / self.non_events

    @property
    def ndc(self) -> float:
        """Normalised detection cost. As in the paper, both kinds of error are shares of all trajectories."""
        prior = self.events / self.total
        return (
            MISS_COST * self.missed * prior + FALSE_ALARM_COST * self.false_alarms * (1 - prior)
        ) / self.total
