"""Lengths against StereoMorph's, a chessboard's baseline against OpenCV's, and the time that each takes."""

import time

import numpy as np

from annotator.core.formats.calibrations import CalibrationFile, read_calibration
from annotator.core.stereo.chessboard import Board, BoardCalibration, PicturePair, calibrate_from_pictures
from annotator.core.stereo.measuring import measure_lengths
from annotator.core.stills import decode_picture
from tests.paths import SAMPLES

STEREO = SAMPLES / "stereo"
OPENCV_BASELINE = 3.327  # squares
MANY_FISH = 100_000


def read_picture(path):
    with path.open("rb") as stream:
        return decode_picture(stream)


def calibrate_samples() -> BoardCalibration:
    lefts, rights = (sorted(STEREO.glob(f"chessboard/{side}*.jpg")) for side in ("left", "right"))
    pairs = (
        PicturePair(a.name, read_picture(a), read_picture(b)) for a, b in zip(lefts, rights, strict=True)
    )
    return calibrate_from_pictures(pairs, Board(9, 6, 1))


def main() -> None:
    rig = read_calibration([CalibrationFile("Baja", (STEREO / "baja/H7_cal.txt").read_bytes())]).rig
    table = np.loadtxt(STEREO / "baja/lengths.csv", delimiter=",", skiprows=1, usecols=range(3, 12))
    errors = np.abs(measure_lengths(rig, table[:, :4], table[:, 4:8])[:, 0] - table[:, 8])
    print(f"{len(errors)} Baja lengths: the worst is {errors.max():.5f} mm off (target 0.01)")
    many, began = np.resize(table, (MANY_FISH, 9)), time.process_time()
    measure_lengths(rig, many[:, :4], many[:, 4:8])
    print(f"{MANY_FISH:,} lengths: {time.process_time() - began:.1f} CPU seconds")
    began = time.process_time()
    rig, error, report = calibrate_samples()
    print(
        f"Chessboard, {len(report.views)} of {report.pairs} pairs: a baseline of {rig.baseline:.4f} squares, "
        f"{abs(rig.baseline / OPENCV_BASELINE - 1):.2%} off (target 1%); RMS {error:.3f} pixels; "
        f"{time.process_time() - began:.1f} CPU seconds"
    )


if __name__ == "__main__":
    main()
