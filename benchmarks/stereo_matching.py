"""How often the points proposed from a Baja fish's left clicks give its length to within 5%.

Neighbouring frames show the same fish, so whole runs of frames are for tuning, and the rest for the report.
"""

import argparse
import csv
import time

import numpy as np

from annotator.core.formats.calibrations import CalibrationFile, read_calibration
from annotator.core.stereo.matching import propose_points
from annotator.core.stereo.measuring import measure_lengths
from benchmarks.stereo import STEREO, read_picture

TUNING_RUNS = ((8354, 8358), (8446, 8450), (8596, 8604))


def baja_fish(tuning: bool):
    """Each fish's row, and its left and right pictures."""
    with (STEREO / "baja/lengths.csv").open() as stream:
        for row in csv.DictReader(stream):
            if any(first <= int(row["frame"]) <= last for first, last in TUNING_RUNS) == tuning:
                yield row, *(read_picture(STEREO / f"baja/H7_{side}/{row['frame']}.jpeg") for side in "LR")


def clicks(row, side: str):
    return np.array([[row[f"{side}_{end}_{axis}"] for axis in "xy"] for end in ("head", "tail")], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the frames that are for tuning")
    rig = read_calibration([CalibrationFile("Baja", (STEREO / "baja/H7_cal.txt").read_bytes())]).rig
    errors, seconds = [], []
    for row, left, right in baja_fish(parser.parse_args().tuning):
        began = time.process_time()
        proposed = propose_points(rig, left, right, clicks(row, "left"))
        seconds.append(time.process_time() - began)
        proposed = np.full((2, 2), np.nan) if proposed is None else proposed
        length = measure_lengths(rig, clicks(row, "left"), proposed)[0, 0]
        errors.append(length / float(row["stereomorph_mm"]) - 1)
        missed_by = np.linalg.norm(proposed - clicks(row, "right"), axis=1).max()
        print(
            f"{row['frame']} fish {row['fish']}: {errors[-1]:+6.1%}, and {missed_by:.0f} pixels from a click"
        )
    close = int((np.abs(errors) <= 0.05).sum())
    print(f"{close} of {len(errors)} within 5%: {close / len(errors):.0%} (target 80%)")
    print(f"Median error {np.nanmedian(np.abs(errors)):.1%}; {np.median(seconds):.2f} CPU seconds a fish")


if __name__ == "__main__":
    main()
