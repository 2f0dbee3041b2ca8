"""Finds and embeds the images in a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator.core.appearance.embedding import Embedder
from annotator.core.appearance.values import Rows
from annotator.core.errors import InputError
from annotator.core.pictures import SUFFIXES, read_picture
from annotator.core.progress import Progress, silent

BATCH = 64


@dataclass(frozen=True)
class Embedded:
    paths: list[Path]
    features: Rows
    unreadable: dict[Path, str]  # each file that could not be read, with the cause


def files_under(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the other files in a folder and its subfolders, by name. Hidden ones are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'this is not a folder' if folder.exists() else 'no such folder'}")
    images: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.rglob("*")):
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            (images if path.suffix.lower() in SUFFIXES else others).append(path)
    return images, others


def embed_files(paths: Sequence[Path], embedder: Embedder, progress: Progress = silent) -> Embedded:
    features = np.empty((len(paths), embedder.embed([]).shape[1]), np.float32)
    read: list[Path] = []
    unreadable = {}
    for start in range(0, len(paths), BATCH):
        progress(start / len(paths), f"{start:,} of {len(paths):,} images")
        pictures = {}
        for path in paths[start : start + BATCH]:
            try:
                pictures[path] = read_picture(path)
            except InputError as error:
                unreadable[path] = str(error)
        features[len(read) : len(read) + len(pictures)] = embedder.embed(list(pictures.values()))
        read += pictures
    return Embedded(read, features[: len(read)], unreadable)
