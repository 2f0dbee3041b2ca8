"""How far each MaxN could move if the open disputes went the other way."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annotator.core.annotation import Ints
from annotator.core.survey.maxn import Bounds, Window, totals


class Stake(NamedTuple):
    """Fish of one taxon that a dispute could add to some frames or, if negative, take from them."""

    taxon: str | None
    frames: Ints
    fish: Ints


class Counts:
    """How many fish of each taxon are on each analysed frame."""

    def __init__(self, seen: Iterable[tuple[str | None, Ints, Ints]], window: Window) -> None:
        self._window = window
        self._totals = {taxon: (at, fish * window.contains(at)) for taxon, (at, fish) in totals(seen).items()}
        self.maxns = {taxon: int(fish.max(initial=0)) for taxon, (_, fish) in self._totals.items()}

    def with_stakes(self, stakes: Iterable[Stake]) -> "Counts":
        return Counts([*((taxon, *own) for taxon, own in self._totals.items()), *stakes], self._window)

    def most_on(self, stake: Stake) -> int:
        """The highest count on the frames of a stake. The stake's frames must be among those counted."""
        frames, fish = self._totals[stake.taxon]
        return int(fish[frames.searchsorted(stake.frames)].max(initial=0))


def weigh(counts: Counts, stakes: Sequence[Stake]) -> tuple[dict[str | None, Bounds], list[bool]]:
    """The least and the most that each unsettled MaxN could be, and for each stake whether it matters."""
    high = counts.with_stakes(stake for stake in stakes if stake.fish[0] > 0)
    low = counts.with_stakes(stake for stake in stakes if stake.fish[0] < 0)
    bounds = {
        taxon: Bounds(low.maxns.get(taxon, 0), most)
        for taxon, most in high.maxns.items()
        if most != low.maxns.get(taxon, 0)
    }

    def matters(stake: Stake) -> bool:
        if stake.taxon not in bounds:
            return False
        if stake.fish[0] > 0:
            return high.most_on(stake) > counts.maxns.get(stake.taxon, 0)
        return counts.most_on(stake) > low.maxns[stake.taxon] < counts.maxns[stake.taxon]

    return bounds, [matters(stake) for stake in stakes]
