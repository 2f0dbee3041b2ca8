from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np

from annotator.common.commands import ShoalmarkCommand
from annotator.core.errors import InputError
from annotator.core.formats.calibrations import CalibrationFile, parse_size, parse_unit, read_calibration
from annotator.core.formats.csvfile import (
    EMPTY_CELLS,
    header_with,
    normalise_heading,
    open_table,
    unescape_formula,
    write_table,
)
from annotator.core.formats.interface import SourceFile
from annotator.core.stereo.measuring import measure_lengths
from annotator.core.stereo.rig import Floats, Rig

CLICKS = [f"{view}_{end}_{axis}" for view in ("left", "right") for end in ("head", "tail") for axis in "xy"]
FIGURES = ["length_mm", "range_mm", "rms_mm", "precision_mm"]
OPENCV_PAIR = ("intrinsics", "extrinsics")
BATCH = 5000
LISTED_LINES = 5
BEYOND_FRAME = 0.02  # of its side, within which a click still counts as on it


class Command(ShoalmarkCommand):
    help = "Add each fish's length, range, RMS and precision to a table of clicks in two views."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("calibration", nargs="+", type=Path, help="one file, or OpenCV's two")
        parser.add_argument("file", type=Path, help=f"a CSV with the columns {', '.join(CLICKS)}")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the CSV to write")
        parser.add_argument("--unit", help="the calibration's: mm, cm, m, in, or a square's side (25mm)")
        parser.add_argument("--size", metavar="WxH", help="of the clicked frames, if not the calibration's")

    def handle(self, *args: Any, **given: Any) -> None:
        source, paths = given["file"], _with_companion(given["calibration"])
        if given["out"].exists() and any(map(given["out"].samefile, paths)):
            raise InputError(f"{given['out']}: that is the calibration. Choose another name for --out.")
        files = [CalibrationFile.read(str(path), path.open("rb")) for path in paths]
        rig = read_calibration(files, given["unit"] and parse_unit(given["unit"])).rig
        if given["size"]:
            rig = rig.at_sizes(*[parse_size(given["size"])] * 2)
        header, rows, lines, clicks = _read_clicks(source)
        _refuse_clicks_off_frame(rig, clicks, source, lines)
        figures = np.full((len(rows), len(FIGURES)), np.nan)
        clicked = np.flatnonzero(np.isfinite(clicks).all(axis=1))
        with self.progress("Triangulating") as progress:
            for start in range(0, len(clicked), BATCH):
                batch = clicked[start : start + BATCH]
                figures[batch] = measure_lengths(rig, clicks[batch, :4], clicks[batch, 4:])
                progress(start / len(clicked))
            failed = np.isnan(figures[:, 0])
            if len(clicked) and failed.all():
                raise InputError(
                    f"{source}: no fish lies in front of the cameras. "
                    "Left and right may be swapped, or the calibration may be another rig's."
                )
            cells = np.where(failed[:, None], None, figures.round(4)).tolist()  # type: ignore[call-overload]
            write_table(given["out"], header + FIGURES, map(list.__add__, rows, cells))
        unclicked = np.isnan(clicks).any(axis=1)
        self._report(lines[unclicked], "a click is missing")
        self._report(lines[failed & ~unclicked], "the clicks meet nowhere in front of the cameras")
        self.stdout.write(f"Measured {(~failed).sum():,} of {len(rows):,} fish into {given['out']}.")

    def _report(self, lines: Floats, cause: str) -> None:
        if len(lines):
            listed = ", ".join(map(str, lines[:LISTED_LINES])) + ("…" if len(lines) > LISTED_LINES else "")
            self.stderr.write(f"{len(lines):,} left empty, as {cause}: line {listed}", style_func=str)


def _with_companion(paths: list[Path]) -> list[Path]:
    """OpenCV's two files may be given as either one, or as their folder."""
    if len(paths) > 1:
        return paths
    [path] = paths
    if path.is_dir():
        return sorted(each for name in OPENCV_PAIR for each in path.glob(f"{name}.y*ml")) or paths
    for own, other in (OPENCV_PAIR, OPENCV_PAIR[::-1]):
        if own in path.name and (companion := path.with_name(path.name.replace(own, other))).is_file():
            return [path, companion]
    return paths


def _read_clicks(path: Path) -> tuple[list[str], list[list[str]], Floats, Floats]:
    """The header and rows without any figures of an earlier run, and each row's line and clicks."""
    rows, lines, clicks = [], [], []
    source = SourceFile(str(path), path)

    def is_header(cells: list[str]) -> bool:
        return any(header_with(name)(cells) for name in CLICKS)

    with open_table(source, is_header, f"a header with {', '.join(CLICKS)}") as table:
        places, ours = table.column_places(*CLICKS), set(map(normalise_heading, FIGURES))
        kept = [place for place, name in enumerate(table.first) if normalise_heading(name) not in ours]
        for cells in table.whole_records():
            own = [cells[place] for place in places]
            is_whole = not any(cell in EMPTY_CELLS for cell in own)
            clicks.append(table.numbers(own, CLICKS) if is_whole else [np.nan] * len(CLICKS))
            rows.append([unescape_formula(cells[place]) for place in kept])
            lines.append(table.line)
        header = [table.first[place] for place in kept]
    return header, rows, np.array(lines), np.reshape(clicks, (-1, len(CLICKS)))


def _refuse_clicks_off_frame(rig: Rig, clicks: Floats, path: Path, lines: Floats) -> None:
    if not (rig.left.size and rig.right.size):
        return
    shares = clicks / (2 * rig.left.size + 2 * rig.right.size)
    if len(off := lines[(np.abs(shares - 0.5) > 0.5 + BEYOND_FRAME).any(axis=1)]):
        raise InputError(
            f"{path}, line {off[0]}: a click is outside the calibration's frame of "
            f"{rig.left.size[0]} × {rig.left.size[1]}. For frames of another size, give --size."
        )
