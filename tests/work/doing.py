"""Scripted work on tasks."""

import random

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.groundtruth import store
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.services import submit_ground_truth
from annotator.work import services


class Dice(random.Random):
    """Always throws the same: 0 gives gold and blind tasks wherever they may be, and 0.99 neither."""

    def __init__(self, throw):
        super().__init__(0)
        self.random = lambda: throw


def make_plan(video, seconds=2, **fields):
    plan = video.project.plans.create(**{"name": "Plan", "blind_percent": 0, **fields})
    services.add_stretches(plan, [(video, 0, video.frame_count)], seconds)
    return plan


def take(user, project, throw=0.99):
    return services.assign_next_task(user, project, Dice(throw))


def do(ground_truth, *places, span=None):
    """Look at some frames, mark a still fish at each x, and submit."""
    start, stop = span or ground_truth.stretch
    tracks = [
        {"key": str(x), "put": [{"frame": frame, "box": [x, 10, 30, 30]} for frame in (start, stop - 1)]}
        for x in places
    ]
    edit = {"sequence": 1, "base_revision": 0, "tracks": tracks, "cover": [[start, stop]]}
    apply_edits(ground_truth, "tab", [edit])
    ground_truth.refresh_from_db()
    submit_ground_truth(ground_truth)


def written(video, *places, **fields):
    frames = range(video.frame_count)
    tracks = tuple(Track.of(frames, [[x, 10, 30, 30]] * len(frames), certainty=1) for x in places)
    ground_truth = store.write_ground_truth(video, Annotation(tracks, Coverage.whole(len(frames))), **fields)
    store.publish_ground_truths([ground_truth])
    return ground_truth
