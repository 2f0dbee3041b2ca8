"""What the networks are shown: whole frames with their motion, and close views of single fish.

For training, it draws as many of them as fit in memory, whatever the amount of footage. It needs no torch.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres, iou_matrix
from annotator.core.learning.model import Example, LabelledCrop
from annotator.core.progress import Progress, sub_progress
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection.background import Foreground, Image, read_foregrounds, working_size
from annotator.core.vision.detection.single_pictures import read_working_pictures

VIEW = 64  # pixels on a side
VIEW_SPAN = 1.35  # times a box's longer side
PATCH = 96  # a view with room round it, to be moved and turned in
_LEVELS = np.rint(46 * np.log1p(np.arange(256) / 4) * 4 / 3).clip(0, 255).astype(np.uint8)
_CHANGES = np.arange(-128, 128)
_SOFTENED = np.rint(128 + 30 * np.sign(_CHANGES) * np.log1p(np.abs(_CHANGES) / 3)).astype(np.uint8)


def motion_image(foreground: Foreground) -> Image:
    """An image of what moves, at half the working size.

    Three channels hold the change from the background in Y, Cr and Cb, with 128 for no change. The fourth
    holds how unusual that change is. All are on a logarithmic scale, so that faint and bold fish look alike.
    """
    change = cv2.addWeighted(foreground.picture, 1, foreground.expected, -1, 128)
    both = cv2.merge([cv2.LUT(change, _SOFTENED), cv2.LUT(foreground.strength, _LEVELS)])
    return shrink_image(np.asarray(both), 2)


def shrink_image(image: Image, times: int) -> Image:
    """The image with sides that are `times` shorter, rounded up."""
    height, width = image.shape[:2]
    size = (-(-width // times), -(-height // times))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


NO_MOTION = (128, 128, 128, 0)


def blank_motion(picture: RGB) -> Image:
    """The motion image of a picture with nothing to be compared with."""
    height, width = picture.shape[:2]
    return np.broadcast_to(np.array(NO_MOTION, np.uint8), (-(-height // 2), -(-width // 2), 4)).copy()


def view_square(box: Floats, side: int = VIEW) -> Floats:
    """The box that a close view shows. A larger `side` adds margin, and the fish keeps its size."""
    span = max(2, round(box[2:].max() * VIEW_SPAN * side / VIEW))
    return np.array([*(box_centres(box) - span / 2), span, span])


def close_view(picture: RGB, box: Floats, side: int = VIEW) -> RGB:
    """A square picture centred on the box."""
    span = int(view_square(box, side)[2])
    square = cv2.getRectSubPix(picture, (span, span), (box_centres(box) - 0.5).tolist())
    method = cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(square, (side, side), interpolation=method))


def read_close_views(footage: Footage, fish: Iterable[tuple[int, Floats]], side: int = VIEW) -> Iterator[RGB]:
    """A close view of each (frame, box). They must be in the order of frames, and each frame is read once."""
    with footage.reader() as read_frame:
        for frame, on_frame in groupby(fish, itemgetter(0)):
            picture = read_frame(frame)
            yield from (close_view(picture, box, side) for _, box in on_frame)


MAX_PIXELS = 3000 * 320 * 240  # of all the frames kept, at four bytes each
MAX_PATCHES = 9000
EMPTY_WEIGHT = 0.3  # of a frame with no fish, against one with some
MOST_EMPTY = 0.5  # the weight of all frames with no fish, against all those with some
CROP_FISH = 0.55  # the share of a labelled crop's sides that its fish usually spans
EVENNESS = 0.6  # 0 draws species as often as they were seen, and 1 all equally
SAME_VIDEO = 0.4  # the same, for the videos in which one species was seen
MAX_RARITY = 5.0
NO_BOXES = "There are no boxes to learn from. Draw boxes or contours on some fish first."


@dataclass(frozen=True, eq=False)
class TrainingScene:
    """One frame at the working size."""

    picture: RGB
    motion: Image
    boxes: Floats
    source: tuple[Footage, int] | None = None  # the footage and frame, unless this is a window
    rarity: float = 1  # of the rarest species on it

    @property
    def is_from_set(self) -> bool:
        return self.source is not None and not self.source[0].kind.frames_are_linked


@dataclass(frozen=True, eq=False)
class TrainingPatch:
    picture: RGB
    taxon: str
    weight: float  # how often to show it


@dataclass(frozen=True, eq=False)
class CandidatePatch:
    """A close view of something that the finder took for a fish."""

    picture: RGB
    boxes: Floats  # that fish's true box, in pixels of the patch, or no row if it is a false alarm


def draw_scenes(
    examples: Sequence[Example], most: int, rng: np.random.Generator, progress: Progress
) -> list[TrainingScene]:
    """Draw up to `most` frames to train the finder on, favouring those with fish."""
    marked = [_boxes_by_frame(example) for example in examples]
    frames = [_usable_frames(example, boxes) for example, boxes in zip(examples, marked, strict=True)]
    empty = np.concatenate([~np.isin(each, list(boxes)) for each, boxes in zip(frames, marked, strict=True)])
    if empty.all():
        raise InputError(NO_BOXES)
    rarities = _frame_rarities(examples)
    rarity = [own.get(n, 1) for own, each in zip(rarities, frames, strict=True) for n in each.tolist()]
    weights = _split_by_source(limit_empty_weight(np.where(empty, EMPTY_WEIGHT, rarity), empty), frames)
    pixels = max(_working_pixels(each.footage, own) for each, own in zip(examples, frames, strict=True))
    drawn = _draw_rows(weights, min(most, int(MAX_PIXELS // pixels)), rng)
    found, total = [], sum(map(len, drawn))
    for example, boxes, rare, numbers, rows in zip(examples, marked, rarities, frames, drawn, strict=True):
        footage = example.footage
        for number, picture, motion in _read_with_motion(footage, numbers[rows].tolist()):
            scale = np.tile(np.divide(picture.shape[1::-1], footage.sizes.at(number)), 2)
            own = np.reshape(boxes.get(number, []), (-1, 4)) * scale
            found.append(TrainingScene(picture, motion, own, (footage, number), rare.get(number, 1)))
            progress(len(found) / total)
    return found


def _frame_rarities(examples: Sequence[Example]) -> list[dict[int, float]]:
    """For each frame with a fish, how much more to show it, so that rare species are found too."""
    counts: Counter[str | None] = Counter()
    for track in (track for example in examples for track in example.annotation.tracks):
        counts[track.taxon] += len(track)
    commonest = max(counts.values())
    found: list[dict[int, float]] = [{} for _ in examples]
    for own, example in zip(found, examples, strict=True):
        for track in example.annotation.tracks:
            rarity = min((commonest / counts[track.taxon]) ** 0.5, MAX_RARITY) if track.taxon else 1
            own.update({frame: max(rarity, own.get(frame, 1)) for frame in track.frames.tolist()})
    return found


def _read_with_motion(footage: Footage, frames: list[int]) -> Iterator[tuple[int, RGB, Image]]:
    if footage.kind.frames_are_linked:
        return ((n, seen.frame, motion_image(seen)) for n, seen in read_foregrounds(footage, frames))
    return ((n, picture, blank_motion(picture)) for n, picture in read_working_pictures(footage, frames))


def _working_pixels(footage: Footage, frames: Ints) -> float:
    """The mean number of pixels in these frames at the working size."""
    sizes, counts = np.unique(footage.sizes.of(frames), axis=0, return_counts=True)
    return float(counts @ [np.prod(working_size(tuple(size))) for size in sizes]) / max(len(frames), 1)


def draw_patches(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop],
    most: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[TrainingPatch]:
    """Draw up to `most` close views of named fish to teach the species with.

    Rare species get more weight, and so do videos in which a species is seen only briefly.
    """
    named = [_named_fish(example) for example in examples]
    taxa = [[taxon for _, _, taxon in each] for each in named] + [[crop.taxon for crop in crops]]
    weights = _balanced_weights(taxa)
    drawn = _draw_rows(weights, min(most, MAX_PATCHES), rng)
    views: list[list[RGB]] = []
    for place, (example, fish, rows) in enumerate(zip(examples, named, drawn, strict=False)):
        step = sub_progress(progress, place / len(examples), (place + 1) / len(examples))
        views.append([])
        for view in read_close_views(example.footage, [fish[row][:2] for row in rows], PATCH):
            views[-1].append(view)
            step(len(views[-1]) / len(rows))
    views.append([_crop_view(crops[row].picture) for row in drawn[-1]])
    kept = [[names[row] for row in rows] for names, rows in zip(taxa, drawn, strict=True)]
    return [
        TrainingPatch(*each)
        for source in zip(views, kept, _balanced_weights(kept), strict=True)
        for each in zip(*source, strict=True)
    ]


MIN_OVERLAP = 0.35  # of a candidate with a true box, to be that fish


def cut_candidates(scenes: Sequence[TrainingScene], found: Sequence[Floats]) -> Iterator[CandidatePatch]:
    """A close view of each box that was found on each scene, cut from the full-size frame."""
    sourced = [
        (*scene.source, scene, boxes) for scene, boxes in zip(scenes, found, strict=True) if scene.source
    ]
    for footage, of_footage in groupby(sourced, itemgetter(0)):
        with footage.reader() as read_frame:
            for _, frame, scene, boxes in of_footage:
                picture = read_frame(frame)
                scale = np.tile(np.divide(picture.shape[1::-1], scene.picture.shape[1::-1]), 2)
                yield from (_cut_candidate(picture, box, scene.boxes * scale) for box in boxes * scale)


def _cut_candidate(picture: RGB, box: Floats, truth: Floats) -> CandidatePatch:
    overlaps = iou_matrix(box[None], truth)[0]
    fish = truth[overlaps >= overlaps.max(initial=MIN_OVERLAP)][:1]
    left, top, span, _ = view_square(box, PATCH)
    return CandidatePatch(close_view(picture, box, PATCH), (fish - [left, top, 0, 0]) * PATCH / span)


def limit_empty_weight(weights: Floats, empty: Bools) -> Floats:
    """Lower the weights of empty frames if need be, so that hours of water do not swamp a few fish."""
    excess = weights[empty].sum() / (MOST_EMPTY * weights[~empty].sum())
    return np.where(empty, weights / max(excess, 1), weights)


def _boxes_by_frame(example: Example) -> dict[int, list[Floats]]:
    boxes = defaultdict(list)
    for track in example.annotation.tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            boxes[frame].append(box)
    return dict(boxes)


def _usable_frames(example: Example, boxes: dict[int, list[Floats]]) -> Ints:
    """The frames to learn from. Those with a click are left out, or that fish would be learned as water."""
    frames = example.annotation.coverage.frames()
    clicked = [frame for frame, each in boxes.items() if not np.array(each)[:, 2:].all()]
    return frames[(frames < len(example.footage)) & ~np.isin(frames, clicked)]


def _named_fish(example: Example) -> list[tuple[int, Floats, str]]:
    """The frame, box and taxon of every named fish in the picture, in the order of frames."""
    found = []
    for track in example.annotation.tracks:
        low, sides = track.boxes[:, :2], track.boxes[:, 2:]
        middles = low + sides / 2
        usable = example.annotation.coverage.contains(track.frames) & (track.frames < len(example.footage))
        sizes = example.footage.sizes.of(np.where(usable, track.frames, 0))
        usable &= ((sides > 0) & (middles >= 0) & (middles < sizes)).all(axis=1)
        if taxon := track.taxon:
            found += [(int(track.frames[row]), track.boxes[row], taxon) for row in np.flatnonzero(usable)]
    return sorted(found, key=lambda each: each[0])


def _crop_view(picture: RGB) -> RGB:
    sides = np.array(picture.shape[1::-1], np.float64)
    return close_view(picture, np.concatenate([sides * (1 - CROP_FISH) / 2, sides * CROP_FISH]), PATCH)


def _balanced_weights(sources: Sequence[Sequence[str]]) -> list[Floats]:
    """A weight for each fish of each source, which partly evens out the species and their videos."""
    weights = [_taxon_totals(np.ones(len(taxa)), taxa) ** -SAME_VIDEO for taxa in sources]
    every = np.concatenate(weights)
    every /= _taxon_totals(every, [taxon for taxa in sources for taxon in taxa]) ** EVENNESS
    return _split_by_source(every, sources)


def _taxon_totals(weights: Floats, taxa: Sequence[str]) -> Floats:
    """For each row, the total weight of its taxon."""
    numbers = np.unique(np.array(taxa, str), return_inverse=True)[1]
    return np.bincount(numbers, weights)[numbers].astype(np.float64)


def _draw_rows(weights: Sequence[Floats], count: int, rng: np.random.Generator) -> list[Ints]:
    """Draw `count` rows from all the sources together, by weight and without replacement.

    Returns each source's chosen rows in rising order.
    """
    every = np.concatenate(weights)
    chosen = np.zeros(len(every), bool)
    chosen[np.argsort(rng.exponential(size=len(every)) / every)[:count]] = True
    return [np.flatnonzero(part) for part in _split_by_source(chosen, weights)]


def _split_by_source(every: NDArray, sources: Sequence[Sized]) -> list[NDArray]:
    return np.split(every, np.cumsum([len(each) for each in sources])[:-1])
