"""Generated crops: a marked fish in the middle of a scene that says nothing about it."""

import cv2
import numpy as np

KINDS = [((240, 200, 30), 0), ((30, 30, 40), 0), ((230, 230, 230), 3), ((200, 40, 40), 1)]  # colour, bars
SCENES = [(40, 160, 140), (120, 190, 220), (110, 90, 80)]


def crop(kind, rng):
    colour, bars = KINDS[kind]
    picture = (rng.normal(0, 8, (80, 80, 3)) + SCENES[rng.integers(3)]).clip(0, 255).astype(np.uint8)
    x, y = rng.integers(38, 43, 2).tolist()
    cv2.ellipse(picture, (x, y), (20, 13), rng.uniform(-15, 15), 0, 360, colour, -1)
    for offset in np.linspace(-20, 20, bars + 2)[1:-1].astype(int).tolist():
        cv2.line(picture, (x + offset, y - 10), (x + offset, y + 10), (0, 0, 0), 3)
    return picture


def crops(kinds, seed=0):
    rng = np.random.default_rng(seed)
    return [crop(kind, rng) for kind in kinds]


def wrong(cluster, kinds):
    """How many are not of their cluster's commonest kind."""
    members = (np.asarray(kinds)[np.asarray(cluster) == each] for each in set(cluster))
    return sum(len(found) - np.bincount(found).max() for found in members)
