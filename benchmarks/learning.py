"""Trains a model on the LifeCLEF training clips, and scores it on clips that it has not seen."""

import argparse
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import get_args

import cv2

from annotator.core import learning
from annotator.core.annotation import Annotation
from annotator.core.learning import Example, Kind, Model
from annotator.core.metrics.scores import Pair, RunScores, score
from annotator.core.vision.detection import DEFAULT_CERTAINTY, at_least
from benchmarks.lifeclef import Clip, clips

HELD_OUT = ("0b21f0", "1bff88", "393900", "9c3338", "c969b3")  # whole recordings of the training clips


def one_thread(kind: Kind) -> None:
    """Threads that wait for each other would count as CPU time."""
    cv2.setNumThreads(1)
    if kind == "network":
        import_module("torch").set_num_threads(1)


def trained(chosen: Sequence[Clip], kind: Kind, effort: float) -> Model:
    began = time.process_time()
    examples = [Example(clip.name, clip.footage, clip.truth) for clip in chosen]
    model = learning.fit(examples, kind=kind, effort=effort)
    minutes = (time.process_time() - began) / 60
    boxes = sum(clip.truth.object_count for clip in chosen)
    print(f"{len(chosen)} clips, {boxes:,} boxes: {minutes:.1f} CPU minutes (target 60)", flush=True)
    return model


def detected(model: Model, chosen: Sequence[Clip]) -> dict[str, Annotation]:
    began = time.process_time()
    found = {clip.name: model.detect(clip.footage).annotation for clip in chosen}
    rate = sum(len(clip.footage) for clip in chosen) / (time.process_time() - began)
    print(f"{rate:.1f} frames a CPU second (target 25)", flush=True)
    return found


def scored(
    found: Mapping[str, Annotation],
    chosen: Sequence[Clip],
    species: Sequence[str] | None = None,
    certainty: float = DEFAULT_CERTAINTY,
) -> RunScores:
    pairs = (Pair(clip.name, clip.truth, at_least(found[clip.name], certainty)) for clip in chosen)
    return score(pairs, species=species)


def report(found: Mapping[str, Annotation], chosen: Sequence[Clip], species: Sequence[str]) -> None:
    print(f"Targets at the default certainty of {DEFAULT_CERTAINTY}: F1 0.76, NCS 0.45")
    for certainty in (0.3, DEFAULT_CERTAINTY, 0.7):
        scores = scored(found, chosen, species, certainty)
        print(
            f"From {certainty}: precision {scores.precision:.3f}  recall {scores.recall:.3f}  "
            f"F1 {scores.f1:.3f}  with species {scores.with_species.f1:.3f}  "
            f"CS {scores.cs:.3f}  NCS {scores.ncs:.3f}"
        )
    for name, each in scored(found, chosen, species).species.items():
        if each.true:
            print(f"{name:30} {each.true:5} boxes  F1 {each.f1:.2f}  NCS {each.ncs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=get_args(Kind), default="network")
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--model", type=Path, help="score this model, and train none")
    parser.add_argument("--out", type=Path, help="keep the model in this file")
    parser.add_argument("--held-out", action="store_true", help="score on 7 of the training clips, to tune")
    arguments = parser.parse_args()
    one_thread(arguments.kind)
    taught = list(clips("train"))
    if arguments.held_out:
        unseen = [clip for clip in taught if clip.name.startswith(HELD_OUT)]
        taught = [clip for clip in taught if not clip.name.startswith(HELD_OUT)]
    else:
        unseen = list(clips("test"))
    if arguments.model:
        model = learning.load(arguments.model)
    else:
        model = trained(taught, arguments.kind, arguments.effort)
    if arguments.out:
        learning.save(model, arguments.out)
    report(detected(model, unseen), unseen, model.species)


if __name__ == "__main__":
    main()
