"""What a second person said of a MaxN frame, and whether that still holds.

A check names a frame, a taxon and how many fish the checker saw there. It refers to nobody's marks, so it
outlives every merge, and it holds for as long as the MaxN has that frame and that value.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple


class CheckVerdict(StrEnum):
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    SENT_BACK = "sent back"


class FrameCheck(NamedTuple):
    frame: int
    taxon: str | None
    verdict: CheckVerdict
    before: int  # the fish that the checker was shown
    fish: Mapping[str, int]  # those that they left, by life stage
    date: str  # in ISO 8601
    checker_id: int
    checker: str = ""

    def count(self, stage: str | None = None) -> int:
        """The fish of one stage, or with None all of them."""
        return sum(self.fish.values()) if stage is None else self.fish.get(stage, 0)


class MaxNCheck(NamedTuple):
    """The last check of a MaxN's frame."""

    check: FrameCheck
    has_changed: bool  # the frame now has another number of fish than the checker left

    @property
    def vouches(self) -> bool:
        return not self.has_changed and self.check.verdict != CheckVerdict.SENT_BACK

    @property
    def status(self) -> str:
        return "changed since" if self.has_changed else self.check.verdict.value

    def __str__(self) -> str:
        if self.has_changed:
            return f"Changed since {self.check.checker} checked it"
        return f"{self.status.capitalize()} by {self.check.checker}"


def find_check(
    checks: Iterable[FrameCheck], frame: int, taxon: str | None, stage: str | None, maxn: int
) -> MaxNCheck | None:
    """`checks` are those of the MaxN's video, oldest first. A later one overrides an earlier."""
    own = [each for each in checks if each.frame == frame and each.taxon == taxon]
    return MaxNCheck(own[-1], own[-1].count(stage) != maxn) if own else None
