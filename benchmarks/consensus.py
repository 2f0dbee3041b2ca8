"""Accuracy, time and memory of consensus, with five simulated annotators of generated tracks."""

import resource
import time

import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.consensus import Opinion, fuse
from annotator.core.coverage import Coverage
from annotator.core.demo import PROFILES, Reef, simulate
from annotator.core.metrics.boxes import tally

PEOPLE, FISH_IN_VIEW, TRACK_FRAMES = 5, 10, 200
ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
RING = (1 + np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])) / 2


def simulated(frame_count: int, contours: bool) -> list[Opinion]:
    rng = np.random.default_rng(0)
    drawn: list[list[Track]] = [[] for _ in range(PEOPLE)]
    for start in np.repeat(np.arange(0, frame_count, TRACK_FRAMES), FISH_IN_VIEW):
        steps = rng.normal(0, 1.5, 2) + rng.normal(0, 1, (TRACK_FRAMES, 2))
        path = rng.uniform(0, [640, 480]) + np.cumsum(steps, axis=0)
        truth = np.hstack([path, np.tile(rng.uniform([30, 20], [80, 50]), (TRACK_FRAMES, 1))])
        for tracks in drawn:
            boxes = np.abs(truth + rng.normal(0, 2, 4) + rng.normal(0, 2, truth.shape))
            rings = list(boxes[:, None, :2] + RING * boxes[:, None, 2:]) if contours else None
            tracks.append(Track.of(start + np.arange(TRACK_FRAMES), boxes, rings, key=str(len(tracks))))
    whole = Coverage.whole(frame_count)
    return [Opinion(str(i), str(i), Annotation(tuple(tracks), whole)) for i, tracks in enumerate(drawn)]


def seconds(frame_count: int, contours: bool) -> float:
    opinions = simulated(frame_count, contours)
    began = time.process_time()
    fuse(opinions)
    return time.process_time() - began


def score(truth: Annotation, run: Annotation) -> tuple[float, float, float]:
    scores = tally(truth, run)
    return scores.f1, scores.idf1, scores.mean_iou


def accuracy(crowd: list[str], clips: int = 5) -> None:
    scores = []
    for seed in range(clips):
        reef = Reef(seed, frame_count=300)
        truth = reef.truth()
        drawn = [simulate(truth, PROFILES[kind], 10 * seed + i, reef.size) for i, kind in enumerate(crowd)]
        fused = fuse(Opinion(str(i), str(i), each) for i, each in enumerate(drawn)).annotation
        scores.append([score(truth, each) for each in (fused, *drawn)])
    means = np.mean(scores, axis=0)
    figures = zip(("F1", "IDF1", "IoU"), means[0], means[1:].max(axis=0), strict=True)
    print(
        f"Simulated {', '.join(crowd)}:",
        ", ".join(f"{name} {ours:.3f} (best person {theirs:.3f})" for name, ours, theirs in figures),
    )


def main() -> None:
    accuracy(["typical", "typical"])
    accuracy(["typical", "typical", "boxes"])
    accuracy(["typical", "typical", "boxes", "careless", "spammer"])
    for contours in (False, True):
        small, large = seconds(1_000, contours), seconds(10_000, contours)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"5 simulated people x 100,000 {'contours' if contours else 'boxes'}: "
            f"{large:.1f} CPU s (target 60), peak {peak:.0f} MB with the inputs (target 1000), "
            f"{large / small:.1f} times a tenth of the frames (target 12)"
        )


if __name__ == "__main__":
    main()
