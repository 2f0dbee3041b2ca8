"""Trains the two networks: first the finder, and then the judge.

The samples are moved, mirrored and recoloured at random, so that a few videos go further.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from annotator.core.annotation import Floats
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres
from annotator.core.learning.model import Example, LabelledCrop
from annotator.core.learning.network import layers, samples
from annotator.core.learning.network.finding import find_boxes
from annotator.core.learning.network.layers import CELL, FishFinder, FishJudge
from annotator.core.learning.network.model import NetworkModel
from annotator.core.learning.network.samples import (
    NO_MOTION,
    PATCH,
    VIEW,
    CandidatePatch,
    TrainingPatch,
    TrainingScene,
    limit_empty_weight,
)
from annotator.core.progress import Progress, sub_progress
from annotator.core.video.reader import RGB
from annotator.core.vision.detection.background import Image
from annotator.core.vision.pretrained import to_tensor

SEED = 0
# The steps at an effort of 1, given enough boxes. Fewer boxes are learned sooner, and get fewer steps.
FINDING_STEPS, JUDGING_STEPS, ENOUGH = 3600, 2200, 9000
FINDING = 0.55  # of the work
LEAST_SHARE = 0.15
LEAST_SCENES = 24
SCENES_PER_STEP, PATCHES_PER_STEP = 2, 8  # to draw: each is shown several times

# The number of windows in a step, and their side, taken in turn. Small windows show more fish for the same
# work, and large ones show a large fish whole.
WINDOWS = ((16, 96), (10, 128), (16, 96), (5, 192))
SMALL_FISH, MANY_SMALL = 16, 0.15  # pixels of the working size, and a share of the boxes
WITHOUT_MOTION = 0.25  # of the windows
VIEWS = 24  # of candidates in a step, and as many of named fish
MAX_CANDIDATES, LEAST_CANDIDATES = 18000, 6  # in all, and on a scene that has as many
JUDGING_WEIGHT = 2.0  # against naming
USUAL_OVERLAP = 0.8  # of a good box with the true one: the score that a named fish is taught
RATE, NEW_RATE = 1e-3, 3e-3  # for pretrained layers, and for new ones
DECAY = 0.05
WARMING = 0.06  # of the steps
CORE = 0.25  # a cell belongs to a fish within this share of its sides from its middle
CORE_LIMITS = (0.75 * CELL, 2 * CELL)
BOX_WEIGHT = 2.0
SMOOTHING = 0.1  # of species labels, some of which are wrong


def fit_network(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop],
    progress: Progress,
    effort: float,
    backbone: Path,
) -> NetworkModel:
    boxes = sum(example.annotation.object_count for example in examples)
    if not boxes:
        raise InputError(samples.NO_BOXES)
    finder, candidates = learn_to_find(examples, effort, backbone, sub_progress(progress, 0, FINDING))
    rng = _seeded_generator()
    steps = _step_count(JUDGING_STEPS, boxes + len(crops), effort)
    reading = sub_progress(progress, FINDING, FINDING + 0.02, "Reading named fish")
    patches = samples.draw_patches(examples, crops, PATCHES_PER_STEP * steps, rng, reading)
    species = tuple(sorted({patch.taxon for patch in patches}))
    judging = sub_progress(progress, FINDING + 0.02, 1, "Learning to judge and name fish")
    judge = fit_judge(candidates, patches, species, steps, backbone, rng, judging)
    progress(1)
    return NetworkModel(species, nn.ModuleDict({"finder": finder, "judge": judge}))


def learn_to_find(
    examples: Sequence[Example], effort: float, backbone: Path, progress: Progress
) -> tuple[FishFinder, list[CandidatePatch]]:
    """The finder, and its proposals for the judge to learn from. Crops play no part in either."""
    rng = _seeded_generator()
    steps = _step_count(FINDING_STEPS, sum(each.annotation.object_count for each in examples), effort)
    reading = sub_progress(progress, 0, 0.05, "Reading frames")
    scenes = samples.draw_scenes(examples, max(SCENES_PER_STEP * steps, LEAST_SCENES), rng, reading)
    finder = fit_finder(
        scenes, steps, backbone, rng, sub_progress(progress, 0.05, 0.9, "Learning to find fish")
    )
    return finder, find_candidates(finder, scenes, rng, sub_progress(progress, 0.9, 1, "Trying it out"))


def _seeded_generator() -> np.random.Generator:
    torch.manual_seed(SEED)
    return np.random.default_rng(SEED)


def _step_count(most: int, boxes: int, effort: float) -> int:
    return max(4, round(most * effort * np.clip(math.sqrt(boxes / ENOUGH), LEAST_SHARE, 1)))


def fit_finder(
    scenes: Sequence[TrainingScene], steps: int, backbone: Path, rng: np.random.Generator, progress: Progress
) -> FishFinder:
    finder = FishFinder(choose_shrink(scenes))
    fish = np.array([len(scene.boxes) for scene in scenes])
    weights = limit_empty_weight(np.sqrt(fish + 0.5) * [scene.rarity for scene in scenes], fish == 0)

    def loss(step: int) -> Tensor:
        count, side = WINDOWS[step % len(WINDOWS)]
        drawn = rng.choice(len(scenes), count * finder.shrink, p=weights / weights.sum())
        shown = [random_window(scenes[each], side, rng) for each in drawn]
        pictures = np.stack([samples.shrink_image(each.picture, finder.shrink) for each in shown])
        motion = np.stack([each.motion for each in shown])
        motion[rng.random(len(shown)) < WITHOUT_MOTION] = NO_MOTION
        with layers.fast_autocast():
            odds, boxes = finder(to_tensor(pictures), to_tensor(motion))
        wanted = to_tensor(np.stack([cell_targets(each.boxes, side) for each in shown]))
        return _finding_loss(odds, boxes, wanted[..., :4], wanted[..., 4])

    _run_optimiser(finder, backbone, loss, steps, progress)
    if all(scene.is_from_set for scene in scenes):
        finder.ignore_motion()
    return finder


def choose_shrink(scenes: Sequence[TrainingScene]) -> int:
    """2 if the finder can work on pictures of half the size, and 1 if many fish would then be too small."""
    sides = np.sqrt(np.concatenate([scene.boxes[:, 2:].prod(axis=1) for scene in scenes]))
    return 1 if np.count_nonzero(sides < SMALL_FISH) > MANY_SMALL * len(sides) else 2


def find_candidates(
    finder: FishFinder, scenes: Sequence[TrainingScene], rng: np.random.Generator, progress: Progress
) -> list[CandidatePatch]:
    """What the finder proposes on its own scenes, right and wrong. On some it is shown no motion."""
    ready, found = layers.inference_copy(finder), []
    most = max(MAX_CANDIDATES // len(scenes), LEAST_CANDIDATES)
    for done, scene in enumerate(scenes):
        progress(done / len(scenes))
        motion = samples.blank_motion(scene.picture) if rng.random() < WITHOUT_MOTION else scene.motion
        boxes, _ = find_boxes(ready, scene.picture, motion)
        found.append(rng.permutation(boxes if len(boxes) else scene.boxes)[:most])
    return list(samples.cut_candidates(scenes, found))


def fit_judge(
    candidates: Sequence[CandidatePatch],
    patches: Sequence[TrainingPatch],
    species: Sequence[str],
    steps: int,
    backbone: Path,
    rng: np.random.Generator,
    progress: Progress,
) -> FishJudge:
    """Candidates teach it what a clear fish is and where its edges are. Patches teach it the species."""
    judge = FishJudge(len(species))
    labels = np.array([species.index(patch.taxon) for patch in patches], np.int64)
    weights = np.array([patch.weight for patch in patches])

    def loss(step: int) -> Tensor:
        judged = [random_candidate(candidates[each], rng) for each in rng.choice(len(candidates), VIEWS)]
        named = rng.choice(len(patches), VIEWS, p=weights / weights.sum()) if patches else labels
        views = [view for view, _ in judged] + [random_view(patches[each].picture, rng) for each in named]
        with layers.fast_autocast():
            odds, boxes, scores = judge(to_tensor(np.stack(views)))
        wanted = to_tensor(np.stack([target for _, target in judged]))
        total = _finding_loss(odds[:VIEWS], boxes[:VIEWS], wanted[:, :4], wanted[:, 4])
        if not patches:
            return total
        naming = functional.cross_entropy(scores[VIEWS:], to_tensor(labels[named]), label_smoothing=SMOOTHING)
        clear = odds[VIEWS:]
        finding_rare = _focal_errors(clear, torch.full_like(clear, USUAL_OVERLAP)).mean()
        return JUDGING_WEIGHT * (total + finding_rare) + naming

    _run_optimiser(judge, backbone, loss, steps, progress)
    return judge


def cell_targets(boxes: Floats, side: int) -> Floats:
    """For each cell of a window, the corners of its fish's box and its share of that fish's cells.

    A cell that belongs to no fish gets zeros.
    """
    middles = layers.cell_centres(side // CELL, side // CELL)
    wanted = np.zeros((len(middles), 5))
    if len(boxes):
        away = (
            np.abs(middles[:, None] - box_centres(boxes)) / np.clip(CORE * boxes[:, 2:], *CORE_LIMITS)
        ).max(2)
        owned = away.min(axis=1) <= 1
        owners = away.argmin(axis=1)[owned]
        low = boxes[owners, :2]
        wanted[owned] = np.column_stack([low, low + boxes[owners, 2:], 1 / np.bincount(owners)[owners]])
    return wanted


def _finding_loss(odds: Tensor, boxes: Tensor, wanted: Tensor, shares: Tensor) -> Tensor:
    """Generalised IoU for the boxes, and a focal loss that makes a cell's score its box's likely IoU."""
    owned = shares > 0
    given, true = boxes[owned], wanted[owned]
    low, high = torch.minimum(given, true), torch.maximum(given, true)
    shared = (low[:, 2:] - high[:, :2]).clamp(min=0).prod(dim=1)
    union = sum((each[:, 2:] - each[:, :2]).prod(dim=1) for each in (given, true)) - shared
    hull = (high[:, 2:] - low[:, :2]).prod(dim=1)
    overlap = shared / union
    placing = (shares[owned] * (2 - overlap - union / hull)).sum() / shares.sum().clamp(min=4)
    quality = torch.zeros_like(odds).masked_scatter(owned, overlap.detach())
    judging = _focal_errors(odds, quality).sum() / owned.sum().clamp(min=16)
    return 2 * judging + BOX_WEIGHT * placing


def _focal_errors(odds: Tensor, wanted: Tensor) -> Tensor:
    errors = functional.binary_cross_entropy_with_logits(odds, wanted, reduction="none")
    return errors * (odds.sigmoid() - wanted).square()


def _run_optimiser(
    network: nn.Module, backbone: Path, loss: Callable[[int], Tensor], steps: int, progress: Progress
) -> None:
    network.backbone.load(backbone)
    layers.move_to_device(network).train()
    free = [(name, weights) for name, weights in network.named_parameters() if weights.requires_grad]
    groups = [
        {"params": [weights for name, weights in free if name.startswith("backbone") == old], "lr": rate}
        for old, rate in ((True, RATE), (False, NEW_RATE))
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min(1, (step + 1) / (WARMING * steps)) * (1 + math.cos(math.pi * step / steps)) / 2,
    )
    for step in range(steps):
        progress(step / steps)
        optimiser.zero_grad()
        loss(step).backward()
        optimiser.step()
        schedule.step()
    layers.fuse_batch_norms(network).cpu()


ON_FISH, ON_MOTION = 0.6, 0.25  # shares of the windows; the rest fall anywhere
MIN_VISIBLE = 0.3  # of a box, for it to count in a window
ZOOM, STRETCH = 0.25, 0.1  # the most that the logarithm of the scale changes: both ways, and each way
TRIES = 40  # places looked at, of which the one that moves most is taken


def random_window(scene: TrainingScene, side: int, rng: np.random.Generator) -> TrainingScene:
    """A random square of the scene. Boxes are cut off at its edges, as they are at a frame's."""
    size = np.array(scene.picture.shape[1::-1])
    scale = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH, 2))
    half = np.minimum(side / scale, size) / 2
    middle = np.clip(_window_centre(scene, rng) + rng.uniform(-0.7, 0.7, 2) * half, half, size - half)
    scale[0] *= rng.choice([-1, 1])
    shift = side / 2 - middle * scale
    ends = np.stack([scene.boxes[:, :2], scene.boxes[:, :2] + scene.boxes[:, 2:]]) * scale + shift
    low, high = np.sort(ends, axis=0).clip(0, side)
    visible = (high - low).prod(axis=1) > MIN_VISIBLE * np.abs(ends[1] - ends[0]).prod(axis=1)
    motion = _warp(scene.motion, np.diag(scale), shift / 2, side // 2)
    gain = rng.uniform(0.75, 1.15)
    softened = np.array(NO_MOTION) * (1 - gain) + np.arange(256)[:, None] * gain
    picture = _recolour(_warp(scene.picture, np.diag(scale), shift, side), 0.2, rng)
    return TrainingScene(picture, _apply_table(motion, softened), np.hstack([low, high - low])[visible])


def random_view(patch: RGB, rng: np.random.Generator) -> RGB:
    """A random view of a patch's fish, as a detector's loose box might show it on another day."""
    turn = rng.normal(0, 0.25)
    scale = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH, 2)) * [rng.choice([-1, 1]), 1]
    matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
    middle = PATCH / 2 + rng.normal(0, 0.06 * VIEW, 2)
    picture = _warp(patch, matrix, VIEW / 2 - matrix @ middle, VIEW)
    if rng.random() < 0.3:  # further away
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.8)))
    return _recolour(picture, 0.12, rng)


