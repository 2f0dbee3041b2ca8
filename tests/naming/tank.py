"""Generated footage in which three kinds of fish, two of each, hold still."""

import cv2
import numpy as np

from annotator.assist.preannotation import publish_detector_run, write_imported_run
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.progress import no_progress
from tests.factories import make_stills

FRAMES = 4
KINDS = ("yellow", "barred", "red")


def box_of(kind, nth=0):
    return [30 + 100 * KINDS.index(kind), 50 + 110 * nth, 48, 28]


def dot_on(kind, nth=0):
    x, y, w, h = box_of(kind, nth)
    return [x + w / 2, y + h / 2, 0, 0]


def picture(seed=0):
    water = np.random.default_rng(seed).integers((10, 70, 110), (30, 90, 130), (12, 16, 3), np.uint8)
    scene = cv2.resize(water, (320, 240))
    for kind, colour in zip(KINDS, ((250, 210, 40), (235, 235, 235), (190, 30, 30)), strict=True):
        for nth in range(2):
            x, y, w, h = box_of(kind, nth)
            cv2.ellipse(scene, (x + w // 2, y + h // 2), (w // 2, h // 2), 0, 0, 360, colour, -1)
            for bar in (10, 18, 30, 38) if kind == "barred" else ():
                cv2.line(scene, (x + bar, y + 7), (x + bar, y + h - 7), (110, 110, 110), 3)
    grain = np.random.default_rng(seed).normal(0, 6, (240, 320, 1))  # no real fish is of one flat colour
    return (scene + grain).clip(0, 255).astype(np.uint8)


def film(project, name="tank"):
    seed = sum(name.encode())
    return make_stills(project, name, kind="sequence", frames=[picture(seed + n) for n in range(FRAMES)])


def fish(kind, nth=0, **fields):
    return Track.of(range(FRAMES), [box_of(kind, nth)] * FRAMES, **fields)


def propose(video, nth=0):
    """Returns the lineage of each kind's proposal."""
    found = Annotation(tuple(fish(kind, nth) for kind in KINDS), Coverage.whole(FRAMES))
    publish_detector_run(run := write_imported_run(video, found, "a detector", no_progress))
    return dict(zip(KINDS, run.tracks.order_by("pk").values_list("lineage", flat=True), strict=True))
