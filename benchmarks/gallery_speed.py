"""How long a page of the gallery takes, with a few proposals and with very many.

`python -m benchmarks.gallery_speed`

Every video is the same real clip, and the proposals are generated. Requests go through the whole API in this
process, and are timed by its CPU time. No proposal has been described, so no name is suggested.
"""

import os
import tempfile
import time
from collections import defaultdict

import django
import numpy as np

from benchmarks.lifeclef import clips

PROJECTS = [(24, 10), (100, 100)]  # videos, and proposals in each
TRACK_FRAMES, PAGES = 30, 6
TARGET_RATIO = 3


def fill(videos, tracks_each):
    from annotator.core.annotation import Track
    from annotator.projects.services import create_project
    from tests.factories import ingest_file, make_video
    from tests.gallery.person import propose

    project, random = create_project(f"{videos} videos"), np.random.default_rng(0)
    real = ingest_file(project, next(iter(clips("train"))).footage.path)
    shared = ("source_path", "original", "size", "index", "width", "height", "frame_count", "fingerprint")
    for number in range(videos):
        video = make_video(project, f"copy {number}", **{name: getattr(real, name) for name in shared})
        tracks = [
            Track.of(
                random.integers(video.frame_count - TRACK_FRAMES) + np.arange(TRACK_FRAMES),
                [[*random.uniform(0, 200, 2), 30, 20]] * TRACK_FRAMES,
                certainty=random.random(),
            )
            for _ in range(tracks_each)
        ]
        propose(video, *tracks)
    return project


def time_pages(project):
    from tests.factories import make_member
    from tests.gallery.person import Person

    person, times = Person(make_member(project, f"person-{project.pk}"), project), defaultdict(list)

    def timed(step, call, *arguments, **named):
        began = time.process_time()
        result = call(*arguments, **named)
        times[step].append(time.process_time() - began)
        return result

    for _ in range(PAGES):
        dealt = timed("deal", person.send, "post", f"/api/projects/{project.pk}/gallery/")
        timed("one thumbnail", person.client.get, dealt["loops"][0])
        timed("confirm", person.confirm, dealt | timed("show", person.show, dealt))
    timed("deal and show stretches", person.deal, missed=True)
    return {step: np.median(each[-3:]) for step, each in times.items()}  # the first pages are short


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"SHOALMARK_DATA": folder, "DJANGO_SETTINGS_MODULE": "annotator.config.settings"}
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        few, many = (time_pages(fill(*size)) for size in PROJECTS)
    print(
        f"Proposals: {' and '.join(f'{a * b:,}' for a, b in PROJECTS)} (target: at most {TARGET_RATIO} times)"
    )
    for step, seconds in few.items():
        print(f"  {step}: {seconds:.2f} s and {many[step]:.2f} s, {many[step] / seconds:.1f} times")


if __name__ == "__main__":
    main()
