"""Small generated clips: two species that differ in colour, and a drifting leaf that nobody boxes."""

import cv2
import numpy as np

from annotator.best.services import consolidate_video
from annotator.core.annotation import Track
from annotator.core.learning import model
from annotator.core.video import write_video
from tests.best.work import submit
from tests.factories import ingest_file

FRAMES = 30
YELLOW, BLUE, LEAF = "Chaetodon speculum", "Chromis chrysura", None
COLOURS = {YELLOW: (250, 210, 40), BLUE: (70, 110, 255), LEAF: (200, 40, 40)}


def swimmers(seed):
    """Each keeps to a lane, and the lanes are dealt afresh for each clip."""
    lanes, frames = np.random.default_rng(seed).permutation([14, 64, 114]), np.arange(FRAMES)
    return [
        Track.of(frames, [[10 + 5 * frame, y, 36, 20] for frame in frames], taxon=taxon)
        for taxon, y in zip(COLOURS, lanes, strict=True)
    ]


def fish(seed):
    return tuple(track for track in swimmers(seed) if track.taxon)


def write_clip(path, seed):
    scene = cv2.resize(np.random.default_rng(seed).integers(30, 110, (15, 20, 3), np.uint8), (200, 150))

    def picture(frame):
        shown = scene.copy()
        for track in swimmers(seed):
            x, y, w, h = track.boxes[frame].astype(int)
            cv2.ellipse(
                shown, (x + w // 2, y + h // 2), (w // 2, h // 2), 0, 0, 360, COLOURS[track.taxon], -1
            )
        return shown

    write_video(path, map(picture, range(FRAMES)), 25)
    return path


def photograph(seed, frame):
    """A picture with a size of its own, and its two fish as tracks on this frame."""
    rng = np.random.default_rng(seed)
    shown = cv2.resize(rng.integers(30, 110, (15, 20, 3), np.uint8), rng.integers(110, 170, 2).tolist())
    tracks = []
    for taxon, y in zip((YELLOW, BLUE), rng.permutation([14, 64]).tolist(), strict=True):
        x = int(rng.integers(5, 70))
        cv2.ellipse(shown, (x + 18, y + 10), (18, 10), 0, 0, 360, COLOURS[taxon], -1)
        tracks.append(Track.of([frame], [x, y, 36, 20], taxon=taxon))
    return shown, tracks


def add_clip(project, folder, seed, annotated=True):
    video = ingest_file(project, write_clip(folder / f"clip-{seed}.mp4", seed))
    if annotated:
        submit(video, "ana", *fish(seed), looked=[(0, FRAMES)])
        consolidate_video(video)
    return video


def write_blank_model(path):
    """A well-formed file with no weights in it."""
    model.write_model_file(model.ModelFile("light", (YELLOW,), {}), path)
    return path
