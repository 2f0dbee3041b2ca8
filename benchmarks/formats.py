"""Each format's writer and reader on generated tracks of one video, each in a process of its own.

`python -m benchmarks.formats [FORMAT...]`. With `--commands`, the two commands and their database.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from annotator.core import formats
from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.formats.interface import ExportClip, TargetVideo
from annotator.core.formats.notes import Notes
from annotator.exchange.reader import find_sources

USUAL, LARGE = 100_000, 1_000_000
TRACK_LENGTH, FISH_AT_ONCE, VERTICES = 100, 10, 12
_TURN = np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
RING = (np.column_stack([np.cos(_TURN), np.sin(_TURN)]) + 1) / 2


def generated(count: int) -> ExportClip:
    """Every object has a score and its support, and one track in ten has contours."""
    chance, tracks = np.random.default_rng(0), []
    for n in range(count // TRACK_LENGTH):
        boxes = (chance.uniform(50, 900, 4) + chance.normal(size=(TRACK_LENGTH, 4)).cumsum(0) / 4).round(2)
        tracks.append(
            Track.of(
                np.arange(TRACK_LENGTH) + n // FISH_AT_ONCE * TRACK_LENGTH,
                boxes,
                None if n % 10 else list((boxes[:, None, :2] + RING * boxes[:, None, 2:]).round(2)),
                certainty=chance.random(TRACK_LENGTH).round(3),
                object_attributes=[{"support": 3}] * TRACK_LENGTH,
                taxon=f"Species {n % 20}",
            )
        )
    length = count // FISH_AT_ONCE
    return ExportClip("reef", Annotation(tuple(tracks), Coverage.whole(length)), 1920, 1080, length, 25.0)


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def writing(name: str, count: int, folder: Path) -> tuple[float, float, Path]:
    clip, began = generated(count), time.process_time()
    (folder / "given").mkdir()
    (path,) = formats.WRITABLE[name].write([clip], [], folder / "given", Notes())
    return time.process_time() - began, peak(), path


def reading(path: Path, count: int) -> tuple[float, float]:
    began, notes, (source,) = time.process_time(), Notes(), find_sources([path])
    (found,) = formats.detect_format(source).read(source, notes)
    if found.place:
        found.place(TargetVideo())
    assert sum(map(len, found.rows.tracks(notes))) == count
    return time.process_time() - began, peak()


def apart(function, *arguments):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def process_cost(line: Sequence[object], **variables: str) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a program, which is given these environment variables too."""
    words, quiet = list(map(str, line)), subprocess.DEVNULL
    process = subprocess.Popen(words, env=os.environ | variables, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(words)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def command(folder: Path, *arguments: object) -> tuple[float, float]:
    line = [sys.executable, "-m", "annotator", *arguments]
    return process_cost(line, SHOALMARK_DATA=str(folder / "data"), DATABASE_URL="")


def measure(name: str, count: int, with_commands: bool) -> dict[str, tuple[float, float]]:
    """CPU seconds and peak megabytes of each step."""
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        *written, path = apart(writing, name, count, folder)
        if not with_commands:
            return {"write": tuple(written), "read": apart(reading, path, count)}
        command(folder, "migrate")
        options = ("--format", name, "--source", "ana", "--out", folder / "out")
        return {
            "import": command(folder, "import_annotations", "Reef", path, "--user", "ana"),
            "export": command(folder, "export_annotations", "Reef", *options),
        }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "formats", nargs="*", default=sorted(formats.FORMATS.keys() & formats.WRITABLE.keys())
    )
    parser.add_argument("--commands", action="store_true")
    given = parser.parse_args()
    print(f"{LARGE:,} objects. Targets: 60 s, 1,024 MB, and 12 times the time of {USUAL:,}.")
    for name in given.formats:
        usual, large = (measure(name, count, given.commands) for count in (USUAL, LARGE))
        for step, (seconds, megabytes) in large.items():
            ratio = seconds / usual[step][0]
            print(f"{name} {step}: {seconds:.1f} s, {megabytes:.0f} MB, {ratio:.1f} times", flush=True)


if __name__ == "__main__":
    main()
