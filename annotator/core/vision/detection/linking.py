"""Chains sightings from frame to frame, by where each fish was heading, its size and its colour."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.geometry.boxes import centres
from annotator.core.linking import OpenChain, link_by_forecast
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


def likeness(a: Floats, b: Floats) -> Floats:
    """How alike in position and size each box of `a` is to each of `b`, from 0 to 1.

    Unlike overlap, this still follows a fish at 5 frames a second.
    """
    a, b = a[:, None], b[None, :]
    spans = (a[..., 2:] + b[..., 2:]) / 2
    spans = (spans + spans.mean(axis=2, keepdims=True)) / 2
    moved = (centres(a) - centres(b)) / (REACH * spans)
    resized = np.log(a[..., 2:] / b[..., 2:]) / RESIZE
    return np.exp(-(moved**2 + resized**2).sum(axis=2) / 2)


def chains(steps: Iterable[tuple[int, list[Sighting]]]) -> Iterator[list[Sighting]]:
    """Yield each fish's sightings as soon as the fish is lost."""
    return link_by_forecast(
        steps,
        position_of=lambda sighting: centres(sighting.box),
        score_pairs=_score_sightings,
        min_score=MIN_LIKENESS,
        max_wait=_max_wait,
        momentum=INERTIA,
    )


def _max_wait(chain: OpenChain[Sighting]) -> float:
    """A fish that was followed for long is waited for longer, because it may be behind another."""
    return 1 + min(MAX_GAP, MIN_GAP + len(chain.items) * PATIENCE)


def _score_sightings(
    open_chains: Sequence[OpenChain[Sighting]], waits: Ints, sightings: Sequence[Sighting]
) -> Floats:
    """How well each sighting continues each chain, by forecast box, colour, wait and the sighting's odds."""
    lasts = [chain.items[-1] for chain in open_chains]
    forecasts = np.array([last.box for last in lasts])
    forecasts[:, :2] += np.array([chain.velocity for chain in open_chains]) * waits**0.7
    colours = np.array([each.colour for each in sightings])
    colour_changes = np.array([last.colour for last in lasts])[:, None] - colours
    costs = ((colour_changes / RECOLOUR) ** 2).sum(axis=2) / 2 + GAP_COST * np.log(waits)
    costs += DOUBT_COST * np.maximum(-np.array([each.odds for each in sightings]) - 1, 0)
    return likeness(forecasts, np.array([each.box for each in sightings])) * np.exp(-costs)
