"""The survey's pages and exports with many videos, whose tallies are generated.

Requests go through the whole application in this process, on a throwaway SQLite database.
"""

import os
import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.yardstick import speed, yardstick

VIDEOS, FILES_EACH, TAXA, SEEN_EACH, FRAMES = 10_000, 4, 90, 8, 15_000


def populate(project):
    from annotator.best.models import BestGroundTruth
    from annotator.projects.models import Taxon
    from annotator.surveys.models import Tally
    from annotator.videos.models import Camera, Deployment, Recording, Video

    rng, first = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    taxa = Taxon.objects.bulk_create(Taxon(project=project, name=f"Genus{n} species") for n in range(TAXA))
    drops = Deployment.objects.bulk_create(
        Deployment(
            project=project, name=f"drop {n}", site=f"site {n % 12}", started_at=first + timedelta(n / 9)
        )
        for n in range(VIDEOS // FILES_EACH)
    )
    cameras = Camera.objects.bulk_create(Camera(deployment=drop, name="A", counted=True) for drop in drops)
    recordings = Recording.objects.bulk_create(Recording(camera=camera, name="A") for camera in cameras)
    videos = Video.objects.bulk_create(
        Video(
            project=project,
            deployment=drop,
            recording=recording,
            name=str(n),
            offset=n * FRAMES / 25,
            frame_count=FRAMES,
            state="no_file",
        )
        for drop, recording in zip(drops, recordings, strict=True)
        for n in range(FILES_EACH)
    )
    versions = BestGroundTruth.objects.bulk_create(
        BestGroundTruth(video=video, version=1, people=1, coverage=[[0, FRAMES]]) for video in videos
    )

    def peaks():
        return [
            [each.pk, rng.randint(1, 30), rng.randrange(FRAMES), 0] for each in rng.sample(taxa, SEEN_EACH)
        ]

    Tally.objects.bulk_create(
        Tally(best=best, windows=[[0, None, [[0, FRAMES]], peaks()]]) for best in versions
    )
    return drops[0]


def measure(folder):
    from django.core.management import call_command
    from django.test import Client
    from django.urls import reverse

    from annotator.exchange.exporter import ExportOptions, export_project
    from annotator.projects.models import Role
    from annotator.projects.services import create_project
    from tests.factories import make_member

    call_command("migrate", verbosity=0)
    project, client = create_project("Survey"), Client(headers={"host": "localhost"})
    drop = populate(project)
    client.force_login(make_member(project, "admin", Role.ADMIN))

    def get(name, subject, **query):
        assert client.get(reverse(f"surveys:{name}", args=[subject.pk]), query).status_code == 200

    get("deployment", drop)  # loads the templates
    steps = {
        "Table": partial(get, "table", project),
        "Table of one species, by video": partial(
            get, "table", project, by="video", species="Genus1 species"
        ),
        "By species": partial(get, "species", project),
        "Plots": partial(get, "plots", project),
        "Darwin Core page": partial(get, "publish", project),
        "One deployment": partial(get, "deployment", drop),
        **{
            f"Export {f}": partial(export_project, project, ExportOptions(f), folder / f)
            for f in ("maxn", "dwca")
        },
    }
    for name, step in steps.items():
        start = time.process_time()
        step()
        print(f"{name}: {time.process_time() - start:.2f} s of CPU")
    print(speed([yardstick() for _ in range(20)]))


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOALMARK_DATA=folder, DJANGO_SETTINGS_MODULE="annotator.config.settings")
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        measure(Path(folder))


if __name__ == "__main__":
    main()
