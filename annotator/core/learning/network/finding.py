"""Turns the finder's scores into sightings, and a chain of sightings into a track."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from annotator.core.annotation import Floats, Origin, Track
from annotator.core.coverage import Coverage
from annotator.core.geometry.boxes import centres, iou_matrix
from annotator.core.learning.network import layers
from annotator.core.learning.network.pictures import motion
from annotator.core.vision.detection.background import Foreground
from annotator.core.vision.detection.sightings import Sighting
from annotator.core.vision.models import to_doubles, to_tensor

MIN_SCORE = 0.2
MAX_CELLS = 1500  # the likeliest are kept, which bounds the work on a frame of noise
# A box is dropped if its IoU with a fish's best box reaches the first, and averaged in from the second.
SAME_FISH, AGREEING = 0.4, 0.55
EVEN_SCORE, ODDS_PER_SCORE = 0.48, 10  # the score that is a certainty of a half, and the slope there
MISSED_ODDS = -2.0  # on a step of a chain with no sighting
BRIEF = 1.5  # log odds against a chain of one step, and a tenth of that against one of ten
FADING = 0.7  # log odds under its best, at which a chain that is never likely is cut off
SMOOTHING, PATH_SMOOTHING = 1.0, 0.4  # steps
MAX_DIP = 2  # steps for which a fish may be unclear and leave no gap
MIN_CERTAINTY = 0.1
NO_OUTLINE = np.empty((0, 2), np.int32)


def sightings(finder: layers.Finder, step: int, foreground: Foreground) -> list[Sighting]:
    with torch.inference_mode(), layers.autocast():
        odds, corners = finder(to_tensor(foreground.frame[None]), to_tensor(motion(foreground)[None]))
    size = foreground.strength.shape[::-1]
    boxes, scores = distinct(to_doubles(corners[0]), expit(to_doubles(odds[0])), size)
    return [
        Sighting(step, box, NO_OUTLINE, _colour(foreground, box), ODDS_PER_SCORE * (score - EVEN_SCORE))
        for box, score in zip(boxes, scores, strict=True)
    ]


def distinct(corners: Floats, scores: Floats, size: tuple[int, ...]) -> tuple[list[Floats], list[float]]:
    """Merge the boxes of all the cells that saw one fish, and return a box and a score for each fish."""
    low, high = np.hsplit(corners.clip(0, np.tile(size, 2)), 2)
    usable = np.flatnonzero((scores >= MIN_SCORE) & (high - low >= 1).all(axis=1))
    order = usable[np.argsort(-scores[usable])[:MAX_CELLS]]
    boxes, scores = np.hstack([low, high - low])[order], scores[order]
    free = np.ones(len(order), bool)
    found, best = [], []
    while free.any():
        first = int(free.argmax())
        overlaps = iou_matrix(boxes[first, None], boxes)[0]
        found.append(np.average(boxes, axis=0, weights=(free & (overlaps >= AGREEING)) * scores**2))
        best.append(float(scores[first]))
        free &= overlaps < SAME_FISH
    return found, best


def track_of(
    chain: list[Sighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """Turn a chain of sightings into a track, or None if it is unlikely to be a fish.

    The track has only the frames where the fish is clear, and is in pixels of the full frame.
    """
    seen, boxes = np.array([each.step for each in chain]), np.array([each.box for each in chain])
    steps = np.arange(seen[0], seen[-1] + 1)
    odds = np.full(len(steps), MISSED_ODDS)
    odds[seen - seen[0]] = [each.odds for each in chain]
    odds = _smooth(odds, SMOOTHING) - BRIEF / len(steps)
    clear = np.flatnonzero(odds >= (0 if odds.max() >= 0 else odds.max() - FADING))
    runs = np.split(clear + seen[0], np.flatnonzero(np.diff(clear) > MAX_DIP + 1) + 1)
    frames = Coverage.of((run[0] * stride, (run[-1] + 1) * stride) for run in runs).frames()
    certainty = expit(np.interp(frames, steps * stride, odds))
    if certainty.mean() < MIN_CERTAINTY:
        return None

    def along(columns: Floats, smoothing: float) -> Floats:
        smooth = (_smooth(np.interp(steps, seen, column), smoothing) for column in columns.T)
        return np.column_stack([np.interp(frames, steps * stride, each) for each in smooth]) * size / working

    middles, sides = along(centres(boxes), PATH_SMOOTHING), along(boxes[:, 2:], SMOOTHING)
    low, high = np.maximum(middles - sides / 2, 0), np.minimum(middles + sides / 2, size)
    return Track.of(frames, np.hstack([low, high - low]), origins=Origin.MACHINE, certainty=certainty)


def _smooth(values: Floats, steps: float) -> Floats:
    return gaussian_filter1d(values, steps, mode="nearest")


def _colour(foreground: Foreground, box: Floats) -> Floats:
    (left, top), (right, bottom) = (centres(box) + np.outer([-0.2, 0.2], box[2:])).astype(int)
    return foreground.picture[top : bottom + 1, left : right + 1].mean(axis=(0, 1))
