"""Accuracy and speed of the untrained detector beside two plain baselines. Give "train" to score that split."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cv2
import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.metrics.boxes import Tally, tally
from annotator.core.video import Footage
from annotator.core.vision.detection import at_least, detect
from benchmarks.lifeclef import clips
from tests.paths import SAMPLES

MIN_SHARE = 150 / (320 * 240)  # of the picture, for a baseline's blob
MEDIAN_THRESHOLD = 30  # grey levels
OPEN, CLOSE = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


def boxed(masks: Iterable[np.ndarray]) -> Annotation:
    """Every large blob after morphology, as a track of one frame."""
    tracks = []
    for frame, mask in enumerate(masks):
        clean = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, OPEN), cv2.MORPH_CLOSE, CLOSE)
        for ring in cv2.findContours(clean, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if cv2.contourArea(ring) >= MIN_SHARE * mask.size:
                tracks.append(Track.of([frame], cv2.boundingRect(ring)))
    return Annotation(tuple(tracks))


def mog2(footage: Footage) -> Iterator[np.ndarray]:
    model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    return (model.apply(picture) for _, picture in footage.read())


def median_difference(footage: Footage) -> Iterator[np.ndarray]:
    samples = footage.read(range(0, len(footage), max(1, len(footage) // 25)))
    median = np.median([picture for _, picture in samples], axis=0).astype(np.uint8)
    for _, picture in footage.read():
        change = cv2.cvtColor(cv2.absdiff(picture, median), cv2.COLOR_RGB2GRAY)
        yield (change > MEDIAN_THRESHOLD).view(np.uint8)


METHODS: dict[str, Callable[[Footage], Annotation]] = {
    "MOG2 and morphology": lambda footage: boxed(mog2(footage)),
    "Difference from the median": lambda footage: boxed(median_difference(footage)),
    "The detector": lambda footage: detect(footage).annotation,
}


def timed(method: str, footage: Footage) -> tuple[Annotation, float]:
    began = time.process_time()
    found = METHODS[method](footage)
    return found, time.process_time() - began


def row(label: str, truths: list[Annotation], runs: list[Annotation]) -> str:
    total = sum(map(tally, truths, runs), Tally())
    return (
        f"{label:28} precision {total.precision:.2f}  recall {total.recall:.2f}  F1 {total.f1:.3f}  "
        f"IDF1 {total.idf1:.2f}  tracks {sum(len(run.tracks) for run in runs):6}"
    )


def lifeclef(split: str) -> None:
    videos = list(clips(split))
    truths, frames = [clip.truth for clip in videos], sum(len(clip.footage) for clip in videos)
    print(f"lifeclef/{split}. Targets: F1 0.58 with recall 0.70, at least as fast as MOG2")
    for method in METHODS:
        with ProcessPoolExecutor(2) as pool:
            results = pool.map(partial(timed, method), [clip.footage for clip in videos])
            runs, seconds = zip(*results, strict=True)
        shown = list(map(at_least, runs) if method == "The detector" else runs)
        print(row(method, truths, shown), f" {frames / sum(seconds):.0f} frames/s", flush=True)
    for certainty in (0, 0.3, 0.7):
        print(row(f"  at certainty {certainty}", truths, [at_least(run, certainty) for run in runs]))


def hd() -> None:
    footage = Footage.of(SAMPLES / "hd" / "limfjord.mp4")
    rate = len(footage) / timed("The detector", footage)[1]
    print(f"1080p: {rate:.0f} frames/s, {rate / footage.index.rate:.1f} times real time (target 1)")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    lifeclef(sys.argv[1] if len(sys.argv) > 1 else "test")
    hd()
