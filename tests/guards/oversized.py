"""Gives each reader something past its limit, with little memory to spare, and prints what it said.

Run it as `python -m tests.guards.oversized FOLDER`.
"""

import io
import json
import os
import resource
import struct
import sys
import time
import zipfile
import zlib
from functools import partial
from pathlib import Path

import django
import psutil

from annotator.core import pictures
from annotator.core.challenges import fish
from annotator.core.crops import pictures as crops
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.learning import model
from annotator.core.video import probe_video
from tests.core.video.clips import make_clip
from tests.exchange.files import coco

SPARE_BYTES = 128 * 1024**2
CPU_SECONDS = 60  # after which a reader that has not refused is stopped
GB = 1024**3


def png(path, side):
    """A whole, valid picture of one colour."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(bytes((side // 8 + 1) * side), 1))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b""))
    return path


def video(path, side):
    """Its headers and its frames all claim this size."""
    data = make_clip(path, 2, codec="mjpeg", pix_fmt="yuvj420p").read_bytes()
    for layout, size in ((">HH", (96, 160)), ("<II", (160, 96))):
        data = data.replace(struct.pack(layout, *size), struct.pack(layout, side, side))
    path.write_bytes(data)
    return path


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("clip.xml", "w") as member:
        for _ in range(270):
            member.write(bytes(1024**2))
    return path


def zip_of_names(path, count):
    """A directory that lists one empty file over and over."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("clip.xml", "")
    data = path.read_bytes()
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    size = struct.pack("<I", (end - start) * count)
    path.write_bytes(data[:start] + data[start:end] * count + data[end : end + 12] + size + data[end + 16 :])
    return path


def sparse(path, size):
    path.write_text("<video>")
    os.truncate(path, size)
    return path


def polygon(path, vertices):
    document = json.loads(coco(path, [0], [0]).read_text())
    document["annotations"][0]["segmentation"] = [[1, 2] * vertices]
    path.write_text(json.dumps(document))
    return path


def entities(path):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    path.write_text(f'<!DOCTYPE video [<!ENTITY e0 "fish">{nested}]><video id="&e10;"/>')
    return path


class Endless(io.RawIOBase):
    def readinto(self, buffer):
        raise AssertionError("the body was read")


def cases(folder):
    from django.core.handlers.wsgi import WSGIHandler
    from django.test import RequestFactory

    from annotator.exchange.reader import read_files
    from annotator.groundtruth.serializers import KeyframeSerializer

    app = WSGIHandler()

    def post(length):
        form = {"CONTENT_TYPE": "multipart/form-data; boundary=b", "CONTENT_LENGTH": str(length)}
        request = RequestFactory().generic("POST", "/sign-in/", **form, **{"wsgi.input": Endless()})
        raise InputError(app.get_response(request).text.split('class="wrap">')[1].split("<")[0])

    def draw(keyframe):
        if not (given := KeyframeSerializer(data=keyframe)).is_valid():
            raise InputError(str(given.errors["contour"][0]))

    def imported(path):
        return partial(read_files, [SourceFile(path.name, path)])

    def run(path):
        return partial(fish.read_fish_run, [SourceFile(path.name, path)], {"clip": 10}, {}, Notes())

    def cropped(path):
        return lambda: crops.open_picture_zip(path, path.name).__enter__()

    bomb, names = zip_bomb(folder / "bomb.zip"), zip_of_names(folder / "names.zip", 1_000_000)
    app.get_response(RequestFactory().get("/reset/"))  # loads every view
    return {
        "request": partial(post, 100 * GB),
        "picture": partial(pictures.read_picture, png(folder / "large.png", 12_000)),
        "video": partial(probe_video, video(folder / "large.avi", 16_000)),
        "drawn contour": partial(draw, {"frame": 0, "box": [0, 0, 1, 1], "contour": [1, 2] * 500_000}),
        "imported contour": imported(polygon(folder / "clip.json", 500_000)),
        "annotation file": imported(sparse(folder / "large.xml", 2 * GB)),
        "entities": imported(entities(folder / "entities.xml")),
        "model": partial(model.read_model_file, sparse(folder / "large.safetensors", GB)),
        **{
            f"{what} in {where}": reader(path)
            for what, path in (("zip bomb", bomb), ("a million names", names))
            for where, reader in (("an import", imported), ("crops", cropped), ("a run", run))
        },
    }


def main(folder):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    readers, said = cases(folder), {}
    cap, seconds = psutil.Process().memory_info().vms + SPARE_BYTES, int(time.process_time()) + CPU_SECONDS
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    for name, read in {**readers, "the cap itself": partial(bytearray, 2 * SPARE_BYTES)}.items():
        start = time.process_time()
        try:
            read()
            said[name] = "accepted"
        except (InputError, MemoryError) as error:
            said[name] = str(error) or type(error).__name__
        print(f"{name}: {1000 * (time.process_time() - start):.1f} ms", file=sys.stderr)
    print(json.dumps(said))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
