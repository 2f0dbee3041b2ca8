"""The real data sets of stills, as footage with its labels. No database is needed."""

from pathlib import Path

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.stills import FootageKind, FrameSizes, decode_picture, read_header
from annotator.core.stills.footage import StillsFootage
from annotator.core.video.reader import RGB, Size
from tests.paths import SAMPLES


def picture_paths(name: str) -> list[Path]:
    return sorted((SAMPLES / "stills" / name / "images").iterdir())


def read_stills(name: str, kind: FootageKind) -> tuple[StillsFootage, Annotation]:
    """Each YOLO box is a track of its own."""
    paths, sizes, tracks = picture_paths(name), [], []
    for frame, path in enumerate(paths):
        with path.open("rb") as stream:
            sizes.append(read_header(stream).size)
        for line in (path.parents[1] / "labels" / f"{path.stem}.txt").read_text().splitlines():
            label, x, y, w, h = map(float, line.split())
            box = np.tile(sizes[-1], 2) * [x - w / 2, y - h / 2, w, h]
            tracks.append(Track.of([frame], box, taxon=f"Class {label:g}"))

    def decode(frame: int, size: Size | None) -> RGB:
        with paths[frame].open("rb") as stream:
            return decode_picture(stream, size)

    footage = StillsFootage(kind, len(paths), FrameSizes(sizes), 25, name, decode)
    return footage, Annotation(tuple(tracks), Coverage.whole(len(paths)))
