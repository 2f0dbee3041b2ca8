"""From a stream's timestamps, which may be missing, wrong or jump, to the times of its frames."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from annotator.core.clock import Seconds

# A gap is taken for dropped frames up to FFmpeg's own limit for a break in a stream (`dts_delta_threshold`).
JUMP_SECONDS = 10.0
JUMP_FRAMES = 100
JUMP_BACK_SECONDS = 0.5
TIME_LAPSE_SECONDS = 1.0  # with longer steps than this, a long gap is a pause, such as for the night
_NEIGHBOURS = 4
# Players of other containers, and programs that convert them for a browser, count from the first timestamp.
_PLAYED_BY_TIMESTAMP = frozenset({".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".ogv"})


class ClockJump(NamedTuple):
    frame: int  # the first after the jump
    seconds: float  # negative if the clock goes back


def mend_timestamps(stamps: Seconds, nominal_rate: float) -> tuple[Seconds, list[ClockJump]]:
    """Strictly rising seconds from frame 0, and the jumps that were left out. A missing timestamp is NaN.

    Dropped frames and time-lapse keep their times. Where a timestamp is missing, goes back or leaps ahead,
    as at the join of two camera files, the usual step is used.
    """
    steps = np.diff(stamps)
    forward = steps > 0
    usual = float(np.quantile(steps[forward], 0.5, method="lower")) if forward.any() else 1 / nominal_rate
    _even_out_stray_stamps(steps, usual)
    leaps = _find_leaps(np.where(steps > 0, steps, usual))
    jumped = np.flatnonzero(leaps | (steps < -JUMP_BACK_SECONDS))
    jumps = [ClockJump(int(at) + 1, float(steps[at] - usual)) for at in jumped]
    return np.concatenate([[0.0], np.cumsum(np.where((steps > 0) & ~leaps, steps, usual))]), jumps


def _even_out_stray_stamps(steps: Seconds, usual: float) -> None:
    """One wrong timestamp makes a step back and a step forward that cancel out. It moves no other frame."""
    pairs = steps[:-1] + steps[1:]
    stray = np.flatnonzero((np.minimum(steps[:-1], steps[1:]) <= 0) & (np.abs(pairs - 2 * usual) < usual / 2))
    steps[stray] = steps[stray + 1] = pairs[stray] / 2


def _find_leaps(steps: Seconds) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    """Which steps are far longer than those around them, in footage that is not time-lapse there."""
    leaps = np.zeros(len(steps), bool)
    if len(long := np.flatnonzero(steps > JUMP_SECONDS)):
        windows = sliding_window_view(np.pad(steps, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)[long]
        around = np.quantile(np.delete(windows, _NEIGHBOURS, axis=1), 0.5, axis=1, method="higher")
        leaps[long] = (around <= TIME_LAPSE_SECONDS) & (steps[long] > JUMP_FRAMES * around)
    return leaps


def describe_jumps(jumps: list[ClockJump]) -> str:
    first = jumps[0]
    more = f", and {len(jumps) - 1:,} more time{'s' * (len(jumps) > 2)}" if len(jumps) > 1 else ""
    return (
        f"The file's clock jumps {'ahead' if first.seconds > 0 else 'back'} by {abs(first.seconds):,.1f} s "
        f"at frame {first.frame}{more}. Times and the length count only the footage that is there."
    )


def player_delay(first_stamp: float, file_name: str) -> float:
    """What a browser's clock reads at frame 0, for a file whose first picture has this timestamp."""
    by_timestamp = PurePath(file_name).suffix.lower() in _PLAYED_BY_TIMESTAMP
    return first_stamp if by_timestamp and first_stamp > 0 else 0.0
