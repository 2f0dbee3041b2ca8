"""Lengths against StereoMorph's and EventMeasure's, and a chessboard's baseline against OpenCV's."""

import csv
import time

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from annotator.core.formats.calibrations import CalibrationFile, read_calibration
from annotator.core.stereo.chessboard import Board, BoardCalibration, PicturePair, calibrate_from_pictures
from annotator.core.stereo.measuring import measure_lengths
from annotator.core.stereo.rig import Rig, StereoCamera
from annotator.core.stills import decode_picture
from tests.paths import SAMPLES

STEREO = SAMPLES / "stereo"
OPENCV_BASELINE = 3.327  # squares
OPCODE = "46"  # the campaign's deployment with the most lengths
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


def read_export(name):
    [path] = STEREO.glob(f"eventmeasure/*_{name}.txt")
    return [
        row
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        if row["OpCode"] == OPCODE
    ]


def rig_from(terms):
    """In EventMeasure's space, whose origin is between the cameras."""

    def camera(own, x):
        turn, (fx, fy, cx, cy) = Rotation.from_rotvec(own[:3]).as_matrix(), own[3:7]
        return StereoCamera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), own[7:], turn, -turn @ [x, 0, 0])

    return Rig(camera(terms[:11], -terms[22] / 2), camera(terms[11:22], terms[22] / 2))


def against_eventmeasure():
    """The median relative difference in length, range, RMS and precision.

    The export has no calibration, so one is fitted to half of its fish, and the other half are compared.
    """
    ends = {(row["ImagePtPair"], row["Index"]): row for row in read_export("ImagePtPair")}
    rows = read_export("Lengths")
    views = [
        [[ends[row["ImagePtPair"], end][x] for x in ("Lx", "Ly", "Rx", "Ry")] for end in "01"] for row in rows
    ]
    left, right = np.split(np.array(views, float), 2, axis=-1)
    theirs = np.array([[row[x] for x in ("Length", "Range", "RMS", "Precision")] for row in rows], float)
    middles = np.array([[row[f"Mid{axis}"] for axis in "XYZ"] for row in rows], float) * (1, -1, -1)

    def misses(terms, with_rms):
        rig = rig_from(terms)
        points = rig.triangulate(left[::2], right[::2])
        lengths = np.linalg.norm(points[:, 0] - points[:, 1], axis=1) - theirs[::2, 0]
        if with_rms:  # it has no sign, so it can only refine a fit
            gaps = rig.ray_gaps(left[::2], right[::2]).max(axis=1) / 2 - theirs[::2, 2]
        else:
            gaps = 0.3 * (rig.left.project(points) - left[::2])[..., 1]
        places = 1000 * (points.mean(axis=1) - middles[::2]) / middles[::2, 2:]
        return np.nan_to_num(np.concatenate([places.ravel(), lengths, gaps.ravel()]), nan=99)

    lens = [1450, 1450, 960, 540, 0, 0, 0, 0]
    terms = np.array([0, -0.12, 0, *lens, 0, 0.12, 0, *lens, 700])
    steps = [*([0.01] * 3 + [20] * 4 + [0.005] * 4) * 2, 20]
    for with_rms in (False, True):
        terms = least_squares(misses, terms, x_scale=steps, max_nfev=20, args=[with_rms]).x
    ours = measure_lengths(rig_from(terms), left[1::2], right[1::2])
    return np.median(np.nan_to_num(np.abs(ours / theirs[1::2] - 1), nan=1), axis=0)


def main() -> None:
    rig = read_calibration([CalibrationFile("Baja", (STEREO / "baja/H7_cal.txt").read_bytes())]).rig
    table = np.loadtxt(STEREO / "baja/lengths.csv", delimiter=",", skiprows=1, usecols=range(3, 12))
    errors = np.abs(measure_lengths(rig, table[:, :4], table[:, 4:8])[:, 0] - table[:, 8])
    print(f"{len(errors)} Baja lengths: the worst is {errors.max():.5f} mm off (target 0.01)")
    differences = ", ".join(f"{each:.2%}" for each in against_eventmeasure())
    print(f"From EventMeasure's length, range, RMS and precision: {differences}")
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
