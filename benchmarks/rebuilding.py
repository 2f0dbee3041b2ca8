"""What a change costs in a best ground truth that is already built. The annotators are simulated.

`python -m benchmarks.rebuilding [hour] [contours] [project] [crowd] [--beside CHECKOUT]`

Each part runs in a process of its own, on a throwaway SQLite database. With `--beside`, it also runs on the
code in another checkout, such as that of the last release.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 1920, 1080
SPECIES = ("Chromis chrysura", "Dascyllus aruanus", "Dascyllus reticulatus", "Zebrasoma scopas")
ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
RING = (1 + np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])) / 2
MEMORY_LIMIT = 7 * 1024**3


def swimming(rng, fish, frame_count, stay, contours=False):
    """Fish that come at random times, and each stay for so many frames."""
    from annotator.core.annotation import Annotation, Coverage, Track

    tracks = []
    for start in np.sort(rng.integers(0, frame_count - stay + 1, fish)):
        path = rng.uniform(100, [WIDTH - 100, HEIGHT - 100]) + np.cumsum(
            rng.normal(0, 0.7, 2) + rng.normal(0, 0.5, (stay, 2)), axis=0
        )
        boxes = np.hstack([path, np.tile(rng.uniform([30, 20], [80, 50]), (stay, 1))])
        rings = list(boxes[:, None, :2] + RING * boxes[:, None, 2:]) if contours else None
        tracks.append(Track.of(start + np.arange(stay), boxes, rings, taxon=str(rng.choice(SPECIES))))
    return Annotation(tuple(tracks), Coverage.whole(frame_count))


def drawn_by(people, truth, seed=0):
    from annotator.core.demo import ANNOTATOR_PROFILES, simulate_annotator

    profile = replace(ANNOTATOR_PROFILES["typical"], swap=0)
    return [simulate_annotator(truth, profile, seed + n, (WIDTH, HEIGHT)) for n in range(people)]


def with_one_more(annotation, start, boxes):
    from annotator.core.annotation import Track

    added = Track.of(start + np.arange(boxes), [[5, 5, 40, 30]] * boxes, taxon=SPECIES[0], key="added")
    return replace(annotation, tracks=(*annotation.tracks, added))


def new_project():
    import django

    django.setup()
    from django.core.management import call_command

    from annotator.projects.services import create_project

    call_command("migrate", verbosity=0)
    return create_project("Simulated")


def submit(video, name, annotation, instead_of=None):
    """Only the packed submission, which is all that a merge reads."""
    from annotator.groundtruth import store
    from annotator.projects.services import get_or_create_member
    from annotator.projects.taxa import get_or_create_taxon

    row = instead_of or video.ground_truths.create(author=get_or_create_member(video.project, name))
    row.revision, row.coverage = row.revision + 1, annotation.coverage.as_lists()
    row.save()
    store._write_snapshot(
        row, annotation, {each: get_or_create_taxon(video.project, each).pk for each in SPECIES}
    )
    return row


def cpu_seconds(work):
    began = time.process_time()
    work()
    return round(time.process_time() - began, 2)


def hour(contours=False):
    project = new_project()
    from annotator.best import services
    from annotator.best.review import selectors
    from annotator.best.review.services import give_ruling
    from annotator.jobs.runner import run_waiting_jobs
    from annotator.projects.services import get_or_create_member
    from tests.factories import make_video

    video = make_video(project, frame_count=108_000, width=WIDTH, height=HEIGHT, frame_rate=30)
    drawn = drawn_by(3, swimming(np.random.default_rng(0), 2000, video.frame_count, 100, contours))
    rows = [submit(video, f"simulated-{n}", each) for n, each in enumerate(drawn)]

    def rebuild():
        services.queue_consolidation(video)
        run_waiting_jobs()

    def reject_one():
        worst = selectors.current_disputes(video, settled=False).first()
        give_ruling(video, get_or_create_member(project, "expert"), "reject", dispute=worst.key)
        run_waiting_jobs()

    figures = {"first build, CPU s": cpu_seconds(rebuild)}
    reject_one()  # so that each version that follows pushes out an old one
    figures["one ruling, CPU s"] = cpu_seconds(reject_one)
    submit(video, "", with_one_more(drawn[0], 50_000, 20), rows[0])
    return figures | {"20 added boxes, CPU s": cpu_seconds(rebuild)}


def large_project():
    project = new_project()
    from annotator.best.models import BestGroundTruth
    from annotator.best.services import consolidate_project
    from tests.factories import make_video

    for number in range(500):
        video = make_video(project, f"clip {number}", frame_count=300, width=WIDTH, height=HEIGHT)
        drawn = drawn_by(3, swimming(np.random.default_rng(number), 8, 300, 40), 10 * number)
        rows = [submit(video, f"simulated-{n}", each) for n, each in enumerate(drawn)]
    figures = {"first build, CPU s": cpu_seconds(partial(consolidate_project, project))}
    submit(video, "", with_one_more(drawn[0], 150, 1), rows[0])
    figures["after one added box, CPU s"] = cpu_seconds(partial(consolidate_project, project))
    return figures | {"videos with a new version": BestGroundTruth.objects.filter(version=2).count()}


def crowd(people):
    from annotator.core.consensus import Opinion, fuse

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    drawn = drawn_by(people, swimming(np.random.default_rng(0), 300, 200, 200))
    try:
        seconds = cpu_seconds(lambda: fuse(Opinion(str(n), str(n), each) for n, each in enumerate(drawn)))
    except MemoryError:
        return {"CPU s": None, "peak MB, inputs included": None}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return {"CPU s": seconds, "peak MB, inputs included": peak}


PARTS = {
    "hour": {"An hour of video, 2,000 tracks, 3 people": hour},
    "contours": {"The same with contours": partial(hour, contours=True)},
    "project": {"500 videos, 3 people": large_project},
    "crowd": {f"{n} people, 300 fish a frame, 200 frames": partial(crowd, n) for n in (15, 30, 60)},
}


def measured(title, checkout):
    with tempfile.TemporaryDirectory() as data:
        settings = {"DJANGO_SETTINGS_MODULE": "tests.settings", "TMPDIR": data, "OMP_NUM_THREADS": "1"}
        done = subprocess.run(
            [sys.executable, __file__, "--only", title],
            env={**os.environ, **settings, "PYTHONPATH": str(checkout)},
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--only", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only:
        print(json.dumps(next(part[given.only] for part in PARTS.values() if given.only in part)()))
        return
    for title in (title for name in given.parts for title in PARTS[name]):
        here = measured(title, Path(__file__).parents[1])
        there = measured(title, given.beside.resolve()) if given.beside else {}
        print(title)
        for name, value in here.items():
            other = there.get(name)
            beside = (
                f", against {other} ({value / other:.3f})" if other else ", against no result" * bool(there)
            )
            print(f"  {name}: {value}{beside}", flush=True)


if __name__ == "__main__":
    main()
