"""Chains sightings from frame to frame, by where each fish was heading, its size and its colour."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import centres
from annotator.core.geometry.matching import match
from annotator.core.vision.detection.sightings import Sighting

MIN_GAP, MAX_GAP = 2, 20  # steps
PATIENCE = 0.3  # steps of waiting for each sighting
REACH = 0.5  # of a fish's size: the usual miss of a forecast
RESIZE = 0.5  # the usual change in the logarithm of a side
RECOLOUR = np.array([28.0, 8.0, 8.0])  # the usual change in Y, Cr and Cb
GAP_COST = 0.5  # times the logarithm of the wait
DOUBT_COST = 0.5  # for each log odds under -1, so that a fish does not fade into clutter
MIN_LIKENESS = 0.04
INERTIA = 0.5


@dataclass
class _Chain:
    seen: list[Sighting]
    velocity: Floats = field(default_factory=lambda: np.zeros(4))  # of the box, which keeps its size

    def is_lost(self, step: int) -> bool:
        """A fish that was followed for long is waited for longer, as it may be behind another."""
        patience = min(MAX_GAP, MIN_GAP + len(self.seen) * PATIENCE)
        return step - self.seen[-1].step - 1 > patience

    def add(self, sighting: Sighting) -> None:
        last = self.seen[-1]
        step = (centres(sighting.box) - centres(last.box)) / (sighting.step - last.step)
        self.velocity[:2] = INERTIA * self.velocity[:2] + (1 - INERTIA) * step
        self.seen.append(sighting)


def likeness(a: Floats, b: Floats) -> Floats:
    """From 0 to 1, for each box of `a` with each of `b`. Unlike overlap, it follows fish at 5 frames/s."""
    a, b = a[:, None], b[None, :]
    spans = (a[..., 2:] + b[..., 2:]) / 2
    spans = (spans + spans.mean(axis=2, keepdims=True)) / 2
    moved = (centres(a) - centres(b)) / (REACH * spans)
    resized = np.log(a[..., 2:] / b[..., 2:]) / RESIZE
    return np.exp(-(moved**2 + resized**2).sum(axis=2) / 2)


def chains(steps: Iterable[tuple[int, list[Sighting]]]) -> Iterator[list[Sighting]]:
    """Each fish's sightings, given as soon as it is lost."""
    live: list[_Chain] = []
    for step, found in steps:
        yield from (each.seen for each in live if each.is_lost(step))
        live = [each for each in live if not each.is_lost(step)]
        owners = _owners(live, found) if live and found else {}
        for i, sighting in enumerate(found):
            if i in owners:
                owners[i].add(sighting)
            else:
                live.append(_Chain([sighting]))
    yield from (each.seen for each in live)


def _owners(live: list[_Chain], found: list[Sighting]) -> dict[int, _Chain]:
    lasts = [each.seen[-1] for each in live]
    waits = found[0].step - np.array([each.step for each in lasts])[:, None]
    forecasts = (
        np.array([each.box for each in lasts]) + np.array([each.velocity for each in live]) * waits**0.7
    )
    recoloured = np.array([each.colour for each in lasts])[:, None] - np.array(
        [each.colour for each in found]
    )
    costs = ((recoloured / RECOLOUR) ** 2).sum(axis=2) / 2 + GAP_COST * np.log(waits)
    costs += DOUBT_COST * np.maximum(-np.array([each.odds for each in found]) - 1, 0)
    scores = likeness(forecasts, np.array([each.box for each in found])) * np.exp(-costs)
    rows, columns = match(scores, MIN_LIKENESS)
    return {column: live[row] for row, column in zip(rows.tolist(), columns.tolist(), strict=True)}
