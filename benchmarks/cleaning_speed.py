"""Opening and answering a cleaning screen among 100,000 crops, beside 4,000.

The points are generated. Requests go through the whole API in this process, on a throwaway SQLite database.
"""

import os
import statistics
import tempfile
import time

import django
import numpy as np
from django.core.management import call_command

SIZES = (4000, 100_000)
KINDS, WIDTH, ROUNDS = 40, 64, 5


def timed(request, url, body):
    began = time.process_time()
    response = request(url, body, "application/json")
    assert response.status_code == 200, response.content
    return time.process_time() - began, response


def make_project(size):
    from annotator.projects.services import create_project
    from annotator.species.models import Crop

    project, chance = create_project(f"{size} crops"), np.random.default_rng(0)
    kinds = np.minimum(chance.geometric(0.2, size), KINDS) - 1
    points = (chance.normal(size=(KINDS, WIDTH))[kinds] + chance.normal(size=(size, WIDTH))).astype("<f4")
    clusters = [project.clusters.create().pk for _ in range(KINDS)]
    rows = zip(points, kinds, strict=True)
    Crop.objects.bulk_create(
        Crop(project=project, point=p.tobytes(), cluster_id=clusters[k]) for p, k in rows
    )
    return project


def label_most(project, user):
    """Nine crops in ten, each with its vote, as after many screens."""
    from django.db.models import F
    from django.utils import timezone

    from annotator.species.models import ID_DTYPE, Vote

    done = project.crops.annotate(tenth=F("pk") % 10).filter(tenth__gt=0)
    for cluster in project.clusters.all():
        done.filter(cluster=cluster).update(label=project.labels.create(), confidence=0.9)
    rows = list(done.values_list("pk", "label"))
    votes = []
    for start in range(0, len(rows), 100):
        ids = [pk for pk, _ in rows[start : start + 100]]
        screen = project.cleaning_screens.create(
            user=user, crops=ids, settled=np.array(ids, ID_DTYPE).tobytes(), answered_at=timezone.now()
        )
        votes += [
            Vote(crop_id=pk, label_id=label, user=user, source="cleaning", screen=screen.vote_key)
            for pk, label in rows[start : start + 100]
        ]
    Vote.objects.bulk_create(votes)


def report(client, project, stage):
    url, found = f"/api/projects/{project.pk}/cleaning/", []
    for mode in ("groups", "rare", "neighbours"):
        wish = {"mode": mode, "crop": project.crops.last().pk}
        runs = [timed(client.post, url, wish) for _ in range(ROUNDS)]
        found.append(f"{mode} {statistics.median(seconds for seconds, _ in runs) * 1000:.0f}")
    answer = f"/api/cleaning/{runs[-1][1].data['screen']['id']}/answer/"
    saving, _ = timed(client.put, answer, {"new_label": "", "clicks": 2, "seconds": 1})
    print(f"{project.name}, {stage}: {', '.join(found)}; saving {saving * 1000:.0f}", flush=True)


def measure():
    from django.test import Client

    from annotator.species import selectors
    from tests.factories import make_member

    print(f"CPU milliseconds to open a grid, median of {ROUNDS} (target: under 300 with 100,000 crops)")
    for size in SIZES:
        project, client = make_project(size), Client()
        user = make_member(project, f"benchmark-{size}")
        client.force_login(user)
        began = time.process_time()
        selectors.crop_points(project)
        print(
            f"{project.name}: each process first reads the points, {(time.process_time() - began) * 1000:.0f}"
        )
        report(client, project, "none labelled")
        label_most(project, user)
        report(client, project, "90% labelled")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"SHOALMARK_DATA": folder, "DJANGO_SETTINGS_MODULE": "annotator.config.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        measure()
