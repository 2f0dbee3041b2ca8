"""The untrained detector's F1 under simulated motions of the camera, as a share of its F1 with none.

Each clip is filmed again by a camera that moves over it, and that burns in a clock which stays put. Beyond
its edges the clip is mirrored, fish and all, so the camera can travel without end. There is no parallax.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from annotator.core.annotation import Annotation, Floats, Track
from annotator.core.video.reader import RGB, Size, VideoFootage
from annotator.core.vision.detection import at_least, detect
from benchmarks.lifeclef import Clip, clips
from tests.box_matches import BoxMatchCounts, count_box_matches

TARGET = 0.75
MIN_VISIBLE = 0.5  # of a true box, for it to count

# On a frame: how far the camera has moved right and down, in widths; its roll in degrees; and its zoom.
Motion = Callable[[int], tuple[float, float, float, float]]


def wave(frame: int, period: float) -> float:
    return float(np.sin(2 * np.pi * frame / period))


def shake(frame: int) -> tuple[float, float, float, float]:
    x, y, roll = np.random.default_rng(frame).normal(0, [0.005, 0.005, 0.2])
    return x + 0.01 * wave(frame, 17), y + 0.01 * wave(frame, 23), roll, 1


def hand_held(frame: int) -> tuple[float, float, float, float]:
    x, y, roll, _ = shake(frame)
    x, y = x + frame / 640, y + 0.05 * wave(frame, 130)
    return x, y, roll + 3 * wave(frame, 110), 1.1 + 0.1 * wave(frame, 170)


MOTIONS: dict[str, Motion] = {
    "still": lambda frame: (0, 0, 0, 1),
    "pan": lambda frame: (0.12 * wave(frame, 150), 0.03 * wave(frame, 210), 0, 1),
    "drift": lambda frame: (frame / 320, 0, 0, 1),
    "fast-drift": lambda frame: (frame / 80, 0, 0, 1),
    "shake": shake,
    "roll-zoom": lambda frame: (0, 0, 4 * wave(frame, 120), 1.1 + 0.1 * wave(frame, 190)),
    "hand-held": hand_held,
}


def camera_matrix(motion: Motion, frame: int, size: Size) -> Floats:
    """The affine map from the clip to what the camera sees."""
    x, y, roll, zoom = motion(frame)
    matrix = np.asarray(cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, zoom), np.float64)
    matrix[:, 2] -= matrix[:, :2] @ [x * size[0], y * size[0]]
    return matrix


@dataclass(frozen=True)
class Refilmed(VideoFootage):
    motion: Motion

    @contextmanager
    def reader(self, size: Size | None = None) -> Iterator[Callable[[int], RGB]]:
        shown = size or self.size

        def refilm(frame: int, picture: RGB) -> RGB:
            matrix = camera_matrix(self.motion, frame, shown)
            # The mirror images repeat every two widths, and OpenCV makes only the nearest of them.
            matrix[:, 2] += matrix[:, 0] * 2 * shown[0] * round(self.motion(frame)[0] / 2)
            seen = cv2.warpAffine(
                picture, matrix, shown, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
            )
            clock = f"2024-05-17 10:{frame // 1500:02}:{frame // 25 % 60:02}"
            place, font = (shown[0] // 3, shown[1] - 14), cv2.FONT_HERSHEY_SIMPLEX
            return np.asarray(cv2.putText(seen, clock, place, font, 0.5, (255, 255, 255), 2))

        with super().reader(size) as read:
            yield lambda frame: refilm(frame, read(frame))


def refilmed_truth(clip: Clip, motion: Motion) -> Annotation:
    """The true boxes and their mirror images, wherever the camera sees enough of them."""
    size, tracks = np.array(clip.footage.size), []
    for track in clip.truth.tracks:
        matrices = np.array([camera_matrix(motion, frame, clip.footage.size) for frame in track.frames])
        across = [round(motion(frame)[0]) for frame in track.frames]
        sides = track.boxes[:, 2:] * np.hypot(*matrices[:, 0, :2].T)[:, None]
        middles = track.boxes[:, :2] + track.boxes[:, 2:] / 2
        for tile in map(np.array, product(range(min(across) - 1, max(across) + 2), (-1, 0, 1))):
            mirrored = tile * size + np.where(tile % 2, size - middles, middles)
            seen = np.einsum("nij,nj->ni", matrices[..., :2], mirrored) + matrices[..., 2]
            low, high = (seen - sides / 2).clip(0, size), (seen + sides / 2).clip(0, size)
            if (kept := (high - low).prod(axis=1) >= MIN_VISIBLE * sides.prod(axis=1)).any():
                tracks.append(Track.of(track.frames[kept], np.hstack([low, high - low])[kept]))
    return Annotation(tuple(tracks), clip.truth.coverage)


def measure(videos: list[Clip], motion: Motion) -> tuple[BoxMatchCounts, float]:
    """The counts, and the CPU seconds, which include the refilming."""
    total, began = BoxMatchCounts(), time.process_time()
    for clip in videos:
        footage = Refilmed(clip.footage.path, clip.footage.index, clip.footage.size, motion)
        total += count_box_matches(refilmed_truth(clip, motion), at_least(detect(footage).annotation))
    return total, time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--every", type=int, default=1, help="use only every nth clip")
    parser.add_argument("--motions", nargs="+", choices=list(MOTIONS)[1:], default=list(MOTIONS)[1:])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    videos = list(clips(options.split))[:: options.every]
    print(f"{len(videos)} clips of lifeclef/{options.split}. Target for a pan: {TARGET} of the still F1")
    still, still_seconds = measure(videos, MOTIONS["still"])
    for name in ["still", *options.motions]:
        counts, seconds = (still, still_seconds) if name == "still" else measure(videos, MOTIONS[name])
        print(
            f"{name:11} precision {counts.precision:.2f}  recall {counts.recall:.2f}  F1 {counts.f1:.3f}  "
            f"share {counts.f1 / still.f1:.2f}  time {seconds / still_seconds:.1f} times",
            flush=True,
        )


if __name__ == "__main__":
    main()
