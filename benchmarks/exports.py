"""Exports an image set of 10,000 generated pictures and one of 100,000, with the pictures and a new split.

`python -m benchmarks.exports [FORMAT...]`. Each picture is a few hundred bytes, and has one box.
"""

import io
import os
import shutil
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from PIL import Image

USUAL, LARGE = 10_000, 100_000
FORMATS = ("coco", "yolo", "voc", "cvat-images", "mot", "csv")


def labelled_set(count: int, folder: Path):
    """A project with one set, whose rows all stand for the same file."""
    from django.core.management import call_command

    from annotator.core.stills import FootageKind, NewPicture
    from annotator.projects.services import create_project
    from annotator.videos.models import Picture
    from annotator.videos.stills import add_stills

    project, path = create_project(f"Set of {count}"), folder / "0.jpg"
    Image.new("RGB", (64, 48)).save(path)
    video = add_stills(
        project, "set", [NewPicture.from_path(path, path.name, copy=False)], kind=FootageKind.SET
    )
    shared = video.pictures.values("video_id", "width", "height", "size", "source_path").get()
    Picture.objects.bulk_create(
        Picture(frame=n, name=f"{n}.jpg", fingerprint=str(n), **shared) for n in range(1, count)
    )
    project.videos.update(frame_count=count)
    table = folder / "set.csv"
    rows = (f"{n},{n % 30},5,20,20,Genus species{n % 20}\n" for n in range(count))
    table.write_text("frame,x,y,w,h,species\n" + "".join(rows))
    call_command("import_annotations", project.name, table, "--user", f"ana{count}", stdout=io.StringIO())
    return project


def measure(folder: Path, names: list[str]) -> None:
    from django.core.management import call_command

    from annotator.exchange.exporter import ExportOptions, export_project

    call_command("migrate", verbosity=0)
    projects = {count: labelled_set(count, folder) for count in (USUAL, LARGE)}
    print(f"CPU seconds for {LARGE:,} pictures. Target: 12 times the time of {USUAL:,}.")
    for name in names:
        seconds = {}
        for count, project in projects.items():
            began = time.process_time()
            export_project(
                project, ExportOptions(name, f"ana{count}", images=True, split="new"), folder / "out"
            )
            seconds[count] = time.process_time() - began
            shutil.rmtree(folder / "out")
        print(f"{name}: {seconds[LARGE]:.1f} s, {seconds[LARGE] / seconds[USUAL]:.1f} times", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOALMARK_DATA=f"{folder}/data", DJANGO_SETTINGS_MODULE="annotator.config.settings")
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        measure(Path(folder), sys.argv[1:] or list(FORMATS))


if __name__ == "__main__":
    main()
