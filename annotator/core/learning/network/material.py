"""Draws the frames and fish to learn from, as many as fit in memory whatever the amount of footage."""

from collections import defaultdict
from collections.abc import Sequence, Sized
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.errors import InputError
from annotator.core.learning.network.pictures import PATCH, close_view, motion
from annotator.core.learning.values import Example, LabelledCrop
from annotator.core.progress import Progress, share
from annotator.core.video.reader import RGB
from annotator.core.vision.detection.background import Image, foregrounds, working_size

MAX_PIXELS = 3000 * 320 * 240  # of all the frames kept, at four bytes each
MAX_PATCHES = 9000
EMPTY_WEIGHT = 0.3  # of a frame with no fish, against one with some
MOST_EMPTY = 0.5  # the weight of all frames with no fish, against all those with some
CROP_FISH = 0.55  # the share of a labelled crop's sides that its fish usually spans
EVENNESS = 0.6  # 0 draws species as often as they were seen, and 1 all equally
SAME_VIDEO = 0.4  # the same, for the videos in which one species was seen
NO_BOXES = "There are no boxes to learn from. Draw boxes or contours on some fish first."


@dataclass(frozen=True, eq=False)
class Scene:
    """One frame at the working size."""

    picture: RGB
    motion: Image
    boxes: Floats


@dataclass(frozen=True, eq=False)
class Patch:
    picture: RGB
    taxon: str
    weight: float  # how often to show it


def scenes(
    examples: Sequence[Example], most: int, rng: np.random.Generator, progress: Progress
) -> list[Scene]:
    """Draw up to `most` frames to train the finder on, favouring those with fish."""
    marked = [_boxes_by_frame(example) for example in examples]
    frames = [_teachable(example, boxes) for example, boxes in zip(examples, marked, strict=True)]
    empty = np.concatenate([~np.isin(each, list(boxes)) for each, boxes in zip(frames, marked, strict=True)])
    if empty.all():
        raise InputError(NO_BOXES)
    weights = _divided(favouring_fish(np.where(empty, EMPTY_WEIGHT, 1), empty), frames)
    pixels = max(np.prod(working_size(example.footage.size)) for example in examples)
    drawn = _drawn(weights, min(most, int(MAX_PIXELS // pixels)), rng)
    found, total = [], sum(map(len, drawn))
    for example, boxes, numbers, rows in zip(examples, marked, frames, drawn, strict=True):
        scale = np.tile(np.divide(working_size(example.footage.size), example.footage.size), 2)
        for number, seen in foregrounds(example.footage, numbers[rows].tolist()):
            found.append(Scene(seen.frame, motion(seen), np.reshape(boxes.get(number, []), (-1, 4)) * scale))
            progress(len(found) / total)
    return found


def patches(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop],
    most: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Patch]:
    """Draw up to `most` close views of named fish to train the namer on.

    Rare species get more weight, and so do videos in which a species is seen only briefly.
    """
    named = [_named(example) for example in examples]
    taxa = [[taxon for _, _, taxon in each] for each in named] + [[crop.taxon for crop in crops]]
    weights = _evened(taxa)
    drawn = _drawn(weights, min(most, MAX_PATCHES), rng)
    views: list[list[RGB]] = []
    for place, (example, fish, rows) in enumerate(zip(examples, named, drawn, strict=False)):
        step = share(progress, place / len(examples), (place + 1) / len(examples))
        views.append([])
        for row, (_, frame) in zip(rows, example.footage.read(fish[row][0] for row in rows), strict=True):
            views[-1].append(close_view(frame, fish[row][1], PATCH))
            step(len(views[-1]) / len(rows))
    views.append([_crop_view(crops[row].picture) for row in drawn[-1]])
    kept = [[names[row] for row in rows] for names, rows in zip(taxa, drawn, strict=True)]
    return [
        Patch(*each)
        for source in zip(views, kept, _evened(kept), strict=True)
        for each in zip(*source, strict=True)
    ]


def favouring_fish(weights: Floats, empty: Bools) -> Floats:
    """Lower the weights of empty frames if need be, so that hours of water do not swamp a few fish."""
    excess = weights[empty].sum() / (MOST_EMPTY * weights[~empty].sum())
    return np.where(empty, weights / max(excess, 1), weights)


def _boxes_by_frame(example: Example) -> dict[int, list[Floats]]:
    boxes = defaultdict(list)
    for track in example.annotation.tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            boxes[frame].append(box)
    return dict(boxes)


def _teachable(example: Example, boxes: dict[int, list[Floats]]) -> Ints:
    """The frames to learn from. Those with a click are left out, or that fish would be learned as water."""
    frames = example.annotation.coverage.frames()
    clicked = [frame for frame, each in boxes.items() if not np.array(each)[:, 2:].all()]
    return frames[(frames < len(example.footage)) & ~np.isin(frames, clicked)]


def _named(example: Example) -> list[tuple[int, Floats, str]]:
    """The frame, box and taxon of every named fish in the picture, in the order of frames."""
    found = []
    for track in example.annotation.tracks:
        low, sides = track.boxes[:, :2], track.boxes[:, 2:]
        middles = low + sides / 2
        usable = example.annotation.coverage.contains(track.frames) & (track.frames < len(example.footage))
        usable &= ((sides > 0) & (middles >= 0) & (middles < example.footage.size)).all(axis=1)
        if taxon := track.taxon:
            found += [(int(track.frames[row]), track.boxes[row], taxon) for row in np.flatnonzero(usable)]
    return sorted(found, key=lambda each: each[0])


def _crop_view(picture: RGB) -> RGB:
    sides = np.array(picture.shape[1::-1], np.float64)
    return close_view(picture, np.concatenate([sides * (1 - CROP_FISH) / 2, sides * CROP_FISH]), PATCH)


def _evened(sources: Sequence[Sequence[str]]) -> list[Floats]:
    """A weight for each fish of each source, which partly evens out the species and their videos."""
    weights = [_counts(np.ones(len(taxa)), taxa) ** -SAME_VIDEO for taxa in sources]
    every = np.concatenate(weights)
    every /= _counts(every, [taxon for taxa in sources for taxon in taxa]) ** EVENNESS
    return _divided(every, sources)


def _counts(weights: Floats, taxa: Sequence[str]) -> Floats:
    """For each row, the total weight of its taxon."""
    numbers = np.unique(np.array(taxa, str), return_inverse=True)[1]
    return np.bincount(numbers, weights)[numbers].astype(np.float64)


def _drawn(weights: Sequence[Floats], count: int, rng: np.random.Generator) -> list[Ints]:
    """Draw `count` rows from all the sources together, by weight and without replacement.

    Returns each source's chosen rows in rising order.
    """
    every = np.concatenate(weights)
    chosen = np.zeros(len(every), bool)
    chosen[np.argsort(rng.exponential(size=len(every)) / every)[:count]] = True
    return [np.flatnonzero(part) for part in _divided(chosen, weights)]


def _divided(every: NDArray, sources: Sequence[Sized]) -> list[NDArray]:
    return np.split(every, np.cumsum([len(each) for each in sources])[:-1])