def random_candidate(candidate: CandidatePatch, rng: np.random.Generator) -> tuple[RGB, Floats]:
    """A random view of a candidate, and its target as `cell_targets` gives one for a cell.

    It is neither tilted nor blurred, which would change the box and how clear the fish is.
    """
    scale = np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.05, 2)) * [rng.choice([-1, 1]), 1]
    shift = VIEW / 2 - scale * (PATCH / 2 + rng.normal(0, 0.06 * VIEW, 2))
    target = np.zeros(5)
    for box in candidate.boxes:
        target = np.append(np.sort(np.array([box[:2], box[:2] + box[2:]]) * scale + shift, axis=0), 1)
    return _recolour(_warp(candidate.picture, np.diag(scale), shift, VIEW), 0.15, rng), target


def _window_centre(scene: TrainingScene, rng: np.random.Generator) -> Floats:
    """Where to centre a window: mostly on a fish, and next on other motion, which causes false alarms."""
    choice = rng.random()
    if choice < ON_FISH and len(scene.boxes):
        return box_centres(rng.choice(scene.boxes))
    y, x = rng.integers(scene.motion.shape[:2], size=(TRIES if choice < ON_FISH + ON_MOTION else 1, 2)).T
    best = scene.motion[y, x, 3].argmax()
    return 2.0 * np.array([x[best], y[best]])


def _warp(image: Image, matrix: Floats, shift: Floats, side: int) -> Image:
    # OpenCV counts from the first pixel's middle, and boxes from its corner.
    affine = np.column_stack([matrix, shift + matrix.sum(axis=1) / 2 - 0.5])
    return np.asarray(cv2.warpAffine(image, affine, (side, side), borderMode=cv2.BORDER_REPLICATE))


def _recolour(picture: RGB, tint: float, rng: np.random.Generator) -> RGB:
    """Change the picture's colour, brightness and haze, as different water would."""
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.uniform(-0.3, 0.3))
    levels = levels * np.exp(rng.uniform(-0.2, 0.2) + rng.uniform(-tint, tint, 3))
    haze = rng.uniform(-0.1, 0.25)
    return _apply_table(picture, 255 * levels * (1 - haze) + haze * np.array(cv2.mean(picture)[:3]))


def _apply_table(image: Image, table: Floats) -> Image:
    return np.asarray(cv2.LUT(image, table.clip(0, 255).round().astype(np.uint8)[:, None]))
