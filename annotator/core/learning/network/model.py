"""The trained networks as a model. The finder's scores become sightings and then tracks, and the namer names
each track from a few views of its fish.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from torch import nn

from annotator.core.annotation import Coverage, Floats, Origin, Track
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres, iou_matrix
from annotator.core.learning.model import NOT_A_MODEL, Arrays, Kind
from annotator.core.learning.network import layers
from annotator.core.learning.network.samples import blank_motion, motion_image, read_close_views
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection import DetectorResult, detect
from annotator.core.vision.detection.background import Foreground, Image
from annotator.core.vision.detection.single_pictures import detect_in_pictures
from annotator.core.vision.detection.tracks import FrameSighting
from annotator.core.vision.pretrained import to_doubles, to_tensor

MIN_SCORE = 0.2
MAX_CELLS = 1500  # the likeliest are kept, which bounds the work on a frame of noise
# A box is dropped if its IoU with a fish's best box reaches the first, and averaged in from the second.
SAME_FISH, AGREEING = 0.4, 0.55
EVEN_SCORE, ODDS_PER_SCORE = 0.48, 10  # the score that is a certainty of a half, and the slope there
EVEN_SET_SCORE = 0.4  # the same in an image set, where a fish gets no second chance on the next frame
MISSED_ODDS = -2.0  # on a step of a chain with no sighting
BRIEF = 1.5  # log odds against a chain of one step, and a tenth of that against one of ten
FADING = 0.7  # log odds under its best, at which a chain that is never likely is cut off
SMOOTHING, PATH_SMOOTHING = 1.0, 0.4  # steps
MAX_DIP = 2  # steps for which a fish may be unclear and leave no gap
MIN_CERTAINTY = 0.1
NO_OUTLINE = np.empty((0, 2), np.int32)


def network_sightings(finder: layers.FishFinder, step: int, foreground: Foreground) -> list[FrameSighting]:
    return [
        FrameSighting(
            step, box, NO_OUTLINE, _middle_colour(foreground, box), ODDS_PER_SCORE * (score - EVEN_SCORE)
        )
        for box, score in _find_boxes(finder, foreground.frame, motion_image(foreground))
    ]


def picture_sightings(finder: layers.FishFinder, frame: int, picture: RGB) -> list[FrameSighting]:
    """The sightings on a picture of an image set. They are never linked, so they need no colour."""
    return [
        FrameSighting(frame, box, NO_OUTLINE, np.zeros(3), ODDS_PER_SCORE * (score - EVEN_SET_SCORE))
        for box, score in _find_boxes(finder, picture, blank_motion(picture))
    ]


def _find_boxes(finder: layers.FishFinder, picture: RGB, motion: Image) -> list[tuple[Floats, float]]:
    with torch.inference_mode(), layers.fast_autocast():
        odds, corners = finder(to_tensor(picture[None]), to_tensor(motion[None]))
    found = merge_cell_boxes(to_doubles(corners[0]), expit(to_doubles(odds[0])), picture.shape[1::-1])
    return list(zip(*found, strict=True))


def merge_cell_boxes(
    corners: Floats, scores: Floats, size: tuple[int, ...]
) -> tuple[list[Floats], list[float]]:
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


def network_track(
    chain: list[FrameSighting], stride: int, working: tuple[int, int], size: tuple[int, int]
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

    middles, sides = along(box_centres(boxes), PATH_SMOOTHING), along(boxes[:, 2:], SMOOTHING)
    low, high = np.maximum(middles - sides / 2, 0), np.minimum(middles + sides / 2, size)
    return Track.of(frames, np.hstack([low, high - low]), origins=Origin.MACHINE, certainty=certainty)


def _smooth(values: Floats, steps: float) -> Floats:
    return gaussian_filter1d(values, steps, mode="nearest")


def _middle_colour(foreground: Foreground, box: Floats) -> Floats:
    (left, top), (right, bottom) = (box_centres(box) + np.outer([-0.2, 0.2], box[2:])).astype(int)
    return foreground.picture[top : bottom + 1, left : right + 1].mean(axis=(0, 1))


VIEWS = 8  # of each track
BATCH = 16
SURE = 0.46  # of the way from chance to certainty, for a name to be given


def track_probabilities(
    namer: layers.SpeciesNamer, footage: Footage, tracks: Sequence[Track], progress: Progress
) -> list[Floats]:
    """Each track's probability of being each species."""
    wanted = sorted((int(t.frames[row]), n, row) for n, t in enumerate(tracks) for row in _best_rows(t))
    views: list[RGB] = []
    rows: list[Floats] = []
    for view in read_close_views(footage, ((frame, tracks[n].boxes[row]) for frame, n, row in wanted)):
        views.append(view)
        if len(views) == BATCH or len(rows) + len(views) == len(wanted):
            rows += list(view_probabilities(namer, views))
            views = []
            progress(len(rows) / len(wanted))
    by_track: list[list[Floats]] = [[] for _ in tracks]
    for (_, number, _), each in zip(wanted, rows, strict=True):
        by_track[number].append(each)
    return [np.mean(each, axis=0) for each in by_track]


