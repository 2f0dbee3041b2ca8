"""Accuracy, time and memory of consensus, with simulated annotators.

`python -m benchmarks.consensus [accuracy] [speed]`
"""

import resource
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Scope, Track
from annotator.core.consensus import Opinion, fuse
from annotator.core.consensus.crowd import Answer, aggregate_shapes
from annotator.core.coverage import Coverage
from annotator.core.demo import PROFILES, Reef, simulate
from annotator.core.linking import link
from annotator.core.metrics.boxes import Tally, tally
from benchmarks import lifeclef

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


Scene = tuple[Annotation, tuple[int, int]]  # a truth, and its picture's size

KINDS = {**PROFILES, "sparse": replace(PROFILES["typical"], miss=2 / 3)}
CROWDS = (
    ("careful", "typical", "boxes", "careless", "spammer"),
    ("typical", "typical", "boxes", "careless", "careless"),
    ("careful", "careful", "careless", "careless", "careless", "spammer", "spammer"),
    ("sparse",) * 5,
    ("typical", "sparse", "sparse", "sparse", "sparse"),
    ("typical", "typical"),
)


def per_frame_majority(drawn: Sequence[Annotation]) -> Annotation:
    """Median boxes that half of the people marked, frame by frame, then linked by overlap."""
    answers = []
    for person, each in enumerate(drawn):
        answers += [Answer(str(frame), str(person)) for frame in each.coverage.frames()]
        for track in each.tracks:
            answers += [
                Answer(str(f), str(person), b) for f, b in zip(track.frames, track.boxes, strict=True)
            ]
    found = sorted(aggregate_shapes(answers, "majority"), key=lambda each: int(each.item))
    frames, boxes = np.array([int(each.item) for each in found]), np.array([each.box for each in found])
    return Annotation(
        tuple(Track.of(frames[rows], boxes[rows]) for rows in link(frames, boxes)) if found else ()
    )


def accuracy(label: str, scenes: Sequence[Scene], crowd: Sequence[str]) -> None:
    """Each video is fused alone, with no gold and no history."""
    totals, stated = [Tally()] * (2 + len(crowd)), 0.0
    for seed, (truth, size) in enumerate(scenes):
        drawn = [simulate(truth, KINDS[kind], 10 * seed + i, size) for i, kind in enumerate(crowd)]
        fused = fuse(Opinion(str(i), str(i), each) for i, each in enumerate(drawn)).annotation
        scores = [tally(truth, each) for each in (fused, per_frame_majority(drawn), *drawn)]
        totals = [total + score for total, score in zip(totals, scores, strict=True)]
        stated += sum(track.certainty.sum() for track in fused.tracks)
    ours, majority, *people = totals
    figures = (
        f"{name} {getattr(ours, name):.3f} (best person {max(getattr(p, name) for p in people):.3f}, "
        f"majority {getattr(majority, name):.3f})"
        for name in ("f1", "idf1", "mean_iou")
    )
    print(f"{label}, simulated {', '.join(crowd)}:\n ", ", ".join(figures))
    print(f"  mean confidence {stated / ours.given:.3f}, share that are right {ours.precision:.3f}")


def real_tracks(split: str) -> Iterator[Scene]:
    for clip in lifeclef.clips(split):
        # These boxes are all the fish there are for a simulated person, named or not.
        yield replace(clip.truth, scope=Scope.ALL), clip.footage.size


def accuracies() -> None:
    reefs = [Reef(seed, frame_count=300) for seed in range(5)]
    generated = [(reef.truth(), reef.size) for reef in reefs]
    real = list(real_tracks("test"))
    for crowd in CROWDS:
        accuracy("LifeCLEF tracks", real, crowd)
    for crowd in CROWDS[:2]:
        accuracy("Generated contours", generated, crowd)


def speed() -> None:
    for contours in (False, True):
        small, large = seconds(1_000, contours), seconds(10_000, contours)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"5 simulated people x 100,000 {'contours' if contours else 'boxes'}: "
            f"{large:.1f} CPU s (target 60), peak {peak:.0f} MB with the inputs (target 1000), "
            f"{large / small:.1f} times a tenth of the frames (target 12)"
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "accuracy"):
        {"speed": speed, "accuracy": accuracies}[part]()
