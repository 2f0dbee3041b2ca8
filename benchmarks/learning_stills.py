"""Trains a network on some of the aquarium's photographs, and scores it on the rest."""

import argparse
import time

from annotator.core import learning
from annotator.core.learning.held_pictures import PictureRule, StillPicture, held_frames
from annotator.core.metrics.scores import Pair, score
from annotator.core.stills import FootageKind
from annotator.core.vision.detection import at_least
from benchmarks.learning import one_thread
from tests.real_stills import picture_paths, read_stills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1)
    effort = parser.parse_args().effort
    one_thread("network")
    footage, truth = read_stills("aquarium/valid", FootageKind.SET)
    pictures = [StillPicture(n, path.name, "", "") for n, path in enumerate(picture_paths("aquarium/valid"))]
    held = held_frames(pictures, PictureRule.BY_NAME, linked=False)  # as in the browser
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
