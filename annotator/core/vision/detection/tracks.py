"""Turns blobs into tracks.

The best cut of each blob is a sighting. Sightings are chained from frame to frame by where each fish was
heading, its size and its colour. Each chain is then trimmed and smoothed, and its gaps are filled.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np
import scipy

from annotator.core.annotation import Contour, Floats, Ints, Origin, Track
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import box_centres
from annotator.core.linker import OpenChain, link_by_forecast
from annotator.core.vision.detection.background import Foreground, working_size
from annotator.core.vision.detection.blobs import BlobOutline, describe_blobs, find_blobs
from annotator.core.vision.detection.certainty import blob_odds, track_odds

MIN_ODDS = -4.5
SAME_FISH = 0.6  # of the smaller box, inside the other


@dataclass(frozen=True, slots=True)
class FrameSighting:
    """Something on one frame that may be a fish. Positions are in pixels of the working size."""

    step: int  # counts the pictures looked at: every frame, unless the footage is fast
    box: Floats
    outline: BlobOutline
    colour: Floats
    odds: float  # the log odds that this is a whole fish
    taxon: str | None = None  # from a detector that names what it sees


def find_sightings(step: int, foreground: Foreground) -> list[FrameSighting]:
    blobs = find_blobs(foreground)
    features, colours = describe_blobs(blobs, foreground)
    odds = blob_odds(features)
    return [
        FrameSighting(step, blobs.boxes[i].astype(np.float64), blobs.outlines[i], colours[i], float(odds[i]))
        for i in best_cuts(blobs.boxes, odds)
    ]


def best_cuts(boxes: Ints, odds: Floats) -> list[int]:
    """The positions of the likeliest blobs. One that contains or lies in a likelier one is left out."""
    order = np.argsort(-odds)[: np.count_nonzero(odds > MIN_ODDS)]
    low, sides = boxes[order, :2], boxes[order, 2:]
    shared = np.minimum((low + sides)[:, None], low + sides) - np.maximum(low[:, None], low)
    areas = sides.prod(axis=1)
    same = np.maximum(shared, 0).prod(axis=2) > SAME_FISH * np.minimum(areas[:, None], areas)
    beaten = np.zeros(len(order), dtype=bool)
    kept = []
    for rank, blob in enumerate(order.tolist()):
        if not beaten[rank]:
            kept.append(blob)
            beaten |= same[rank]
    return kept


MIN_GAP, MAX_GAP = 2, 20  # steps
WAIT_PER_SIGHTING = 0.3  # steps of waiting for each sighting
REACH = 0.5  # of a fish's size: the usual miss of a forecast
RESIZE = 0.5  # the usual change in the logarithm of a side
RECOLOUR = np.array([28.0, 8.0, 8.0])  # the usual change in Y, Cr and Cb
GAP_COST = 0.5  # times the logarithm of the wait
DOUBT_COST = 0.5  # for each log odds under -1, so that a fish does not fade into clutter
MIN_LIKENESS = 0.04
INERTIA = 0.5


def box_likeness(a: Floats, b: Floats) -> Floats:
    """How alike in position and size each box of `a` is to each of `b`, from 0 to 1.

    Unlike overlap, this still follows a fish at 5 frames a second.
    """
    a, b = a[:, None], b[None, :]
    spans = (a[..., 2:] + b[..., 2:]) / 2
    spans = (spans + spans.mean(axis=2, keepdims=True)) / 2
    moved = (box_centres(a) - box_centres(b)) / (REACH * spans)
    resized = np.log(a[..., 2:] / b[..., 2:]) / RESIZE
    return np.exp(-(moved**2 + resized**2).sum(axis=2) / 2)


def chain_sightings(steps: Iterable[tuple[int, list[FrameSighting]]]) -> Iterator[list[FrameSighting]]:
    """Yield each fish's sightings as soon as the fish is lost."""
    return link_by_forecast(
        steps,
        position_of=lambda sighting: box_centres(sighting.box),
        score_pairs=_score_sightings,
        min_score=MIN_LIKENESS,
        max_wait=_max_wait,
        momentum=INERTIA,
    )


def _max_wait(chain: OpenChain[FrameSighting]) -> float:
    """A fish that was followed for long is waited for longer, because it may be behind another."""
    return 1 + min(MAX_GAP, MIN_GAP + len(chain.items) * WAIT_PER_SIGHTING)


def _score_sightings(
    open_chains: Sequence[OpenChain[FrameSighting]], waits: Ints, sightings: Sequence[FrameSighting]
) -> Floats:
    """How well each sighting continues each chain, by forecast box, colour, wait and the sighting's odds."""
    lasts = [chain.items[-1] for chain in open_chains]
    forecasts = np.array([last.box for last in lasts])
    forecasts[:, :2] += np.array([chain.velocity for chain in open_chains]) * waits**0.7
    colours = np.array([each.colour for each in sightings])
    colour_changes = np.array([last.colour for last in lasts])[:, None] - colours
    costs = ((colour_changes / RECOLOUR) ** 2).sum(axis=2) / 2 + GAP_COST * np.log(waits)
    costs += DOUBT_COST * np.maximum(-np.array([each.odds for each in sightings]) - 1, 0)
    return box_likeness(forecasts, np.array([each.box for each in sightings])) * np.exp(-costs)


