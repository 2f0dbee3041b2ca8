"""Each format's import and export by command, against Datumaro's `datum convert` on the same generated files.

`python -m benchmarks.against_datumaro [CASE...]`, after `make readers`. Datumaro has no database, so its
import converts the files to its own format, and its export converts them back. Both programs copy any
pictures. Datumaro can also convert in one step, which is set against our import and export together.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from annotator.core import formats
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.formats.interface import ExportClip
from annotator.core.formats.notes import Notes
from benchmarks.formats import command, process_cost
from benchmarks.yardstick import speed, yardstick

ROOT = Path(__file__).parents[1]
DATUM = ROOT / ".venv/readers/bin/datum"
COUNT_OBJECTS = (DATUM.with_name("python"), ROOT / "tests/readers/count_with_datumaro.py")
THEIR_STORE = "datumaro_binary"  # it is quicker than Datumaro's JSON
WIDTH, HEIGHT, FISH_AT_ONCE, TRACK_LENGTH, SPECIES = 640, 480, 10, 100, 20


class Case(NamedTuple):
    footage: str
    ours: str
    their_reader: str
    their_writer: str
    within: str = ""  # what Datumaro is given of the export


CASES = {
    "coco-video": Case("video", "coco", "coco_instances", "coco_instances"),
    "cvat": Case("video", "cvat", "cvat", "cvat"),
    "mot": Case("video", "mot", "mot_seq", "mot_seq_gt", "reef"),
    "coco": Case("set", "coco", "coco_instances", "coco_instances"),
    "cvat-images": Case("set", "cvat-images", "cvat", "cvat"),
    "voc": Case("set", "voc", "voc_detection", "voc_detection"),
    "yolo": Case("set", "yolo", "yolo", "yolo_ultralytics"),
}


def random_boxes(count: int, chance: np.random.Generator) -> np.ndarray:
    return np.hstack([chance.uniform(50, 350, (count, 2)), chance.uniform(30, 90, (count, 2))]).round(2)


def write_video(folder: Path, objects: int) -> None:
    chance, length = np.random.default_rng(0), objects // FISH_AT_ONCE
    tracks = tuple(
        Track.of(
            np.arange(TRACK_LENGTH) + n // FISH_AT_ONCE * TRACK_LENGTH,
            (box + chance.normal(size=(TRACK_LENGTH, 4)).cumsum(0) / 4).round(2),
            taxon=f"Species {n % SPECIES}",
        )
        for n, box in enumerate(random_boxes(objects // TRACK_LENGTH, chance))
    )
    clip = ExportClip("reef", Annotation(tracks, Coverage.whole(length)), WIDTH, HEIGHT, length, 25.0)
    list(formats.WRITABLE["coco"].write([clip], [], folder, Notes()))


def write_set(folder: Path, objects: int) -> None:
    chance, picture = np.random.default_rng(0), Image.new("RGB", (WIDTH, HEIGHT), "teal")
    names = [f"{chance.bytes(6).hex()}x.jpg" for _ in range(objects // FISH_AT_ONCE)]
    for name in names:
        picture.save(folder / name, comment=name)  # so that no two are the same
    document = {
        "images": [
            {"id": n, "file_name": name, "width": WIDTH, "height": HEIGHT} for n, name in enumerate(names)
        ],
        "categories": [{"id": n + 1, "name": f"Species {n}"} for n in range(SPECIES)],
        "annotations": [
            {"id": n, "image_id": n // FISH_AT_ONCE, "category_id": n % SPECIES + 1, "bbox": box}
            for n, box in enumerate(random_boxes(objects, chance).tolist())
        ],
    }
    (folder / "annotations.json").write_text(json.dumps(document))


def import_seconds(project: Path, data_set: Path) -> float:
    command(project, "migrate")
    return command(project, "import_annotations", "Reef", data_set, "--user", "ana")[0]


def export_seconds(project: Path, name: str, out: Path, *options: str) -> float:
    options = ("--format", name, "--source", "ana", "--out", out, *options)
    return command(project, "export_annotations", "Reef", *options)[0]


def lay_out_for_datumaro(name: str, files: Path) -> None:
    if name == "coco":  # Datumaro knows only COCO's own layout
        (files / "annotations").mkdir(exist_ok=True)
        (files / "images").mkdir(exist_ok=True)
        pictures = (files / "images").rename(files / "moved")
        (files / "images/default").mkdir(parents=True)
        pictures.rename(files / "images/default/images")
        (files / "annotations.json").rename(files / "annotations/instances_default.json")
    if name == "cvat-images":  # and loses the pictures of a subset that is called "annotations"
        (files / "given/annotations.xml").rename(files / "given/default.xml")
    if name == "yolo":  # and wants a list of each side's pictures
        for side in ("train", "val"):
            lines = (f"./{path.relative_to(files)}\n" for path in (files / "images" / side).iterdir())
            (files / f"{side}.txt").write_text("".join(lines))
        settings = files / "data.yaml"
        settings.write_text(re.sub(r"images/(train|val)", r"\1.txt", settings.read_text()))


def convert_seconds(source: Path, reader: str, out: Path, writer: str, pictures: int) -> float:
    line = [DATUM, "convert", "-i", source, "-if", reader, "-o", out, "-f", writer]
    seconds, _ = process_cost([*line, *(["--", "--save-media"] if pictures else [])])
    assert len(list(out.rglob("*.jpg"))) == pictures
    return seconds


def link_absent_frames(stored: Path, files: Path) -> None:
    """Datumaro refuses its own format if the frames that it names, present or not, lie outside its folder."""
    for subset in stored.glob("annotations/*.datum"):
        (stored / "images").mkdir(exist_ok=True)
        (stored / "images" / subset.stem).symlink_to(files)


def compare(case: Case, seeded: Path, folder: Path, objects: int) -> str:
    files, stored = folder / "files", folder / "stored"
    pictures, options = (objects // FISH_AT_ONCE, ["--images"]) if case.footage == "set" else (0, [])
    export_seconds(seeded, case.ours, files, *options)
    ours = {
        "import": import_seconds(folder, files),
        "export": export_seconds(folder, case.ours, folder / "ours", *options),
    }
    ours["both"] = sum(ours.values())
    lay_out_for_datumaro(case.ours, files)
    given = files / case.within
    theirs = {"import": convert_seconds(given, case.their_reader, stored, THEIR_STORE, pictures)}
    if not pictures:
        link_absent_frames(stored, files)
    assert int(subprocess.check_output([*COUNT_OBJECTS, stored, THEIR_STORE])) == objects
    theirs["export"] = convert_seconds(stored, THEIR_STORE, folder / "theirs", case.their_writer, pictures)
    theirs["both"] = convert_seconds(given, case.their_reader, folder / "direct", case.their_writer, pictures)
    return "; ".join(
        f"{step} {ours[step]:.2f} s against {theirs[step]:.2f} s, {theirs[step] / ours[step]:.1f}×"
        for step in ours
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--objects", type=int, default=100_000, help="a multiple of 1,000")
    given = parser.parse_args()
    print(f"CPU time for {given.objects:,} boxes, {FISH_AT_ONCE} to a frame. Target: twice as fast.")
    with tempfile.TemporaryDirectory() as made:
        for name in given.cases:
            case = CASES[name]
            if not (seeded := Path(made, case.footage)).exists():
                (seeded / "given").mkdir(parents=True)
                (write_set if case.footage == "set" else write_video)(seeded / "given", given.objects)
                import_seconds(seeded, seeded / "given")
            print(f"{name}: {compare(case, seeded, Path(made, name), given.objects)}", flush=True)
    print(speed([yardstick() for _ in range(9)]))


if __name__ == "__main__":
    main()
