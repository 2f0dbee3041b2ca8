"""Time and memory of consensus on five simulated annotators of generated tracks."""

import resource
import time

import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.consensus import Opinion, fuse
from annotator.core.coverage import Coverage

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


def main() -> None:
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
