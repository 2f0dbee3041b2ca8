"""Turns the finder's scores into sightings, and a chain of sightings into a track."""

import numpy as np
import torch
from scipy.special import expit

from annotator.core.annotation import Floats, Origin, Track
from annotator.core.geometry.boxes import centres, iou_matrix
from annotator.core.learning.network import layers
from annotator.core.learning.network.pictures import motion
from annotator.core.vision.detection.background import Foreground
from annotator.core.vision.detection.sightings import Sighting

MIN_SCORE = 0.2
MAX_CELLS = 1500  # the likeliest are kept, which bounds the work on a frame of noise
SAME_FISH, AGREEING = 0.4, 0.55  # IoUs with a fish's best box: to be dropped, and to be averaged with it
EVEN_SCORE, ODDS_PER_SCORE = 0.42, 12  # the score of a fish as likely as not, and the slope there
CLEAR_SCORE = 0.38
SMOOTHING = 0.6
MIN_CERTAINTY = 0.1
NO_OUTLINE = np.empty((0, 2), np.int32)


def sightings(finder: layers.Finder, step: int, seen: Foreground) -> list[Sighting]:
    with torch.inference_mode(), layers.autocast():
        odds, corners = finder(layers.tensor(seen.frame[None]), layers.tensor(motion(seen)[None]))
    size = seen.strength.shape[::-1]
    boxes, scores = distinct(corners[0].double().cpu().numpy(), expit(odds[0].double().cpu().numpy()), size)
    return [
        Sighting(step, box, NO_OUTLINE, _colour(seen, box), ODDS_PER_SCORE * (score - EVEN_SCORE))
        for box, score in zip(boxes, scores, strict=True)
    ]


def distinct(corners: Floats, scores: Floats, size: tuple[int, ...]) -> tuple[list[Floats], list[float]]:
    """One box and score for each fish, from those of all the cells that saw it."""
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
    odds = np.array([each.odds for each in chain])
    clear = np.flatnonzero(odds >= min(odds.max(), 0) - 0.5)
    chain = chain[clear[0] : clear[-1] + 1]
    seen = np.array([each.step for each in chain]) * stride
    frames = np.arange(seen[0], seen[-1] + stride)
    boxes = np.column_stack([np.interp(frames, seen, c) for c in np.array([each.box for each in chain]).T])
    certainty = expit(np.interp(frames, seen, [each.odds for each in chain]))
    if certainty.mean() < MIN_CERTAINTY:
        return None
    return Track.of(
        frames, boxes * np.tile(np.divide(size, working), 2), origins=Origin.MACHINE, certainty=certainty
    )


def _colour(seen: Foreground, box: Floats) -> Floats:
    (left, top), (right, bottom) = (centres(box) + np.outer([-0.2, 0.2], box[2:])).astype(int)
    return seen.picture[top : bottom + 1, left : right + 1].mean(axis=(0, 1))
