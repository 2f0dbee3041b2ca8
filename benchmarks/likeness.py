"""How often the score of Match a photo prefers the reference's species, on real crops.

Run with `python -m benchmarks.likeness [--tuning]`. Settings were chosen on the even trajectories
(`--tuning`), and the report is on the odd ones.
"""

import sys
from collections import defaultdict
from functools import cache

import cv2
import numpy as np
from PIL import Image

from annotator.core.vision import likeness
from tests.paths import SAMPLES

ROUNDS = 1000
CROPS_PER_SPECIES = 40
OTHERS = 4


def crops(tuning, rng):
    """Species that have two trajectories or more, each with its (trajectory, path) pairs."""
    found = defaultdict(list)
    for path in sorted((SAMPLES / "crops/images").glob("*/*.png")):
        trajectory = int(path.stem.split("_")[1])
        if (trajectory % 2 == 0) == tuning:
            found[path.parent.name].append((trajectory, path))
    chosen = [[each[i] for i in rng.permutation(len(each))[:CROPS_PER_SPECIES]] for each in found.values()]
    return [each for each in chosen if len({trajectory for trajectory, _ in each}) > 1]


def rounds(species, rng):
    """A reference, another fish of its species, then four of other species. Species are drawn evenly."""

    def one_of(items):
        return items[rng.integers(len(items))]

    for _ in range(ROUNDS):
        own, *others = (species[i] for i in rng.permutation(len(species))[: OTHERS + 1])
        trajectory, reference = one_of(own)
        same = one_of([path for each, path in own if each != trajectory])
        yield reference, [same, *(one_of(other)[1] for other in others)]


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


@cache
def look(path):
    return likeness.describe_picture(pixels(path))


@cache
def plain(path):
    return cv2.SIFT.create().detectAndCompute(cv2.cvtColor(pixels(path), cv2.COLOR_RGB2GRAY), None)[1]


def plain_matches(one, other):
    if plain(one) is None or plain(other) is None or len(plain(other)) < 2:
        return 0
    pairs = cv2.BFMatcher().knnMatch(plain(one), plain(other), k=2)
    return sum(first.distance < likeness.RATIO * second.distance for first, second in pairs)


def won(values):
    """Whether the first is the best. A tie is shared."""
    return (values[0] == max(values)) / values.count(max(values))


def main():
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    species = crops("--tuning" in sys.argv, rng)
    wins = defaultdict(list)
    for reference, five in rounds(species, rng):
        scores = [likeness.compare_pictures(look(reference), look(path)) for path in five]
        wins["OpenCV's SIFT on the crop as it is"].append(won([plain_matches(reference, p) for p in five]))
        wins["our keypoints alone"].append(won([score.keypoints for score in scores]))
        wins["colour alone"].append(won([score.colour for score in scores]))
        wins["the score"].append(won([score.value for score in scores]))
        wins["the score, against one other species"].append(won([score.value for score in scores[:2]]))
    paths = [path for each in species for _, path in each]
    print(f"{len(paths)} crops of {len(species)} species; chance is {1 / (OTHERS + 1):.0%}")
    print(f"no keypoint with OpenCV's defaults: {np.mean([plain(path) is None for path in paths]):.0%}")
    print(f"no keypoint with ours: {np.mean([not len(look(path).keypoints) for path in paths]):.0%}")
    for name, results in sorted(wins.items()):
        print(f"{name}: {np.mean(results):.1%} of {len(results)} rounds")


if __name__ == "__main__":
    main()
