"""Whether a propagated box still fits ten frames later, how good its contour is, and how fast it comes."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import shapely

from annotator.core.annotation import Contour
from annotator.core.demo import Reef
from annotator.core.geometry.boxes import iou
from annotator.core.stills import FootageKind
from annotator.core.video import Footage, write_video
from annotator.core.vision.propagation import MarkedFish, Propagator
from benchmarks.lifeclef import clips
from tests.paths import SAMPLES
from tests.real_stills import read_stills

AHEAD = 10
DRIFTED = 0.1  # the IoU under which a box is no longer on its fish
HD_FISH = MarkedFish(140, np.array([760.0, 488, 400, 108]))  # the largest fish on that frame


def real(split: str, every: int) -> None:
    outcomes: Counter[str] = Counter()
    doubted: Counter[str] = Counter()
    in_place = frames = 0
    seconds = 0.0
    for clip in clips(split):
        propagator = Propagator(clip.footage)
        starts = [
            (track, row)
            for track in clip.truth.tracks
            for row in np.flatnonzero(track.frames[AHEAD:] - track.frames[:-AHEAD] == AHEAD)
        ]
        for track, row in starts[::every]:
            start, true = MarkedFish(int(track.frames[row]), track.boxes[row]), track.boxes[row + AHEAD]
            began = time.process_time()
            steps = list(propagator.follow(start, start.frame + AHEAD))
            seconds += time.process_time() - began
            frames += len(steps)
            in_place += bool(iou(start.box, true) > 0.5)
            if len(steps) < AHEAD:
                outcomes["stopped"] += 1
                continue
            overlap = iou(steps[-1].box, true)
            outcome = "fits" if overlap > 0.5 else "drifted" if overlap < DRIFTED else "fits badly"
            outcomes[outcome] += 1
            doubted[outcome] += any(step.doubtful for step in steps)
    total = outcomes.total()
    print(f"lifeclef/{split}, {total} starts (target: 90% fit). Left in place: {in_place / total:.1%} fit")
    for outcome in ("fits", "fits badly", "stopped", "drifted"):
        print(f"  {outcome}: {outcomes[outcome] / total:.1%}, {doubted[outcome]} with a doubtful frame")
    print(f"  {frames / seconds:.0f} frames a CPU second (target 25), with seeking and backgrounds")


def hd() -> None:
    footage = Footage.of(SAMPLES / "hd" / "limfjord.mp4")
    propagator = Propagator(footage)
    for name, until in (("forward, with the background to make", len(footage) - 1), ("backward", 0)):
        began = time.process_time()
        times = [time.process_time() - began for _ in propagator.follow(HD_FISH, until)]
        print(
            f"1080p {name}: {len(times)} frames, the first after {times[0]:.1f} CPU s, "
            f"then {(len(times) - 1) / (times[-1] - times[0]):.0f} a CPU second (target 25)"
        )


def behind_a_rod() -> None:
    footage, truth = read_stills("deepfish", FootageKind.SEQUENCE)
    propagator, boxes = Propagator(footage), [track.boxes[0] for track in truth.tracks]
    starts = [MarkedFish(frame, boxes[frame]) for frame in range(0, len(footage), 5)]
    steps = [step for start in starts for end in (0, len(footage)) for step in propagator.follow(start, end)]
    wanted = len(starts) * (len(footage) - 1)
    fits = sum(iou(step.box, boxes[step.frame]) > 0.5 for step in steps)
    print(f"DeepFish, {len(starts)} starts: {len(steps) / wanted:.0%} reached, {fits / wanted:.0%} fit")


def contour_iou(a: Contour | None, b: Contour | None) -> float:
    first, second = (shapely.make_valid(shapely.Polygon(each)) for each in (a, b))
    return float(first.intersection(second).area / first.union(second).area)


def generated() -> None:
    reef = Reef(seed=0, frame_count=150)
    scores: dict[str, list[float]] = {"left in place": [], "from a contour": [], "from a box": []}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "reef.mp4"
        write_video(path, reef.frames(), reef.rate)
        propagator = Propagator(Footage.of(path))
        for track in reef.truth().tracks:
            for row in range(AHEAD, len(track) - AHEAD, 50):
                frame, true = int(track.frames[row]), track.contours[row + AHEAD]
                scores["left in place"].append(contour_iou(track.contours[row], true))
                for name, contour in (("from a contour", track.contours[row]), ("from a box", None)):
                    steps = list(
                        propagator.follow(MarkedFish(frame, track.boxes[row], contour), frame + AHEAD)
                    )
                    scores[name].append(contour_iou(steps[-1].contour, true) if len(steps) == AHEAD else 0)
    for name, values in scores.items():
        print(f"Generated reef, {len(values)} starts, contour IoU {name}: {np.mean(values):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--every", type=int, default=4, help="start from one box in this many")
    arguments = parser.parse_args()
    real(arguments.split, arguments.every)
    hd()
    behind_a_rod()
    generated()


if __name__ == "__main__":
    main()
