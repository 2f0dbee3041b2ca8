"""MOTA, IDF1 and HOTA beside TrackEval's, on generated tracks."""

import json

import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.geometry.boxes import iou_matrix
from annotator.core.metrics import tracking
from annotator.core.metrics.comparison import ObjectColumns

FRAMES = 40


def generate_video(rng, step):
    """Crowded fish, and a run that misses, breaks, swaps and invents. A large `step` makes IoUs tie."""

    def track(frames, boxes):
        return Track.of(frames, np.round(boxes / step) * step)

    def wander():
        start = rng.integers(FRAMES - 1)
        frames = np.arange(start, min(FRAMES, start + rng.integers(1, 20)))
        frames = frames[(rng.random(len(frames)) < 0.85) | (frames == start)]
        corners = rng.uniform(0, 30, 2) + rng.normal(0, 1, (len(frames), 2)).cumsum(axis=0)
        return track(frames, np.hstack([corners, np.full_like(corners, rng.uniform(15, 30))]))

    truth = [wander() for _ in range(rng.integers(7))]
    seen = [{} for _ in range(6)]
    for fish in truth * rng.integers(3):
        follower = rng.integers(len(seen))
        for frame, box in zip(fish.frames, fish.boxes, strict=True):
            follower = rng.integers(len(seen)) if rng.random() < 0.15 else follower
            if rng.random() < 0.85:
                seen[follower][frame] = box + rng.normal(0, 2, 4).clip(-5, 5)
    run = [track(sorted(each), np.array([each[frame] for frame in sorted(each)])) for each in seen if each]
    return truth, run + [wander() for _ in range(rng.integers(3))]


def our_scores(videos):
    everywhere = Coverage.of([(0, FRAMES)])
    sides = [
        [ObjectColumns.from_annotation(Annotation(tuple(side), everywhere), everywhere, {}) for side in v]
        for v in videos
    ]
    return tracking.score_tracking([tracking.count_tracking(*video) for video in sides])


def as_frames(video):
    def on(frame, tracks):
        ids = [number for number, track in enumerate(tracks) if frame in track.frames]
        return ids, np.reshape([tracks[n].boxes[tracks[n].frames == frame] for n in ids], (-1, 4))

    frames = ([on(frame, side) for side in video] for frame in range(FRAMES))
    return [[true, run, iou_matrix(a, b).tolist()] for (true, a), (run, b) in frames]


def test_the_scores_are_trackevals(independent, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    cases = [[generate_video(rng, step) for _ in range(rng.integers(1, 4))] for step in (0.01, 5) * 100]
    cases = [videos for videos in cases if any(truth for truth, _ in videos)]
    (tmp_path / "cases.json").write_text(json.dumps([list(map(as_frames, videos)) for videos in cases]))
    expected = independent("with_trackeval.py", "score", tmp_path / "cases.json")
    assert sum(each["switches"] > 0 for each in expected) > 100
    for at_once in (tracking.TRACKS_AT_ONCE, 1):
        monkeypatch.setattr(tracking, "TRACKS_AT_ONCE", at_once)
        assert [vars(our_scores(videos)) for videos in cases] == list(map(pytest.approx, expected))


def test_a_truth_without_fish_has_no_tracking_scores():
    assert our_scores([([], [Track.of([0], [[0, 0, 9, 9]])])]) is None
