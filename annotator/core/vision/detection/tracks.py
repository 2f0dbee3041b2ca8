"""Turns a chain of sightings into a track: trimmed, smoothed, with its gaps filled."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from annotator.core.annotation import Contour, Floats, Origin, Track
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import centres
from annotator.core.vision.detection.blobs import Outline
from annotator.core.vision.detection.certainty import track_odds
from annotator.core.vision.detection.sightings import Sighting

MIN_SIGHTINGS = 2
MIN_CERTAINTY = 0.1
FAINT_END = 1.5  # log odds under the track's best, at which its ends are cut off
SIZE_SMOOTHING = 1.5  # steps
PATH_SMOOTHING = 0.6
PADDING = 1.0  # pixels of the working size, between contour and box, for fins too faint to see
TOLERANCE = 0.01  # of a contour's length


def trimmed(chain: list[Sighting]) -> list[Sighting]:
    odds = np.array([each.odds for each in chain])
    clear = np.flatnonzero(odds >= min(odds.max(), 0) - FAINT_END)
    return chain[clear[0] : clear[-1] + 1]


def track_features(chain: list[Sighting]) -> dict[str, float]:
    boxes, odds = np.array([each.box for each in chain]), np.array([each.odds for each in chain])
    travel = np.hypot(*np.ptp(centres(boxes), axis=0)) / np.sqrt(boxes[:, 2:].prod(axis=1)).mean()
    return {
        "odds": float(odds.mean()),
        "best": float(np.quantile(odds, 0.9)),
        "length": float(np.log(min(len(chain), 30))),
        "travel": float(np.log(min(travel, 2) + 0.1)),
        "unsteady": float(np.abs(np.diff(np.log(boxes[:, 2:]), axis=0)).mean()),
        "gaps": 1 - len(chain) / (chain[-1].step - chain[0].step + 1),
    }


def smoothed(chain: list[Sighting]) -> Floats:
    """A box for every step from the first sighting to the last."""
    seen, boxes = np.array([each.step for each in chain]), np.array([each.box for each in chain])
    frames = np.arange(seen[0], seen[-1] + 1)
    rows = [np.interp(frames, seen, column) for column in np.hstack([centres(boxes), boxes[:, 2:]]).T]
    trust = np.interp(frames, seen, expit([each.odds for each in chain]))
    path = gaussian_filter1d(rows[:2], PATH_SMOOTHING, mode="nearest")
    sides = gaussian_filter1d(rows[2:] * trust, SIZE_SMOOTHING) / gaussian_filter1d(trust, SIZE_SMOOTHING)
    sides += 2 * PADDING
    return np.vstack([path - sides / 2, sides]).T


def track_of(
    chain: list[Sighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """Turn a chain of sightings into a track in pixels of the full frame, or None if it is unlikely."""
    chain = trimmed(chain)
    if len(chain) < MIN_SIGHTINGS:
        return None
    odds = track_odds(track_features(chain))
    if expit(odds) < MIN_CERTAINTY:
        return None
    seen = np.array([each.step for each in chain]) * stride
    frames = np.arange(seen[0], seen[-1] + stride)
    boxes = np.column_stack([np.interp(frames, frames[::stride], column) for column in smoothed(chain).T])
    boxes *= np.tile(np.divide(size, working), 2)
    low, high = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, :2] + boxes[:, 2:], size)
    boxes = np.hstack([low, high - low])
    rings = [_simplified(each.outline) for each in chain]
    latest = np.searchsorted(seen, frames, side="right") - 1
    bodies = boxes + PADDING * size[0] / working[0] * np.array([1, 1, -2, -2])
    bodies = np.where(bodies[:, 2:].min(axis=1, keepdims=True) > 0, bodies, boxes)
    fitted = [contours.fit(rings[i], body) for i, body in zip(latest, bodies, strict=True)]
    # Each frame's certainty varies around the whole track's, so that doubtful frames can be shown.
    own = np.interp(frames, seen, [each.odds for each in chain]) - (frames - seen[latest] >= stride)
    certainty = expit(odds + (own - own.mean()) / 4)
    return Track.of(frames, boxes, fitted, origins=Origin.MACHINE, certainty=certainty)


def _simplified(outline: Outline) -> Contour:
    ring = cv2.approxPolyDP(outline, max(0.8, TOLERANCE * len(outline)), closed=True)[:, 0]
    return (ring if len(ring) >= 3 else cv2.convexHull(outline)[:, 0]).astype(np.float64)
