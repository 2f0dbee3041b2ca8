"""Tracks from the clicks of simulated players on real clips, beside the paper's method and DBSCAN."""

import argparse
import time
from collections import defaultdict

import cv2
import numpy as np

from annotator.core.annotation import Annotation, Floats
from annotator.core.clicks import CONSOLIDATION_METHODS, ClickPlay, consolidate_clicks, shape_tracks
from annotator.core.demo.annotators import PLAYER_PROFILES, simulate_play
from annotator.core.geometry.boxes import match_one_to_one
from annotator.core.vision.outline import ClassicalOutliner
from benchmarks.lifeclef import Clip, clips
from tests.box_matches import BoxMatchCounts, count_box_matches

# Repeated for as many players as there are, so that every fifth is a spammer.
CAST = (
    "average",
    "careful",
    "sloppy",
    "average",
    "spammer",
    "average",
    "careful",
    "sloppy",
    "average",
    "drummer",
)
PLAYERS = 20
CURVE = (2, 3, 5, 10, 40)
RATES = (5, 12)  # frames a second, of the first level and the last


def plays_of(clip: Clip, number: int, players: int, stride: int) -> list[ClickPlay]:
    """Each player sees the whole clip once, at a level of their own."""
    shown = np.arange(0, len(clip.footage), stride)
    rates = np.random.default_rng(number).integers(RATES[0], RATES[1] + 1, players).tolist()
    return [
        simulate_play(
            clip.truth,
            shown,
            rate,
            clip.footage.size,
            PLAYER_PROFILES[CAST[n % len(CAST)]],
            1000 * number + n,
        )
        for n, rate in enumerate(rates)
    ]


def points_in_boxes(truth: Annotation, run: Annotation) -> BoxMatchCounts:
    """On every frame, points are matched one to one with the true boxes that hold them."""
    true, given = _by_frame(truth), _by_frame(run)
    found = 0
    for frame in true.keys() & given.keys():
        boxes, points = np.array(true[frame]), np.array(given[frame])[:, None, :2]
        inside = ((points >= boxes[:, :2]) & (points <= boxes[:, :2] + boxes[:, 2:])).all(axis=2)
        found += len(match_one_to_one(inside.astype(np.float64), 1)[0])
    return BoxMatchCounts(truth.object_count, run.object_count, found)


def _by_frame(annotation: Annotation) -> dict[int, list[Floats]]:
    found = defaultdict(list)
    for track in annotation.tracks:
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            found[frame].append(box)
    return found


def report(
    videos: list[Clip], plays: list[list[ClickPlay]], method: str, players: int, stride: int, boxes: bool
) -> None:
    points, shaped, seconds = BoxMatchCounts(), BoxMatchCounts(), np.zeros(2)
    for clip, own in zip(videos, plays, strict=True):
        began = time.process_time()
        found = consolidate_clicks(own[:players], clip.footage.size, method).annotation
        between = time.process_time()
        if boxes:
            shaped += count_box_matches(clip.truth, shape_tracks(found, clip.footage, ClassicalOutliner()))
        seconds += (between - began, time.process_time() - between)
        points += points_in_boxes(clip.truth, found)
    line = (
        f"{method:8} {players:2} players, 1 frame in {stride}: points {_scores(points)}, {seconds[0]:.0f} s"
    )
    print(line + f"; boxes {_scores(shaped)} IDF1 {shaped.idf1:.2f}, {seconds[1]:.0f} s" * boxes, flush=True)


def _scores(total: BoxMatchCounts) -> str:
    return f"precision {total.precision:.3f} recall {total.recall:.3f} F1 {total.f1:.3f}"


def main(split: str, stride: int, methods: list[str]) -> None:
    videos = list(clips(split))
    curve = CURVE if stride == 1 else ()
    plays = [plays_of(clip, n, max((PLAYERS, *curve)), stride) for n, clip in enumerate(videos)]
    print(f"lifeclef/{split}, simulated players. Targets with {PLAYERS}: F1 0.85 for points, 0.60 for boxes")
    for method in methods:
        report(videos, plays, method, PLAYERS, stride, boxes=method == "default")
        for players in curve if method == "default" else ():
            report(videos, plays, method, players, stride, boxes=False)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--stride", type=int, default=1, help="show one frame in this many")
    parser.add_argument("--methods", nargs="+", choices=CONSOLIDATION_METHODS, default=CONSOLIDATION_METHODS)
    main(**vars(parser.parse_args()))
