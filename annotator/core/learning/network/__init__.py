"""The model for installations with torch: one network finds fish, and another names their tracks."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from annotator.core.errors import InputError
from annotator.core.learning.network import material, training
from annotator.core.learning.network.model import Network
from annotator.core.learning.values import Example, LabelledCrop
from annotator.core.progress import Progress, share

SEED = 0
# At an effort of 1, with this many boxes or more. Fewer are soon learned, and get fewer steps.
FINDING_STEPS, NAMING_STEPS, ENOUGH = 2800, 1400, 9000
LEAST_SHARE = 0.15
LEAST_SCENES = 24
SCENES_PER_STEP, PATCHES_PER_STEP = 2, 8  # to draw: each is shown several times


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
    finder = training.fit_finder(scenes, steps, backbone, rng, finding)
    del scenes

    steps = _steps(NAMING_STEPS, boxes + len(crops), effort)
    reading = share(progress, 0.8, 0.82, "Reading named fish")
    patches = material.patches(examples, crops, PATCHES_PER_STEP * steps, rng, reading)
    species = tuple(sorted({patch.taxon for patch in patches}))
    naming = share(progress, 0.82, 1, "Learning to name fish")
    namer = training.fit_namer(patches, species, steps, backbone, rng, naming) if species else None
    progress(1)
    return Network(species, finder, namer)


def _steps(most: int, boxes: int, effort: float) -> int:
    return max(4, round(most * effort * np.clip(math.sqrt(boxes / ENOUGH), LEAST_SHARE, 1)))
