"""Describes the fish in the middle of a crop with DINOv2."""

from collections.abc import Sequence

import cv2
import numpy as np

from annotator.core.appearance.values import Rows, spotlight, unit
from annotator.core.video.reader import RGB
from annotator.core.vision import models

PATCHES = 8  # most crops have no more detail than this
DEPTH = 0.75  # the last layers know only that it is a fish, while earlier ones know how it is marked
SPREAD = 0.12
BATCH = 16
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, as in DINOv2's training


class Network:
    """Describes the fish in the middle of a crop with DINOv2."""

    def __init__(self, source: str) -> None:
        model = models.load("Dinov2Model", source)
        model.encoder.layer = model.encoder.layer[: round(DEPTH * len(model.encoder.layer))]
        self._model = model.to(models.fast_dtype())
        self._side = PATCHES * model.config.patch_size
        self.width: int = model.config.hidden_size

    def describe(self, images: Sequence[RGB]) -> Rows:
        rows = np.empty((len(images), self.width), np.float32)
        for start in range(0, len(images), BATCH):
            rows[start : start + BATCH] = self._pooled(images[start : start + BATCH])
        return rows

    def _pooled(self, images: Sequence[RGB]) -> Rows:
        """The mean of the central patches' tokens, over each crop and its mirror image."""
        import torch

        squares = (np.stack([self._square(image) for image in images]) / 255 - MEAN) / DEVIATION
        pixels = models.to_tensor(squares).permute(0, 3, 1, 2).to(self._model.dtype)
        with torch.inference_mode():
            tokens = self._model(torch.cat([pixels, pixels.flip(3)])).last_hidden_state[:, 1:]
        plain, mirrored = np.split(spotlight(PATCHES, SPREAD).ravel() @ tokens.float().cpu().numpy(), 2)
        return unit(plain + mirrored)

    def _square(self, image: RGB) -> np.ndarray:
        shrinking = min(image.shape[:2]) > self._side
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        return cv2.resize(image, (self._side, self._side), interpolation=method)
