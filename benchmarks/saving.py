"""Saving an edit in a large ground truth against a small one, and reading the large one as the editor does.

The tracks are generated. Requests go through the whole API in this process, on a throwaway SQLite database.
"""

import os
import statistics
import tempfile
import time
from itertools import count

import django
import numpy as np

TARGET_RATIO = 1.2  # "the same", give or take the noise of a timing
ROUNDS = 200
FRAMES = 15_000  # ten minutes
LAYOUTS = {  # tracks, keyframes in each, vertices in each contour
    "100 objects": (1, 100, 0),
    "100,000 boxes in 1,000 tracks": (1000, 100, 0),
    "100,000 boxes in 10 tracks": (10, 10_000, 0),
    "100,000 contours in 1,000 tracks": (1000, 100, 24),
}


def make_ground_truth(project, user, name):
    from annotator.core.annotation import Annotation, Track
    from annotator.core.geometry import contours
    from annotator.groundtruth import store
    from annotator.groundtruth.models import GroundTruthKind
    from tests.factories import make_video

    track_count, length, vertices = LAYOUTS[name]
    chance, tracks = np.random.default_rng(0), []
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    for first in np.linspace(0, FRAMES - length, track_count, dtype=int):
        boxes = chance.uniform(20, 200, (length, 4))
        outline = contours.fit_to_box(circle, boxes[0]) if vertices else None
        tracks.append(Track.of(first + np.arange(length), boxes, [outline] * length))
    video = make_video(project, name, frame_count=FRAMES)
    ground_truth = store.write_ground_truth(
        video, Annotation(tuple(tracks)), author=user, kind=GroundTruthKind.DRAWN
    )
    store.publish_ground_truths([ground_truth])
    return f"/api/ground-truths/{ground_truth.pk}/"


def timed(request, *arguments, **options):
    began = time.perf_counter()
    response = request(*arguments, **options)
    seconds = time.perf_counter() - began
    assert response.status_code == 200, response.content
    return seconds, response


def measure():
    from django.test import Client

    from annotator.projects.services import create_project
    from tests.factories import make_member

    project = create_project("Benchmark")
    user, client = make_member(project, "benchmark"), Client()
    client.force_login(user)
    urls = {name: make_ground_truth(project, user, name) for name in LAYOUTS}

    times, sequence = {name: [] for name in urls}, count(1)
    for turn in range(ROUNDS):  # in turns, so that a busy moment slows all alike
        for name, url in urls.items():
            change = {"key": "1", "put": [{"frame": turn % 100, "box": [turn, 5, 40, 20]}]}
            body = {
                "client": "c",
                "edits": [{"sequence": next(sequence), "base_revision": 0, "tracks": [change]}],
            }
            times[name].append(timed(client.post, f"{url}edits/", body, "application/json")[0])

    (small, base), *large = ((name, statistics.median(seconds)) for name, seconds in times.items())
    print(f"Saving one moved box, median of {ROUNDS}\n  {small}: {base * 1000:.1f} ms")
    for name, seconds in large:
        print(
            f"  {name}: {seconds * 1000:.1f} ms, ratio {seconds / base:.2f} (target {TARGET_RATIO} or less)"
        )

    print("Serving tracks to the editor, which opens on the first page (target: open in under 2 s)")
    for name, _ in large:
        first, page = timed(client.get, f"{urls[name]}tracks/", {"limit": 2000})
        total = first
        while after := page.data["next"]:
            seconds, page = timed(client.get, f"{urls[name]}tracks/", {"after": after})
            total += seconds
        print(f"  {name}: first page {first:.2f} s, all pages {total:.2f} s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"SHOALMARK_DATA": folder, "DJANGO_SETTINGS_MODULE": "annotator.config.settings"}
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        measure()


if __name__ == "__main__":
    main()
