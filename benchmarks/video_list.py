"""The list of videos, and moving, dating and deleting them all, in a project of generated rows.

Requests go through the whole application in this process, on a throwaway SQLite database.
"""

import argparse
import os
import tempfile
import time
from importlib import import_module

from benchmarks.yardstick import speed, yardstick

CHAPTERS, FRAMES = 4, 15_000


def populate(project, people, count):
    """Drops of one camera with a period each. Two people and the detector have been through every video."""
    from annotator.assist.models import Findings
    from annotator.best.models import BestGroundTruth
    from annotator.groundtruth.models import GroundTruth
    from annotator.surveys.tallies import refresh_stale_tallies
    from annotator.videos.models import Camera, Deployment, Period, Recording, Video

    drops = Deployment.objects.bulk_create(
        Deployment(project=project, name=f"drop {n}", columns={f"column {c}": str(n % 7) for c in range(27)})
        for n in range(count // CHAPTERS)
    )
    Period.objects.bulk_create(Period(deployment=drop, start=60, end=2000) for drop in drops)
    cameras = Camera.objects.bulk_create(Camera(deployment=drop, name="A", counted=True) for drop in drops)
    recordings = Recording.objects.bulk_create(Recording(camera=each, name=str(each.pk)) for each in cameras)
    length = {"frame_count": FRAMES, "span": FRAMES / 25, "state": "no_file", "placing": "automatic"}
    videos = Video.objects.bulk_create(
        Video(
            project=project, deployment=drop, recording=own, name=f"{drop.pk}-{n}", offset=n * 600, **length
        )
        for drop, own in zip(drops, recordings, strict=True)
        for n in range(CHAPTERS)
    )
    seen = {"coverage": [[0, FRAMES]]}
    GroundTruth.objects.bulk_create(
        GroundTruth(video=video, author=person, submitted_revision=0, **seen)
        for video in videos
        for person in people
    )
    runs = GroundTruth.objects.bulk_create(
        GroundTruth(video=video, kind="detected", **seen) for video in videos
    )
    Findings.objects.bulk_create(Findings(ground_truth=run, likely=run.pk % 30) for run in runs)
    BestGroundTruth.objects.bulk_create(
        BestGroundTruth(video=video, version=1, people=2, track_count=video.pk % 20, **seen)
        for video in videos
    )
    refresh_stale_tallies(project)
    return ",".join(str(video.pk) for video in videos)


def measure(count):
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client

    from annotator.projects.models import Role
    from annotator.projects.services import create_project
    from annotator.site.models import Deletion
    from tests.factories import make_member

    call_command("migrate", verbosity=0)
    project, client = create_project("Campaign"), Client(headers={"host": "localhost"})
    admin = make_member(project, "admin", Role.ADMIN)
    everything = {"videos": populate(project, [admin, make_member(project, "colleague")], count)}
    client.force_login(admin)
    url = f"/projects/{project.pk}/videos/"
    client.get(url, {"view": "table"})  # loads the templates
    steps = {
        "List": lambda: client.get(url),
        "Table by date": lambda: client.get(url, {"view": "table", "sort": "date"}),
        "Finished, by most fish": lambda: client.get(url, {"work": "finished", "sort": "-fish"}),
        "Choose all": lambda: client.get(f"{url}delete/", {"all": 1}),
        "Date all": lambda: client.post(f"{url}date/", {**everything, "day": "2024-06-01"}),
        "Move all": lambda: client.post(f"{url}move/", {**everything, "new_name": "One"}),
        "Delete all": lambda: client.post(f"{url}delete/", everything),
        "Restore all": lambda: client.post(
            f"/deleted/{Deletion.objects.first().pk}/restore/", {"together": ""}
        ),
    }
    queries = []

    def note(execute, sql, *rest):
        queries.append(sql)
        return execute(sql, *rest)

    for name, step in steps.items():
        queries.clear()
        start = time.process_time()
        with connection.execute_wrapper(note):
            assert step().status_code == (
                302 if name.split()[0] in ("Date", "Move", "Delete", "Restore") else 200
            )
        print(f"{name}: {time.process_time() - start:.2f} s of CPU, {len(queries)} queries", flush=True)
    assert project.videos.filter(deployment__name="One").count() == count
    print(speed([yardstick() for _ in range(20)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=2000, help=f"a multiple of {CHAPTERS}")
    count = parser.parse_args().videos
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOALMARK_DATA=folder, DJANGO_SETTINGS_MODULE="annotator.config.settings")
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        measure(count)


if __name__ == "__main__":
    main()
