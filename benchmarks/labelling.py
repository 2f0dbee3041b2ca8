"""The clicks that cluster cleaning saves a scripted labeller, and the species that it finds.

Run with `python -m benchmarks.labelling [--cache FOLDER]`. Settings were chosen on the even trajectories
of the Fish4Knowledge crops. The cache of features is the one that `benchmarks.clustering` keeps.
"""

from argparse import ArgumentParser
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from annotator.core.appearance import descriptors, organise
from annotator.core.crops import grids
from benchmarks.clustering import real_crops
from benchmarks.labeller import LABEL_AND_SUBMIT, label_all

ACCURACY = 0.98  # a crop that is still unlabelled counts as wrong
SCREENS, SPECIES = 200, 21


def saved(clicks, crops):
    return f"{1 - clicks / (LABEL_AND_SUBMIT * crops):.1%} saved ({clicks} clicks"


def paper(cluster, species):
    """Each fixed cluster once, under its commonest species, and then each removed crop alone."""
    removed = sum(len(s) - np.bincount(s).max() for s in (species[cluster == c] for c in set(cluster)))
    spared = min(removed, int((1 - ACCURACY) * len(species)))
    return removed + LABEL_AND_SUBMIT * (len(set(cluster)) + removed - spared)


def report(title, features, species, hunt):
    found, count = organise(features), len(species)
    tallies = list(label_all(found.points, species, grids.largest_group_screen))
    enough, last = next(each for each in tallies if each.right >= ACCURACY * count), tallies[-1]
    print(f"{title}, {count:,} crops")
    print(f"  baseline, fixed clusters, to {ACCURACY:.0%}: {saved(paper(found.cluster, species), count)})")
    for each in (enough, last):
        print(f"  to {each.right / count:.1%} right: {saved(each.clicks, count)}, {each.screens} screens)")
    print(f"  first label right on {last.proposed} of {last.screens - last.species} screens of known species")
    if hunt:
        hunted = list(islice(label_all(found.points, species, grids.rarest_crop_screen), SCREENS))
        for name, run in (("rare-species mode", hunted), ("baseline, largest first", tallies[:SCREENS])):
            reached = next((each.screens for each in run if each.species >= SPECIES), None)
            print(
                f"  {name}: {run[:50][-1].species} species in 50 screens, {run[-1].species} in {SCREENS}; "
                f"the {SPECIES}st on screen {reached}"
            )


def main(store):
    features, species, odd = real_crops(store)
    print(f"Grids of up to {grids.GRID_SIZE}. Targets: 96% saved, {SPECIES} species in {SCREENS} screens")
    for name, columns in (("With DINOv2", None), ("Colour and texture", descriptors.DESCRIPTOR_WIDTH)):
        report(f"{name}, all", features[:, :columns], species, hunt=True)
        for half, rows in (("even trajectories, tuned on", ~odd), ("odd trajectories, held out", odd)):
            report(f"{name}, {half}", features[rows, :columns], species[rows], hunt=False)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    cache = parser.parse_args().cache
    with TemporaryDirectory() as scratch:
        (cache or Path(scratch)).mkdir(parents=True, exist_ok=True)
        main(cache or Path(scratch))