MIN_SIGHTINGS = 2
MIN_CERTAINTY = 0.1
FAINT_END = 1.5  # log odds under the track's best, at which its ends are cut off
SIZE_SMOOTHING = 1.5  # steps
PATH_SMOOTHING = 0.6
PADDING = 1.0  # pixels of the working size, between contour and box, for fins too faint to see
TOLERANCE = 0.01  # of a contour's length


def trim_chain(chain: list[FrameSighting]) -> list[FrameSighting]:
    odds = np.array([each.odds for each in chain])
    clear = np.flatnonzero(odds >= min(odds.max(), 0) - FAINT_END)
    return chain[clear[0] : clear[-1] + 1]


def track_features(chain: list[FrameSighting]) -> dict[str, float]:
    boxes, odds = np.array([each.box for each in chain]), np.array([each.odds for each in chain])
    travel = np.hypot(*np.ptp(box_centres(boxes), axis=0)) / np.sqrt(boxes[:, 2:].prod(axis=1)).mean()
    return {
        "odds": float(odds.mean()),
        "best": float(np.quantile(odds, 0.9)),
        "length": float(np.log(min(len(chain), 30))),
        "travel": float(np.log(min(travel, 2) + 0.1)),
        "unsteady": float(np.abs(np.diff(np.log(boxes[:, 2:]), axis=0)).mean()),
        "gaps": 1 - len(chain) / (chain[-1].step - chain[0].step + 1),
    }


def smooth_boxes(chain: list[FrameSighting]) -> Floats:
    """A box for every step from the first sighting to the last."""
    seen, boxes = np.array([each.step for each in chain]), np.array([each.box for each in chain])
    frames = np.arange(seen[0], seen[-1] + 1)
    rows = [np.interp(frames, seen, column) for column in np.hstack([box_centres(boxes), boxes[:, 2:]]).T]
    trust = np.interp(frames, seen, scipy.special.expit([each.odds for each in chain]))
    path = scipy.ndimage.gaussian_filter1d(rows[:2], PATH_SMOOTHING, mode="nearest")
    sides = scipy.ndimage.gaussian_filter1d(rows[2:] * trust, SIZE_SMOOTHING)
    sides /= scipy.ndimage.gaussian_filter1d(trust, SIZE_SMOOTHING)
    sides += 2 * PADDING
    return np.vstack([path - sides / 2, sides]).T


def chain_to_track(
    chain: list[FrameSighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """Turn a chain of sightings into a track in pixels of the full frame, or None if it is unlikely."""
    chain = trim_chain(chain)
    if len(chain) < MIN_SIGHTINGS:
        return None
    odds = track_odds(track_features(chain))
    if scipy.special.expit(odds) < MIN_CERTAINTY:
        return None
    seen = np.array([each.step for each in chain]) * stride
    frames = np.arange(seen[0], seen[-1] + stride)
    boxes = np.column_stack([np.interp(frames, frames[::stride], column) for column in smooth_boxes(chain).T])
    boxes *= np.tile(np.divide(size, working), 2)
    low, high = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, :2] + boxes[:, 2:], size)
    boxes = np.hstack([low, high - low])
    rings = [_simplify_outline(each.outline) for each in chain]
    latest = np.searchsorted(seen, frames, side="right") - 1
    bodies = boxes + PADDING * size[0] / working[0] * np.array([1, 1, -2, -2])
    bodies = np.where(bodies[:, 2:].min(axis=1, keepdims=True) > 0, bodies, boxes)
    fitted = [contours.fit_to_box(rings[i], body) for i, body in zip(latest, bodies, strict=True)]
    # Each frame's certainty varies around the whole track's, so that doubtful frames can be shown.
    own = np.interp(frames, seen, [each.odds for each in chain]) - (frames - seen[latest] >= stride)
    certainty = scipy.special.expit(odds + (own - own.mean()) / 4)
    return Track.of(frames, boxes, fitted, origins=Origin.MACHINE, certainty=certainty)


def sighting_to_track(sighting: FrameSighting, size: tuple[int, int]) -> Track | None:
    """A track of one object, on the frame that is the sighting's step, or None if it is unlikely."""
    if (certainty := scipy.special.expit(sighting.odds)) < MIN_CERTAINTY:
        return None
    box = sighting.box * np.tile(np.divide(size, working_size(size)), 2)
    ring = contours.fit_to_box(_simplify_outline(sighting.outline), box) if len(sighting.outline) else None
    return Track.of(
        [sighting.step], box, [ring], origins=Origin.MACHINE, certainty=certainty, taxon=sighting.taxon
    )


def split_at_gaps(chain: list[FrameSighting]) -> Iterator[list[FrameSighting]]:
    for _, run in groupby(enumerate(chain), lambda each: each[1].step - each[0]):
        yield [sighting for _, sighting in run]


def _simplify_outline(outline: BlobOutline) -> Contour:
    ring = cv2.approxPolyDP(outline, max(0.8, TOLERANCE * len(outline)), closed=True)[:, 0]
    return (ring if len(ring) >= 3 else cv2.convexHull(outline)[:, 0]).astype(np.float64)
