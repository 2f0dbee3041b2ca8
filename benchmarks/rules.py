"""A behaviour rule over a million objects of best ground truth.

The tracks are generated. Requests go through the whole API in this process, on a throwaway SQLite database.
"""

import os
import statistics
import tempfile
import time

import django
import numpy as np
from django.core.management import call_command

OBJECTS, TRACK_FRAMES, FISH_IN_VIEW, ROUNDS = 1_000_000, 50, 4, 3
SHAPES = (1, 1000)  # how many videos share the objects


def add_video(project, name, objects, taxa, chance):
    from django.db import connection

    from annotator.best.models import BestObject, BestTrack, Listing
    from tests.factories import make_video

    frames = objects // FISH_IN_VIEW
    video = make_video(project, name, frame_count=frames + TRACK_FRAMES)
    best = video.best_ground_truths.create(version=1, object_count=objects)
    tracks = BestTrack.objects.bulk_create(
        BestTrack(video=video, taxon_id=taxon, stop=video.frame_count)
        for taxon in chance.choice(taxa, objects // TRACK_FRAMES).tolist()
    )
    Listing.objects.bulk_create(
        Listing(best=best, track=track, key=f"t{n}") for n, track in enumerate(tracks)
    )
    rows = (
        (track.pk, start + n, n, chance.random(), False, False, b"")
        for track, start in zip(tracks, chance.integers(frames, size=len(tracks)).tolist(), strict=True)
        for n in range(TRACK_FRAMES)
    )
    connection.cursor().executemany(
        f"INSERT INTO {BestObject._meta.db_table} (track_id, frame, x, confidence, occluded, ruled,"
        " sources, y, w, h, origin, count, support, looked)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s, 9, 40, 20, 0, 1, 1, 1)",
        rows,
    )


def measure(videos):
    from django.db import transaction
    from django.test import Client

    from annotator.behaviours import search
    from annotator.behaviours.models import TrackSource
    from annotator.projects.models import Role
    from annotator.projects.services import create_project
    from tests.factories import make_member

    project, client, chance = create_project(f"{videos} videos"), Client(), np.random.default_rng(0)
    client.force_login(make_member(project, f"benchmark-{videos}", Role.EXPERT))
    taxa = dict(project.taxa.values_list("pk", "name")[:4])
    with transaction.atomic():
        for n in range(videos):
            add_video(project, f"generated {n}", OBJECTS // videos, list(taxa), chance)
    one, other, *_ = taxa.values()

    def timed(what, kind):
        body = {"rule": {"kind": kind, "species": one, "other_species": other, "min_certainty": 0.1}}
        began = time.process_time()
        response = client.post(f"/api/projects/{project.pk}/behaviour/{what}/", body, "application/json")
        assert response.status_code == 200 and response.data["count"], response.content
        return time.process_time() - began

    def slowest(what):
        kinds = ("solitary", "pair", "group", "together")
        return max(statistics.median(timed(what, kind) for _ in range(ROUNDS)) for kind in kinds)

    began = time.process_time()
    for video in project.videos.all():
        search.prepare_table(TrackSource.BEST, video.best_ground_truths.get().pk)
    times = (time.process_time() - began, timed("count", "pair"), slowest("count"), slowest("matches"))
    print(f"| {videos:,} | {' | '.join(f'{seconds:.2f} s' for seconds in times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"SHOALMARK_DATA": folder, "DJANGO_SETTINGS_MODULE": "annotator.config.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        call_command("check", verbosity=0)  # loads every view, which a server has done before it answers
        print(f"CPU time over {OBJECTS:,} generated objects, for the slowest kind of rule (target 2 s)")
        print("| Videos | Tables, made from stored objects | First count | Later counts | With 24 samples |")
        for shape in SHAPES:
            measure(shape)
