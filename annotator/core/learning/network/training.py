"""Trains the two networks: first the finder, and then the namer."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from annotator.core.annotation import Floats
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import centres
from annotator.core.learning.network import layers, material, variation
from annotator.core.learning.network.layers import CELL, Finder, Namer
from annotator.core.learning.network.material import Patch, Scene, favouring_fish
from annotator.core.learning.network.model import Network
from annotator.core.learning.values import Example, LabelledCrop
from annotator.core.progress import Progress, share
from annotator.core.vision.models import to_tensor

SEED = 0
# The steps at an effort of 1, given enough boxes. Fewer boxes are learned sooner, and get fewer steps.
FINDING_STEPS, NAMING_STEPS, ENOUGH = 2800, 1400, 9000
LEAST_SHARE = 0.15
LEAST_SCENES = 24
SCENES_PER_STEP, PATCHES_PER_STEP = 2, 8  # to draw: each is shown several times

# The number of windows in a step, and their side, taken in turn. Small windows show more fish for the same
# work, and large ones show a large fish whole.
WINDOWS = ((16, 96), (10, 128), (16, 96), (5, 192))
VIEWS = 32  # in a step
RATE, NEW_RATE = 1e-3, 3e-3  # for pretrained layers, and for new ones
DECAY = 0.05
WARMING = 0.06  # of the steps
CORE = 0.25  # a cell belongs to a fish within this share of its sides from its middle
CORE_LIMITS = (0.75 * CELL, 2 * CELL)
BOX_WEIGHT = 2.0
SMOOTHING = 0.1  # of species labels, some of which are wrong


def fit(
    examples: Sequence[Example],
    crops: Sequence[LabelledCrop],
    progress: Progress,
    effort: float,
    backbone: Path,
) -> Network:
    boxes = sum(example.annotation.object_count for example in examples)
    if not boxes:
        raise InputError(material.NO_BOXES)
    rng = np.random.default_rng(SEED)
    torch.manual_seed(SEED)
    steps = _steps(FINDING_STEPS, boxes, effort)
    reading = share(progress, 0, 0.03, "Reading frames")
    scenes = material.scenes(examples, max(SCENES_PER_STEP * steps, LEAST_SCENES), rng, reading)
    finding = share(progress, 0.03, 0.8, "Learning to find fish")
    finder = fit_finder(scenes, steps, backbone, rng, finding)
    del scenes

    steps = _steps(NAMING_STEPS, boxes + len(crops), effort)
    reading = share(progress, 0.8, 0.82, "Reading named fish")
    patches = material.patches(examples, crops, PATCHES_PER_STEP * steps, rng, reading)
    species = tuple(sorted({patch.taxon for patch in patches}))
    naming = share(progress, 0.82, 1, "Learning to name fish")
    namer = fit_namer(patches, species, steps, backbone, rng, naming) if species else None
    progress(1)
    return Network(species, finder, namer)


def _steps(most: int, boxes: int, effort: float) -> int:
    return max(4, round(most * effort * np.clip(math.sqrt(boxes / ENOUGH), LEAST_SHARE, 1)))


def fit_finder(
    scenes: Sequence[Scene], steps: int, backbone: Path, rng: np.random.Generator, progress: Progress
) -> Finder:
    finder = Finder()
    fish = np.array([len(scene.boxes) for scene in scenes])
    weights = favouring_fish(np.sqrt(fish + 0.5), fish == 0)

    def loss(step: int) -> Tensor:
        count, side = WINDOWS[step % len(WINDOWS)]
        drawn = rng.choice(len(scenes), count, p=weights / weights.sum())
        shown = [variation.window(scenes[each], side, rng) for each in drawn]
        pictures, motion = np.stack([s.picture for s in shown]), np.stack([s.motion for s in shown])
        with layers.autocast():
            odds, boxes = finder(to_tensor(pictures), to_tensor(motion))
        wanted = to_tensor(np.stack([targets(each.boxes, side) for each in shown]))
        return _finding_loss(odds, boxes, wanted[..., :4], wanted[..., 4])

    _descend(finder, backbone, loss, steps, progress)
    return finder


def fit_namer(
    patches: Sequence[Patch],
    species: Sequence[str],
    steps: int,
    backbone: Path,
    rng: np.random.Generator,
    progress: Progress,
) -> Namer:
    namer = Namer(len(species))
    labels = np.array([species.index(patch.taxon) for patch in patches])
    weights = np.array([patch.weight for patch in patches])

    def loss(step: int) -> Tensor:
        drawn = rng.choice(len(patches), VIEWS, p=weights / weights.sum())
        views = np.stack([variation.view(patches[each].picture, rng) for each in drawn])
        with layers.autocast():
            scores = namer(to_tensor(views))
        return functional.cross_entropy(scores, to_tensor(labels[drawn]), label_smoothing=SMOOTHING)

    _descend(namer, backbone, loss, steps, progress)
    return namer


def targets(boxes: Floats, side: int) -> Floats:
    """For each cell of a window, the corners of its fish's box and its share of that fish's cells.

    A cell that belongs to no fish gets zeros.
    """
    middles = layers.cells(side // CELL, side // CELL)
    wanted = np.zeros((len(middles), 5))
    if len(boxes):
        away = (np.abs(middles[:, None] - centres(boxes)) / np.clip(CORE * boxes[:, 2:], *CORE_LIMITS)).max(2)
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
    errors = functional.binary_cross_entropy_with_logits(odds, quality, reduction="none")
    judging = (errors * (odds.sigmoid() - quality).square()).sum() / owned.sum().clamp(min=16)
    return 2 * judging + BOX_WEIGHT * placing


def _descend(
    network: nn.Module, backbone: Path, loss: Callable[[int], Tensor], steps: int, progress: Progress
) -> None:
    network.backbone.load(backbone)
    layers.placed(network).train()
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
    layers.fuse(network).cpu()
