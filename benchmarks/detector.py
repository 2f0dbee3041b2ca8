"""Accuracy and speed of the untrained detector, beside two plain baselines."""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.progress import no_progress
from annotator.core.video import Footage
from annotator.core.vision.detection import DEFAULT_CERTAINTY, at_least
from annotator.core.vision.detection.streaming import detect_stretches
from benchmarks.lifeclef import Clip, clips
from tests.box_matches import BoxMatchCounts, count_box_matches
from tests.paths import SAMPLES

DETECTOR = "The detector"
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
    DETECTOR: lambda footage: next(detect_stretches(footage, [(0, len(footage))], no_progress)).annotation,
}


def timed(method: str, footage: Footage) -> tuple[Annotation, float]:
    began = time.process_time()
    found = METHODS[method](footage)
    return found, time.process_time() - began


def report(label: str, videos: list[Clip], results: list[tuple[Annotation, float]]) -> None:
    total = sum(
        (count_box_matches(clip.truth, run) for clip, (run, _) in zip(videos, results, strict=True)),
        BoxMatchCounts(),
    )
    rate = sum(len(clip.footage) for clip in videos) / sum(seconds for _, seconds in results)
    print(
        f"{label:28} precision {total.precision:.2f}  recall {total.recall:.3f}  F1 {total.f1:.3f}  "
        f"IDF1 {total.idf1:.2f}  tracks {sum(len(run.tracks) for run, _ in results):5}  {rate:.0f} frames/s",
        flush=True,
    )


def lifeclef(split: str) -> None:
    videos = list(clips(split))
    print(f"lifeclef/{split}. Targets: F1 0.58 with recall 0.70, at least as fast as MOG2")
    results: dict[str, list[tuple[Annotation, float]]] = {method: [] for method in METHODS}
    for clip in videos:  # the methods take turns, so that a busy spell slows them alike
        for method, runs in results.items():
            runs.append(timed(method, clip.footage))
    for certainty in (0, DEFAULT_CERTAINTY, 0.7):
        kept = [(at_least(run, certainty), seconds) for run, seconds in results[DETECTOR]]
        report(f"At certainty {certainty}", videos, kept)
    for method in (each for each in METHODS if each != DETECTOR):
        report(method, videos, results[method])


def hd() -> None:
    footage = Footage.of(SAMPLES / "hd" / "limfjord.mp4")
    rate = len(footage) / timed(DETECTOR, footage)[1]
    print(f"1080p: {rate:.0f} frames/s, {rate / footage.index.rate:.1f} times real time (target 1)")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    lifeclef(parser.parse_args().split)
    hd()
