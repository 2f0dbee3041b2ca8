"""Trains a model on the LifeCLEF training clips, and scores it on clips that it has not seen."""

import argparse
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage
from annotator.core.learning import Example, Kind, LabelledCrop, Model
from annotator.core.metrics.scores import Pair, RunScores, score
from annotator.core.pictures import read_picture
from annotator.core.species_names import SpeciesMatcher
from annotator.core.stills import FootageKind
from annotator.core.stills.footage import StillsFootage
from annotator.core.video.reader import VideoFootage
from annotator.core.vision.detection import DEFAULT_CERTAINTY, at_least
from benchmarks.lifeclef import Clip, clips
from benchmarks.moving_camera import MOTIONS, Refilmed, refilmed_truth
from tests.paths import SAMPLES

HELD_OUT = ("0b21f0", "1bff88", "393900", "9c3338", "c969b3")  # whole recordings of the training clips
STILL_EVERY = 10  # frames


def one_thread(kind: Kind) -> None:
    """Threads that wait for each other would count as CPU time."""
    cv2.setNumThreads(1)
    if kind == "network":
        import_module("torch").set_num_threads(1)


def named_crops(chosen: Sequence[Clip]) -> list[LabelledCrop]:
    """The Fish4Knowledge crops of the species in these clips, named as the clips spell them.

    They come from the same cameras, and may show the very fish of the test clips.
    """
    species = {track.taxon for clip in chosen for track in clip.truth.tracks if track.taxon}
    matcher = SpeciesMatcher(dict.fromkeys(sorted(species), ()))
    names = {
        path: matcher.resolve(path.parent.name).name for path in sorted(SAMPLES.glob("crops/images/*/*"))
    }
    return [
        LabelledCrop(read_picture(path), name) for path, name in names.items() if name and name in species
    ]


def trained(chosen: Sequence[Clip], kind: Kind, effort: float, crops: Sequence[LabelledCrop] = ()) -> Model:
    began = time.process_time()
    examples = [Example(clip.name, clip.footage, clip.truth) for clip in chosen]
    model = learning.fit(examples, crops, kind=kind, effort=effort)
    minutes = (time.process_time() - began) / 60
    boxes = sum(clip.truth.object_count for clip in chosen)
    print(
        f"{len(chosen)} clips, {boxes:,} boxes, {len(crops):,} crops: {minutes:.1f} CPU minutes (target 60)",
        flush=True,
    )
    return model


def refilmed(clip: Clip, camera: str) -> Clip:
    """The clip through a simulated moving camera, or as unrelated stills."""
    video = clip.footage
    if camera == "stills":
        pictures = [picture for _, picture in video.read(range(0, len(video), STILL_EVERY))]
        footage = StillsFootage(
            FootageKind.SET,
            len(pictures),
            video.sizes,
            1,
            clip.name,
            lambda frame, size: np.asarray(
                cv2.resize(pictures[frame], size or video.size, interpolation=cv2.INTER_AREA)
            ),
        )
        shown = (track.take(track.frames % STILL_EVERY == 0) for track in clip.truth.tracks)
        tracks = tuple(replace(track, frames=track.frames // STILL_EVERY) for track in shown if len(track))
        return Clip(
            clip.name, footage, replace(clip.truth, tracks=tracks, coverage=Coverage.whole(len(pictures)))
        )
    assert isinstance(video, VideoFootage)
    motion = MOTIONS[camera]
    return Clip(
        clip.name, Refilmed(video.path, video.index, video.size, motion), refilmed_truth(clip, motion)
    )


def detected(model: Model, chosen: Sequence[Clip]) -> dict[str, Annotation]:
    began = time.process_time()
    found = {clip.name: model.detect(clip.footage).annotation for clip in chosen}
    rate = sum(len(clip.footage) for clip in chosen) / (time.process_time() - began)
    print(f"{rate:.1f} frames a CPU second", flush=True)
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
    print(f"Targets at the default certainty of {DEFAULT_CERTAINTY}: F1 0.80, NCS 0.42")
    for certainty in (0.3, DEFAULT_CERTAINTY, 0.7):
        scores = scored(found, chosen, species, certainty)
        print(
            f"From {certainty}: precision {scores.precision:.3f}  recall {scores.recall:.3f}  "
            f"F1 {scores.f1:.3f}  with species {scores.with_species.f1:.3f}  "
            f"CS {scores.cs or 0:.3f}  NCS {scores.ncs or 0:.3f}"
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
    parser.add_argument("--crops", action="store_true", help="learn from the Fish4Knowledge crops too")
    parser.add_argument("--camera", choices=[*MOTIONS, "stills"], help="score on simulated footage")
    parser.add_argument("--every", type=int, default=1, help="score one clip in this many")
    arguments = parser.parse_args()
    one_thread(arguments.kind)
    taught = list(clips("train"))
    if arguments.held_out:
        unseen = [clip for clip in taught if clip.name.startswith(HELD_OUT)]
        taught = [clip for clip in taught if not clip.name.startswith(HELD_OUT)]
    else:
        unseen = list(clips("test"))
    unseen = unseen[:: arguments.every]
    if arguments.camera:
        unseen = [refilmed(clip, arguments.camera) for clip in unseen]
    if arguments.model:
        model = learning.load(arguments.model)
    else:
        model = trained(
            taught, arguments.kind, arguments.effort, named_crops(taught) if arguments.crops else ()
        )
    if arguments.out:
        learning.save(model, arguments.out)
    report(detected(model, unseen), unseen, model.species)


if __name__ == "__main__":
    main()