def view_probabilities(namer: layers.SpeciesNamer, views: Sequence[RGB]) -> Floats:
    pictures = np.stack(views)
    pictures[1::2] = pictures[1::2, :, ::-1]
    with torch.inference_mode(), layers.fast_autocast():
        return to_doubles(namer(to_tensor(pictures)).softmax(dim=1))


def likeliest_species(belief: Floats, species: Sequence[str]) -> str | None:
    """The likeliest species, or None if the belief in it is too weak."""
    chance = 1 / len(species)
    return species[int(belief.argmax())] if belief.max() - chance >= SURE * (1 - chance) else None


def _best_rows(track: Track) -> list[int]:
    """The most certain row of each part of the track."""
    parts = np.array_split(np.arange(len(track)), min(VIEWS, len(track)))
    return [int(rows[track.certainty[rows].argmax()]) for rows in parts]


FINDING = 0.9  # of the work of detecting


class NetworkModel:
    kind: Kind = "network"

    def __init__(
        self,
        species: tuple[str, ...],
        finder: layers.FishFinder,
        namer: layers.SpeciesNamer | None,
        searches_sets: bool = False,
    ) -> None:
        """The networks must already be fused. `namer` is None if there are no species."""
        self.species, self.searches_sets = species, searches_sets
        self._networks = nn.ModuleDict({"finder": finder} | ({"namer": namer} if namer else {}))

    @classmethod
    def restore(cls, species: tuple[str, ...], arrays: Arrays, searches_sets: bool = False) -> Self:
        namer = layers.SpeciesNamer(len(species)) if species else None
        model = cls(species, layers.FishFinder(), namer, searches_sets)
        try:
            layers.fuse_batch_norms(model._networks).load_state_dict(
                {n: torch.tensor(a) for n, a in arrays.items()}
            )
        except RuntimeError as error:
            raise InputError(NOT_A_MODEL) from error
        return model

    def arrays(self) -> Arrays:
        return {name: weights.numpy() for name, weights in self._networks.state_dict().items()}

    def detect(
        self, footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = no_progress
    ) -> DetectorResult:
        networks = layers.inference_copy(self._networks)
        finder, finding = networks["finder"], sub_progress(progress, 0, FINDING)
        if self.searches_sets and not footage.kind.frames_are_linked:
            found = detect_in_pictures(footage, start, stop, finding, partial(picture_sightings, finder))
        else:
            in_frame = partial(network_sightings, finder)
            found = detect(footage, start, stop, finding, find_in_frame=in_frame, make_track=network_track)
        tracks = found.annotation.tracks
        if self.species:
            beliefs = track_probabilities(
                networks["namer"], footage, tracks, sub_progress(progress, FINDING, 1)
            )
            taxa = (likeliest_species(belief, self.species) for belief in beliefs)
            tracks = tuple(replace(track, taxon=taxon) for track, taxon in zip(tracks, taxa, strict=True))
        progress(1)
        return replace(found, annotation=replace(found.annotation, tracks=tracks))
