"""Trains a network on some of the aquarium's photographs, and scores it on the rest."""

import argparse
import time

import numpy as np

from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.learning.held_pictures import PictureRule, StillPicture, held_frames
from annotator.core.metrics.scores import Pair, score
from annotator.core.stills import FootageKind, FrameSizes, decode_picture, read_header
from annotator.core.stills.footage import StillsFootage
from annotator.core.video.reader import RGB, Size
from annotator.core.vision.detection import at_least
from benchmarks.learning import one_thread
from tests.paths import SAMPLES

FOLDER = SAMPLES / "stills" / "aquarium" / "valid"


def read_aquarium() -> tuple[StillsFootage, Annotation, Coverage]:
    """The set, its labels, and the pictures that training in the browser would hold out."""
    paths, sizes, tracks = sorted((FOLDER / "images").iterdir()), [], []
    for frame, path in enumerate(paths):
        with path.open("rb") as stream:
            sizes.append(read_header(stream).size)
        for line in (FOLDER / "labels" / f"{path.stem}.txt").read_text().splitlines():
            label, x, y, w, h = map(float, line.split())
            box = np.tile(sizes[-1], 2) * [x - w / 2, y - h / 2, w, h]
            tracks.append(Track.of([frame], box, taxon=f"Class {label:g}"))

    def decode(frame: int, size: Size | None) -> RGB:
        with paths[frame].open("rb") as stream:
            return decode_picture(stream, size)

    footage = StillsFootage(FootageKind.SET, len(paths), FrameSizes(sizes), 1, FOLDER, decode)
    pictures = [StillPicture(frame, path.name, "", "") for frame, path in enumerate(paths)]
    held = held_frames(pictures, PictureRule.BY_NAME, linked=False)
    return footage, Annotation(tuple(tracks), Coverage.whole(len(paths))), held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1)
    effort = parser.parse_args().effort
    one_thread("network")
    footage, truth, held = read_aquarium()
    taught, began = truth.clip(~held), time.process_time()
    model = learning.fit([learning.Example("aquarium", footage, taught)], kind="network", effort=effort)
    trained = time.process_time()
    print(f"{len(taught.coverage)} pictures, {taught.object_count} boxes: {trained - began:.0f} CPU seconds")
    found = at_least(model.detect(footage).annotation)
    print(f"{len(footage) / (time.process_time() - trained):.0f} pictures a CPU second")
    scores = score([Pair("aquarium", truth.clip(held), found, linked=False)])
    print(
        f"{len(held)} pictures, {scores.true} boxes: precision {scores.precision:.2f}  "
        f"recall {scores.recall:.2f}  F1 {scores.f1:.2f}  with species {scores.with_species.f1:.2f}"
    )


if __name__ == "__main__":
    main()
