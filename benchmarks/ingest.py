"""Adding generated camera-rate footage: the wait to annotate an hour of it, and the cost of all the rest.

`python -m benchmarks.ingest [wait] [cost] [--footage FOLDER]`. The wait needs 27 GB of free disk.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import av
import django

from benchmarks.camera_footage import HD, UHD, make_footage, repeat_footage

HOUR = 3600
WAIT_SECONDS, COST_RATIO = 15, 2
COST_SECONDS = {HD.name: 60, UHD.name: 10}


def forget_cached(path: Path) -> None:
    """So that it is read from the disk, as a file that was copied there last week would be."""
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_wait(path: Path) -> None:
    from annotator.core.progress import no_progress
    from annotator.projects.services import get_or_create_project
    from annotator.videos import adding, files, ingest

    forget_cached(path)
    began, cpu = time.perf_counter(), time.process_time()
    video = adding.add_video_file(get_or_create_project("Wait"), path)
    ingest.ingest_video(video, no_progress)
    ready = time.perf_counter() - began
    list(files.read_frames(video, [video.frame_count - 1]))  # the furthest from its keyframe
    print(
        f"{path.stem}, {video.size / 1e9:.0f} GB: ready in {ready:.1f} s, and its last frame read by "
        f"{time.perf_counter() - began:.1f} s ({time.process_time() - cpu:.1f} CPU s; target {WAIT_SECONDS})"
    )


def measure_cost(path: Path) -> None:
    from django.conf import settings
    from django.core.management import call_command

    from annotator.videos.models import Video

    began = time.process_time()
    with av.open(path) as container:
        for _ in container.decode(video=0):
            pass
    bare, began = time.process_time() - began, time.process_time()
    call_command("ingest", "Cost", str(path), "--preannotate")
    ours = time.process_time() - began
    video = Video.objects.latest("pk")
    stored = sum(each.stat().st_size for each in Path(settings.MEDIA_ROOT, "videos", str(video.pk)).iterdir())
    print(
        f"{path.stem}: ingest and pre-annotation take {ours:.0f} CPU s against a bare decode's {bare:.0f}, "
        f"{ours / bare:.2f} times (target {COST_RATIO}); {stored / video.seconds * HOUR / 1e9:.2f} GB an hour"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["wait", "cost"])
    parser.add_argument("--footage", type=Path, help="keep the generated footage here, to use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"SHOALMARK_DATA": name, "DATABASE_URL": ""}
        os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.config.settings"
        django.setup()
        from django.core.management import call_command

        from annotator.common.signals import load_from_every_app

        call_command("migrate", verbosity=0)
        load_from_every_app("receivers")  # as a worker has done before its first job
        for mode in (HD, UHD):
            short = make_footage(mode, options.footage or Path(name))
            for part, measure, seconds in (
                ("wait", measure_wait, HOUR),
                ("cost", measure_cost, COST_SECONDS[mode.name]),
            ):
                if part in options.parts:
                    path = repeat_footage(short, Path(name, f"{mode.name}-{seconds}s.mp4"), seconds)
                    measure(path)
                    path.unlink()


if __name__ == "__main__":
    main()
