"""How long a person waits for suggested names, in a new project and in one with 100,000 named tracks.

`python -m benchmarks.naming_speed`

The fish asked about are those of a real clip. The large project's tracks and their stored features are
generated. Requests go through the whole API and an inference server, both in this process, so its CPU time
covers all the work.
"""

import os
import tempfile
import threading
import time

import django
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.lifeclef import clips

VIDEOS, TRACKS_EACH, SPECIES = 200, 500, 40
TARGET_MS = 100


def fill(project, user, embedder, width):
    from annotator.groundtruth.models import Track
    from annotator.naming import examples
    from annotator.naming.models import Example
    from annotator.projects.taxa import get_or_create_taxa
    from tests.factories import make_video

    taxa, random = (
        list(get_or_create_taxa(project, [f"Fish {n}" for n in range(SPECIES)]).values()),
        np.random.default_rng(0),
    )
    for number in range(VIDEOS):
        work = make_video(project, f"generated {number}").ground_truths.create(author=user)
        kinds = random.zipf(1.5, TRACKS_EACH) % SPECIES
        Track.objects.bulk_create(
            Track(ground_truth=work, key=str(n), taxon=taxa[k]) for n, k in enumerate(kinds)
        )
    began = time.process_time()
    wanted = examples.refresh_examples(project)
    print(f"Choosing the examples, as an editor opens: {time.process_time() - began:.2f} s")
    Example.objects.bulk_create(
        Example(
            project=project,
            track_id=track.pk,
            embedder=embedder,
            features=examples.pack_features(random.normal(0, 0.02, width)),
        )
        for track in wanted
        if track.key.isdigit()
    )


def time_requests(label, tab, marks):
    times = []
    for mark in marks:
        began = time.process_time()
        assert tab.post("name-suggestions/", {"fish": mark}).json()["names"]
        times.append(1000 * (time.process_time() - began))
    print(f"  {label}: median {np.median(times):.0f} ms, 95% within {np.percentile(times, 95):.0f} ms")


def measure():
    from django.conf import settings

    from annotator.assist import inference
    from annotator.assist.preannotation import publish_detector_run, write_imported_run
    from annotator.core.appearance import available_embedder
    from annotator.core.progress import no_progress
    from annotator.groundtruth.services import start_ground_truth
    from annotator.naming import examples
    from annotator.projects.services import create_project
    from tests.factories import ingest_file, make_member
    from tests.groundtruth.tab import Tab

    project, clip = (
        create_project("Benchmark"),
        next(each for each in clips("test") if len(each.truth.tracks) > 15),
    )
    user, video = make_member(project, "namer"), ingest_file(project, clip.footage.path)
    embedder, _ = available_embedder(settings.CROP_MODEL)
    publish_detector_run(run := write_imported_run(video, clip.truth, "the true tracks", no_progress))
    examples.describe_proposals(video, embedder, no_progress)
    tab, random = Tab(start_ground_truth(user, video)), np.random.default_rng(0)
    lineages = list(run.tracks.values_list("lineage", flat=True))
    tab.edit(
        "first", taxon=project.taxa.first().pk, lineage=lineages[0], put=[{"frame": 0, "box": [0, 0, 9, 9]}]
    )
    examples.refresh_examples(project)

    def time_all():
        tracks = [random.choice(clip.truth.tracks) for _ in range(40)]
        boxes = [
            {
                "key": "new",
                "frame": int(random.choice(track.frames)),
                "box": (track.boxes[0] + random.random()).tolist(),
            }
            for track in tracks
        ]
        dots = [
            each | {"box": [*np.add(each["box"][:2], np.divide(each["box"][2:], 2)), 0, 0]} for each in boxes
        ]
        time_requests("A proposal", tab, [boxes[0] | {"lineage": lineage} for lineage in lineages])
        time_requests("A box, on any frame", tab, boxes)
        time_requests("A dot, on any frame", tab, dots)

    with inference.InferenceServer("127.0.0.1", 0, inference.start_engine()) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings.INFERENCE_URL = server.url
        while inference.request_features(video, [])[0] != embedder.name:
            time.sleep(0.5)
        print(f"By {embedder.name}, with one named fish (target {TARGET_MS} ms)")
        time_all()
        fill(project, user, embedder.name, embedder.embed([]).shape[1])
        print(f"With {VIDEOS * TRACKS_EACH:,} named tracks")
        time_all()
        server.shutdown()


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {
            "SHOALMARK_DATA": folder,
            "SHOALMARK_OUTLINE_MODEL": "off",
            "DJANGO_SETTINGS_MODULE": "annotator.config.settings",
        }
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        threadpool_limits(1, "blas")  # as the server's processes have them
        measure()


if __name__ == "__main__":
    main()
