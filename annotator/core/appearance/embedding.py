"""Turns crops, or the images in a folder, into features: by colour and texture, and with DINOv2 where it is
available.

A crop's features depend on no other crop, so they are computed only once.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from annotator.core.appearance import descriptors
from annotator.core.appearance.descriptors import FeatureRows, middle_weights, unit_rows
from annotator.core.errors import InputError
from annotator.core.pictures import PICTURE_SUFFIXES, read_picture
from annotator.core.progress import Progress, no_progress
from annotator.core.video.reader import RGB
from annotator.core.vision import pretrained
from annotator.core.vision.pretrained import ModelMissing

PATCHES = 8  # most crops have no more detail than this
DEPTH = 0.75  # the last layers know only that it is a fish, while earlier ones know how it is marked
SPREAD = 0.12
NETWORK_BATCH = 16
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's, as in DINOv2's training


class DinoNetwork:
    """Describes the fish in the middle of a crop with DINOv2."""

    def __init__(self, source: str) -> None:
        model = pretrained.load_pretrained("Dinov2Model", source)
        model.encoder.layer = model.encoder.layer[: round(DEPTH * len(model.encoder.layer))]
        self._model = model.to(pretrained.fast_dtype())
        self._side = PATCHES * model.config.patch_size
        self.width: int = model.config.hidden_size

    def describe(self, images: Sequence[RGB]) -> FeatureRows:
        rows = np.empty((len(images), self.width), np.float32)
        for start in range(0, len(images), NETWORK_BATCH):
            rows[start : start + NETWORK_BATCH] = self._pooled(images[start : start + NETWORK_BATCH])
        return rows

    def _pooled(self, images: Sequence[RGB]) -> FeatureRows:
        """The mean of the central patches' tokens, over each crop and its mirror image."""
        import torch

        squares = (np.stack([self._square(image) for image in images]) / 255 - MEAN) / DEVIATION
        pixels = pretrained.to_tensor(squares).permute(0, 3, 1, 2).to(self._model.dtype)
        with torch.inference_mode():
            tokens = self._model(torch.cat([pixels, pixels.flip(3)])).last_hidden_state[:, 1:]
        plain, mirrored = np.split(middle_weights(PATCHES, SPREAD).ravel() @ tokens.float().cpu().numpy(), 2)
        return unit_rows(plain + mirrored)

    def _square(self, image: RGB) -> np.ndarray:
        shrinking = min(image.shape[:2]) > self._side
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        return cv2.resize(image, (self._side, self._side), interpolation=method)


DEFAULT_MODEL = "facebook/dinov2-small"


class Embedder(Hashable, Protocol):
    name: str  # features can be compared only if embedders of the same name made them

    def embed(self, images: Sequence[RGB]) -> FeatureRows: ...


class ClassicalEmbedder:
    name = "colour and texture"

    def embed(self, images: Sequence[RGB]) -> FeatureRows:
        rows = [descriptors.describe_crop(image) for image in images]
        return np.array(rows, np.float32).reshape(len(images), descriptors.DESCRIPTOR_WIDTH)


class NetworkEmbedder:
    """The classical features and then DINOv2's, since each makes mistakes that the other does not."""

    def __init__(self, model: str) -> None:
        self.name = model
        self._network = DinoNetwork(model)

    def embed(self, images: Sequence[RGB]) -> FeatureRows:
        return np.hstack([ClassicalEmbedder().embed(images), self._network.describe(images)])


def embedder(model: str | None) -> Embedder:
    """The embedder for a DINOv2's name or folder, or with None for colour and texture alone.

    It raises ModelMissing if the model cannot be loaded.
    """
    return ClassicalEmbedder() if model is None else NetworkEmbedder(model)


def available_embedder(setting: str) -> tuple[Embedder, str]:
    """The embedder for a setting, which is a model's name, "" for the default, or "off".

    The second result is what to tell the user if another embedder had to be used.
    """
    try:
        return embedder(None if setting.lower() == "off" else setting or DEFAULT_MODEL), ""
    except ModelMissing as missing:
        return (
            ClassicalEmbedder(),
            f"{missing} Crops are compared by colour and texture, which is less accurate.",
        )


FILE_BATCH = 64


@dataclass(frozen=True)
class EmbeddedFiles:
    paths: list[Path]
    features: FeatureRows
    unreadable: dict[Path, str]  # each file that could not be read, with the cause


def list_image_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the other files in a folder and its subfolders, by name. Hidden ones are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'this is not a folder' if folder.exists() else 'no such folder'}")
    images: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            (images if path.suffix.lower() in PICTURE_SUFFIXES else others).append(path)
    return images, others


def embed_files(paths: Sequence[Path], embedder: Embedder, progress: Progress = no_progress) -> EmbeddedFiles:
    features = np.empty((len(paths), embedder.embed([]).shape[1]), np.float32)
    read: list[Path] = []
    unreadable = {}
    for start in range(0, len(paths), FILE_BATCH):
        progress(start / len(paths), f"{start:,} of {len(paths):,} images")
        pictures = {}
        for path in paths[start : start + FILE_BATCH]:
            try:
                pictures[path] = read_picture(path)
            except InputError as error:
                unreadable[path] = str(error)
        features[len(read) : len(read) + len(pictures)] = embedder.embed(list(pictures.values()))
        read += pictures
    return EmbeddedFiles(read, features[: len(read)], unreadable)
