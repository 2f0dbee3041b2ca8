"""Turns crops into features. A crop's features depend on no other crop, so they are computed only once."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from annotator.core.appearance import classical
from annotator.core.appearance.network import Network
from annotator.core.appearance.values import Rows
from annotator.core.video.reader import RGB
from annotator.core.vision.models import ModelMissing

DEFAULT_MODEL = "facebook/dinov2-small"


class Embedder(Protocol):
    name: str  # features can be compared only if embedders of the same name made them

    def embed(self, images: Sequence[RGB]) -> Rows: ...


class Classical:
    name = "colour and texture"

    def embed(self, images: Sequence[RGB]) -> Rows:
        rows = [classical.describe(image) for image in images]
        return np.array(rows, np.float32).reshape(len(images), classical.WIDTH)


class WithNetwork:
    """The classical features and then DINOv2's, since each makes mistakes that the other does not."""

    def __init__(self, model: str) -> None:
        self.name = model
        self._network = Network(model)

    def embed(self, images: Sequence[RGB]) -> Rows:
        return np.hstack([Classical().embed(images), self._network.describe(images)])


def embedder(model: str | None) -> Embedder:
    """The embedder for a DINOv2's name or folder, or with None for colour and texture alone.

    It raises ModelMissing if the model cannot be loaded.
    """
    return Classical() if model is None else WithNetwork(model)


def available_embedder(setting: str) -> tuple[Embedder, str]:
    """The embedder for a setting, which is a model's name, "" for the default, or "off".

    The second result is what to tell the user if another embedder had to be used.
    """
    try:
        return embedder(None if setting.lower() == "off" else setting or DEFAULT_MODEL), ""
    except ModelMissing as missing:
        return Classical(), f"{missing} Crops are compared by colour and texture, which is less accurate."
