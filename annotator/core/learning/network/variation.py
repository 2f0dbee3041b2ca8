"""Moves, mirrors and recolours the material, so that a few videos teach more than themselves."""

import cv2
import numpy as np

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import centres
from annotator.core.learning.network.layers import MOTION_MIDDLE
from annotator.core.learning.network.material import Scene
from annotator.core.learning.network.pictures import PATCH, VIEW
from annotator.core.video.reader import RGB
from annotator.core.vision.detection.background import Image

ON_FISH, ON_MOTION = 0.6, 0.25  # shares of the windows; the rest fall anywhere
MIN_VISIBLE = 0.3  # of a box, for it to count in a window
ZOOM, STRETCH = 0.25, 0.1  # the most that the logarithm of the scale changes: both ways, and each way
TRIES = 40  # places looked at, of which the one that moves most is taken


def window(scene: Scene, side: int, rng: np.random.Generator) -> Scene:
    """A random square of the scene. Boxes are cut off at its edges, as they are at a frame's."""
    size = np.array(scene.picture.shape[1::-1])
    scale = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH, 2))
    half = np.minimum(side / scale, size) / 2
    middle = np.clip(_spot(scene, rng) + rng.uniform(-0.7, 0.7, 2) * half, half, size - half)
    scale[0] *= rng.choice([-1, 1])
    shift = side / 2 - middle * scale
    ends = np.stack([scene.boxes[:, :2], scene.boxes[:, :2] + scene.boxes[:, 2:]]) * scale + shift
    low, high = np.sort(ends, axis=0).clip(0, side)
    visible = (high - low).prod(axis=1) > MIN_VISIBLE * np.abs(ends[1] - ends[0]).prod(axis=1)
    motion = _warped(scene.motion, np.diag(scale), shift / 2, side // 2)
    gain = rng.uniform(0.75, 1.15)
    softened = np.array(MOTION_MIDDLE) * (1 - gain) + np.arange(256)[:, None] * gain
    picture = _recoloured(_warped(scene.picture, np.diag(scale), shift, side), 0.2, rng)
    return Scene(picture, _mapped(motion, softened), np.hstack([low, high - low])[visible])


def view(patch: RGB, rng: np.random.Generator) -> RGB:
    """A random view of a patch's fish, as a detector's loose box might show it on another day."""
    turn = rng.normal(0, 0.25)
    scale = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH, 2)) * [rng.choice([-1, 1]), 1]
    matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
    middle = PATCH / 2 + rng.normal(0, 0.06 * VIEW, 2)
    picture = _warped(patch, matrix, VIEW / 2 - matrix @ middle, VIEW)
    if rng.random() < 0.3:  # further away
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.8)))
    return _recoloured(picture, 0.12, rng)


def _spot(scene: Scene, rng: np.random.Generator) -> Floats:
    """Where to centre a window: mostly on a fish, and next on other motion, which causes false alarms."""
    choice = rng.random()
    if choice < ON_FISH and len(scene.boxes):
        return centres(rng.choice(scene.boxes))
    y, x = rng.integers(scene.motion.shape[:2], size=(TRIES if choice < ON_FISH + ON_MOTION else 1, 2)).T
    best = scene.motion[y, x, 3].argmax()
    return 2.0 * np.array([x[best], y[best]])


def _warped(image: Image, matrix: Floats, shift: Floats, side: int) -> Image:
    # OpenCV counts from the first pixel's middle, and boxes from its corner.
    affine = np.column_stack([matrix, shift + matrix.sum(axis=1) / 2 - 0.5])
    return np.asarray(cv2.warpAffine(image, affine, (side, side), borderMode=cv2.BORDER_REPLICATE))


def _recoloured(picture: RGB, tint: float, rng: np.random.Generator) -> RGB:
    """Change the picture's colour, brightness and haze, as different water would."""
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.uniform(-0.3, 0.3))
    levels = levels * np.exp(rng.uniform(-0.2, 0.2) + rng.uniform(-tint, tint, 3))
    haze = rng.uniform(-0.1, 0.25)
    return _mapped(picture, 255 * levels * (1 - haze) + haze * np.array(cv2.mean(picture)[:3]))


def _mapped(image: Image, table: Floats) -> Image:
    return np.asarray(cv2.LUT(image, table.clip(0, 255).round().astype(np.uint8)[:, None]))
