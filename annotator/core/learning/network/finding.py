"""The first pass over footage: the finder's scores become sightings, and their chains rough tracks."""

import numpy as np
import torch
from scipy.special import expit

from annotator.core.annotation import Floats, Ints, Origin, Track
from annotator.core.geometry.boxes import box_centres, iou_matrix
from annotator.core.learning.network import layers
from annotator.core.learning.network.samples import blank_motion, motion_image, shrink_image
from annotator.core.video.reader import RGB
from annotator.core.vision.detection.background import Foreground, Image
from annotator.core.vision.detection.tracks import FrameSighting
from annotator.core.vision.pretrained import to_doubles, to_tensor

MIN_SCORE = 0.2
MAX_CELLS = 1500  # the likeliest are kept, which bounds the work on a frame of noise
# A box is dropped if its IoU with a fish's best box reaches the first, and averaged in from the second.
SAME_FISH, AGREEING = 0.4, 0.55
EVEN_SCORE, ODDS_PER_SCORE = 0.48, 10  # the score that is a certainty of a half, and the slope there
MISSED_ODDS = -3.0  # on a step of a chain with no sighting
FAINT_ODDS = -2.0  # under which the ends of a chain are not worth a close look
HOPELESS_ODDS = -1.5  # and a whole chain, if that is its best
NO_OUTLINE = np.empty((0, 2), np.int32)


def score_to_odds(score: Floats) -> Floats:
    return ODDS_PER_SCORE * (score - EVEN_SCORE)


def frame_sightings(finder: layers.FishFinder, step: int, foreground: Foreground) -> list[FrameSighting]:
    """The sightings on a frame of a video. Where its background cannot be trusted, motion is not used."""
    motion = blank_motion(foreground.frame) if foreground.spoilt else motion_image(foreground)
    boxes, scores = find_boxes(finder, foreground.frame, motion)
    return [
        FrameSighting(step, box, NO_OUTLINE, _middle_colour(foreground, box), odds)
        for box, odds in zip(boxes, score_to_odds(scores).tolist(), strict=True)
    ]


def picture_sightings(finder: layers.FishFinder, frame: int, picture: RGB) -> list[FrameSighting]:
    """The sightings on a picture of an image set. They are never linked, so they need no colour."""
    boxes, scores = find_boxes(finder, picture, blank_motion(picture))
    return [
        FrameSighting(frame, box, NO_OUTLINE, np.zeros(3), odds)
        for box, odds in zip(boxes, score_to_odds(scores).tolist(), strict=True)
    ]


def find_boxes(finder: layers.FishFinder, picture: RGB, motion: Image) -> tuple[Floats, Floats]:
    """A box and a score for each fish in a picture of the working size."""
    with torch.inference_mode(), layers.fast_autocast():
        odds, corners = finder(to_tensor(shrink_image(picture, finder.shrink)[None]), to_tensor(motion[None]))
    return merge_cell_boxes(to_doubles(corners[0]), expit(to_doubles(odds[0])), picture.shape[1::-1])


def merge_cell_boxes(corners: Floats, scores: Floats, size: tuple[int, ...]) -> tuple[Floats, Floats]:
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
    return np.reshape(found, (-1, 4)), np.array(best)


def rough_track(
    chain: list[FrameSighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """Every frame on which a chain's fish may be, or None if it is surely no fish.

    The frames that were skipped are filled in, also those just before and after it. The boxes are in pixels
    of the full frame.
    """
    if max(each.odds for each in chain) < HOPELESS_ODDS:
        return None
    plain = np.flatnonzero([each.odds >= FAINT_ODDS for each in chain])
    steps, odds, boxes = chain_steps(chain[plain[0] : plain[-1] + 1], MISSED_ODDS)
    frames = np.arange(max(0, steps[0] * stride - stride // 2), steps[-1] * stride + stride // 2 + 1)
    boxes = np.column_stack([np.interp(frames, steps * stride, column) for column in boxes.T])
    certainty = expit(np.interp(frames, steps * stride, odds))
    return Track.of(
        frames, boxes * np.tile(np.divide(size, working), 2), origins=Origin.MACHINE, certainty=certainty
    )


def chain_steps(chain: list[FrameSighting], missed_odds: float) -> tuple[Ints, Floats, Floats]:
    """Every step from a chain's first sighting to its last, and the odds and the box on each."""
    seen, boxes = np.array([each.step for each in chain]), np.array([each.box for each in chain])
    steps = np.arange(seen[0], seen[-1] + 1)
    odds = np.full(len(steps), missed_odds)
    odds[seen - seen[0]] = [each.odds for each in chain]
    return steps, odds, np.column_stack([np.interp(steps, seen, column) for column in boxes.T])


def _middle_colour(foreground: Foreground, box: Floats) -> Floats:
    (left, top), (right, bottom) = (box_centres(box) + np.outer([-0.2, 0.2], box[2:])).astype(int)
    return foreground.picture[top : bottom + 1, left : right + 1].mean(axis=(0, 1))
