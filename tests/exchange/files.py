import csv
import json
import zipfile
from io import StringIO
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from django.core.management import call_command


def lifeclef(path, *objects, root=""):
    """Objects are (frame, x, species), as 20x10 boxes."""
    frames = (
        f'<frame id="{frame}"><object fish_species={quoteattr(name)} h="10" w="20" x="{x}" y="5"/></frame>'
        for frame, x, name in objects
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([f"<video {root}>", *frames, "</video>"]))
    return path


def coco(path, frames, marked, size=(320, 240), **video):
    """One fish with a contour, on the `marked` ones among `frames`."""
    width, height = size
    shape = {"bbox": [10, 10, 20.5, 20], "segmentation": [[10, 10, 30.5, 10, 30.5, 30]]}
    document = {
        "videos": [{"id": 1, "name": "clip", **video}],
        "images": [
            {"id": n, "video_id": 1, "frame_index": n, "width": width, "height": height} for n in frames
        ],
        "categories": [{"id": 1, "name": "Zebrasoma scopas"}],
        "annotations": [{"image_id": n, "category_id": 1, "track_id": 7, **shape} for n in marked],
    }
    path.write_text(json.dumps(document))
    return path


def mot_sequence(folder, name):
    """One fish on the first and the last of 100 frames, and a row to ignore."""
    (folder / "gt").mkdir(parents=True)
    files = {
        folder / "gt/gt.txt": "1,1,11,21,30,40,1,2,1\n100,1,1,1,30,40,1,2,1\n5,2,1,1,9,9,0,1,1\n",
        folder / "gt/labels.txt": "diver\nZebrasoma scopas\n",
        folder / "seqinfo.ini": f"[Sequence]\nname={name}\nseqLength=100\n",
    }
    for path, text in files.items():
        path.write_text(text)
    return list(files)


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def biigle(path, *rows):
    """A report in BIIGLE's layout. Each row gives what differs from user 1's box at 0 s on clip.mp4."""
    usual = {
        **{"video_annotation_label_id": 1, "label_id": 5, "label_name": "Zebrasoma scopas"},
        **{"label_hierarchy": "Fish > Zebrasoma scopas", "user_id": 1, "firstname": "Ana", "lastname": "B"},
        **{"video_id": 3, "video_filename": "clip.mp4", "shape_id": 5, "shape_name": "Rectangle"},
        **{"points": [[10, 10, 30, 10, 30, 20, 10, 20]], "frames": [0], "annotation_id": None},
        **{"created_at": "2024-01-01 10:00:00", "attributes": {"width": 320, "height": 240}},
    }
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(usual)
        for number, row in enumerate(rows, 1):
            cells = {**usual, "annotation_id": number, **row}.values()
            writer.writerow(json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in cells)
    return path


def xml_boxes(path):
    """Every (frame, x, y, w, h, species) in a LifeCLEF file, by a reader other than ours."""
    return sorted(
        (
            int(frame.get("id")),
            *(fish.get(key) for key in "xywh"),
            fish.get("fish_species") or fish.get("species_name"),
        )
        for frame in ElementTree.parse(path).getroot()
        for fish in frame
    )


def run(command, *arguments, project="Reef"):
    out = StringIO()
    call_command(command, project, *map(str, arguments), stdout=out, stderr=StringIO())
    return out.getvalue()


def imported(*arguments, user="ana"):
    return run("import_annotations", *arguments, "--user", user)


def exported(folder, name, *arguments):
    return run("export_annotations", "--format", name, "--out", folder, *arguments)
