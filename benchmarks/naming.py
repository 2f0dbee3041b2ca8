"""Names as you go: a scripted person names the true tracks of real clips in order, from an empty project.

`python -m benchmarks.naming [--split train] [--keep FOLDER]`

Each fish gets its suggestions before its name is given, so the first of every species counts as wrong.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotator.core.annotation import Track
from annotator.core.appearance import DEFAULT_MODEL, Embedder, available_embedder
from annotator.core.appearance.descriptors import DESCRIPTOR_WIDTH, FeatureRows
from annotator.core.appearance.naming import Namer, choose_examples, embed_tracks
from annotator.core.geometry.boxes import box_centres
from benchmarks.lifeclef import clips

ORDERS = 10  # of the clips, after the one by name
DOT_SCATTER = 0.08  # how far from a fish's middle a dot falls, as a share of its box


def marks_of(track: Track, random: np.random.Generator) -> dict[str, Track]:
    """The three ways in which the editor meets a fish."""
    middle = track.take(np.array([len(track) // 2]))
    dot = box_centres(middle.boxes) + middle.boxes[:, 2:] * random.normal(0, DOT_SCATTER, 2)
    return {"track": track, "box": middle, "dot": replace(middle, boxes=np.c_[dot, np.zeros((1, 2))])}


def describe_split(split: str, embedder: Embedder) -> dict[str, np.ndarray]:
    """Each fish's name, clip, and features for each way of marking it, in order of first appearance."""
    random, parts = np.random.default_rng(0), []
    for number, clip in enumerate(clips(split)):
        if tracks := sorted(clip.truth.tracks, key=lambda track: track.frames[0]):
            marks = [marks_of(track, random) for track in tracks]
            part = {
                way: embed_tracks(clip.footage, [each[way] for each in marks], embedder) for way in marks[0]
            }
            names = np.array([str(track.taxon).lower() for track in tracks])
            parts.append({**part, "names": names, "clips": np.full(len(tracks), number)})
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def name_in_order(features: FeatureRows, names: np.ndarray, videos: np.ndarray) -> np.ndarray:
    """For each fish: first guess right, among three, called unfamiliar, first of its species, seconds."""
    results = []
    for n, name in enumerate(names):
        began, used = time.process_time(), choose_examples(names[:n], videos[:n])
        namer = Namer(features[used], names[used].tolist(), videos[used])
        [found] = namer.suggest(features[n : n + 1], videos[n : n + 1])
        spent = time.process_time() - began
        results.append(
            [name in found.names[:1], name in found.names, found.unfamiliar, name not in names[:n], spent]
        )
    return np.array(results, float)


def report(label: str, features: FeatureRows, names: np.ndarray, videos: np.ndarray, orders: int) -> None:
    first, three, unfamiliar, new, seconds = name_in_order(features, names, videos).T
    known = new == 0
    print(
        f"{label}: first guess {first.mean():.1%}, among three {three.mean():.1%}; of species met before "
        f"{first[known].mean():.1%} and {three[known].mean():.1%}. Called unfamiliar: "
        f"{unfamiliar[~known].mean():.0%} of new species and {unfamiliar[known].mean():.0%} of the rest. "
        f"Slowest fit {1000 * seconds.max():.0f} ms."
    )
    shuffled = []
    for seed in range(orders):
        rows = np.argsort(np.random.default_rng(seed).permutation(videos.max() + 1)[videos], kind="stable")
        shuffled.append(name_in_order(features[rows], names[rows], videos[rows])[:, :2].mean(axis=0))
    if shuffled:
        print(
            "    With the clips in {} random orders: {:.1%} and {:.1%}.".format(
                orders, *np.mean(shuffled, axis=0)
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", choices=["train", "test"])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the features between runs")
    options = parser.parse_args()
    kept = options.keep and options.keep / f"naming-{options.split}.npz"
    if kept and kept.exists():
        fish = dict(np.load(kept))
    else:
        fish = describe_split(options.split, available_embedder(DEFAULT_MODEL)[0])
        if kept:
            np.savez(kept, allow_pickle=False, **fish)
    species, names = np.unique(fish["names"], return_inverse=True)
    print(
        f"{len(names)} fish of {len(species)} species, so at most {1 - len(species) / len(names):.1%} can be "
        f"right. Repeating the last name: {np.sum(names[1:] == names[:-1]) / len(names):.1%}."
    )
    for way in ("track", "box", "dot"):
        features, orders = fish[way], ORDERS if way == "track" else 0
        if features.shape[1] > DESCRIPTOR_WIDTH:
            report(f"A {way}, with DINOv2", features, names, fish["clips"], orders)
        report(f"A {way}, classical", features[:, :DESCRIPTOR_WIDTH], names, fish["clips"], orders)
    print("Target: 80% and 93%. `benchmarks.naming_speed` times the whole request.")


if __name__ == "__main__":
    main()
