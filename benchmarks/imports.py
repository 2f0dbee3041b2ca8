"""Imports a generated data set of 10,000 pictures and one of 100,000, each into a new project.

`python -m benchmarks.imports [coco|yolo]...`. Each picture is under a kilobyte, and has two boxes.
"""

import io
import json
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from PIL import Image

USUAL, LARGE = 10_000, 100_000
WIDTH, HEIGHT = 32, 24


def write_data_set(folder: Path, count: int, name: str) -> None:
    (folder / "images").mkdir(parents=True)
    picture = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT)).save(picture, "JPEG")
    for n in range(count):
        (folder / f"images/{n}.jpg").write_bytes(picture.getvalue())
    if name == "yolo":
        (folder / "labels").mkdir()
        (folder / "data.yaml").write_text("names: [goby]")
        for n in range(count):
            (folder / f"labels/{n}.txt").write_text("0 0.25 0.5 0.25 0.5\n0 0.75 0.5 0.25 0.5\n")
        return
    images = [{"id": n, "file_name": f"{n}.jpg", "width": WIDTH, "height": HEIGHT} for n in range(count)]
    boxes = [{"image_id": n, "category_id": 1, "bbox": [x, 6, 8, 12]} for n in range(count) for x in (4, 20)]
    document = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "goby"}]}
    (folder / "annotations.json").write_text(json.dumps(document))


def measure(folder: Path, names: list[str]) -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0)
    print(f"CPU seconds for {LARGE:,} pictures. Target: 12 times the time of {USUAL:,}.")
    for name in names:
        seconds = {}
        for count in (10, USUAL, LARGE):  # the first only loads the code
            title = f"{name}{count}"
            write_data_set(folder / title, count, name)
            began, quiet = time.process_time(), io.StringIO()
            call_command(
                "import_annotations",
                title,
                folder / title,
                user=title,
                kind="set",
                stdout=quiet,
                stderr=quiet,
            )
            seconds[count] = time.process_time() - began
        print(f"{name}: {seconds[LARGE]:.1f} s, {seconds[LARGE] / seconds[USUAL]:.1f} times", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOALMARK_DATA=f"{folder}/data", DJANGO_SETTINGS_MODULE="annotator.config.settings")
        import_module("annotator.config.wsgi")  # starts Django as the web server does
        measure(Path(folder), sys.argv[1:] or ["coco", "yolo"])


if __name__ == "__main__":
    main()
