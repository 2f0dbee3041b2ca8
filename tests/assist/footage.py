"""A generated clip that is quick to make: one bright fish crossing a textured, still scene."""

import cv2
import numpy as np

from annotator.core.video import write_video
from tests.factories import ingest_file

FRAMES = 60


def box_at(frame):
    return [20 + 4 * frame, 108, 44, 24]


def picture(frame, present=True):
    scene = cv2.resize(np.random.default_rng(0).integers(30, 110, (24, 32, 3), np.uint8), (320, 240))
    x, y, w, h = box_at(frame)
    if present:
        cv2.ellipse(scene, (x + w // 2, y + h // 2), (w // 2, h // 2), 0, 0, 360, (250, 210, 40), -1)
        cv2.circle(scene, (x + w - 10, y + 9), 3, (10, 10, 10), -1)
    return scene


def write_clip(path, gone_from=FRAMES):
    write_video(path, (picture(frame, frame < gone_from) for frame in range(FRAMES)), 25)
    return path


def ingest_clip(project, folder, name="crossing", **options):
    return ingest_file(project, write_clip(folder / f"{name}.mp4", **options))
