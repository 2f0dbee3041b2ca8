"""When each frame of a video is shown. All code that turns frames into seconds, or back, does it here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
Frames = NDArray[np.integer[Any]]

ROUNDING_SECONDS = 0.002  # many containers round their timestamps to a millisecond or so
MAX_RUNS = 2000  # a clock is read with every row of a video, so one that jitters all the way is smoothed
_HAIR = 1e-6  # of a frame, so that a frame's own time gives that frame despite floating point
_LAST_STEPS = 9


class Run(NamedTuple):
    """Frames that follow each other at one rate, until the next run begins."""

    first: int
    start: float  # seconds
    rate: float


@dataclass(frozen=True)
class FrameClock:
    """The times of a video's frames, in seconds from frame 0.

    A frame lasts until the next one begins, so the frame before dropped ones is a long one. Before frame 0
    and after the last frame, time runs on at the rate there. `delay` is what a player's own clock reads at
    frame 0, which is more than 0 if the picture starts after the sound.
    """

    frame_count: int
    runs: tuple[Run, ...]
    delay: float = 0.0

    @classmethod
    def steady(cls, frame_count: int, rate: float) -> Self:
        return cls(frame_count, (Run(0, 0.0, float(rate)),))

    @classmethod
    def from_times(cls, times: Seconds, rate: float, *, exact: bool = False) -> Self:
        """The clock of frames that start at these times, which rise from 0. `rate` is their mean rate.

        Unless it must be `exact`, it is kept small by ignoring how the container rounded the times.
        """
        tolerance = 1e-9 if exact else min(ROUNDING_SECONDS, 0.25 / rate)
        if np.abs(times - np.arange(len(times)) / rate).max(initial=0) <= tolerance:
            return cls.steady(len(times), rate)
        corners = np.arange(len(times)) if exact else _find_corners(times, tolerance)
        while not exact and len(corners) > MAX_RUNS:
            corners = _find_corners(times, tolerance := 2 * tolerance)
        rates = np.diff(corners) / np.diff(times[corners])
        runs = list(map(Run, corners[:-1].tolist(), times[corners[:-1]].tolist(), rates.tolist()))
        # No later frame says how long the last one lasts, so it is taken to be like those before it.
        last_step = float(np.quantile(np.diff(times)[-_LAST_STEPS:], 0.5, method="lower"))
        if abs(last_step - 1 / runs[-1].rate) > tolerance:
            runs.append(Run(len(times) - 1, float(times[-1]), 1 / last_step))
        return cls(len(times), tuple(runs))

    def to_json(self) -> dict[str, Any]:
        return {"frames": self.frame_count, "runs": [list(run) for run in self.runs], "delay": self.delay}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["frames"], tuple(map(Run._make, stored["runs"])), stored["delay"])

    def sped_up(self, factor: float) -> Self:
        """The same frames passing `factor` times as fast."""
        runs = tuple(Run(first, start / factor, rate * factor) for first, start, rate in self.runs)
        return replace(self, runs=runs, delay=self.delay / factor)

    @property
    def is_steady(self) -> bool:
        return len(self.runs) == 1

    @cached_property
    def usual_rate(self) -> float:
        """The rate of most frames. It is for choosing a stride, and never for telling the time."""
        if self.is_steady:
            return self.runs[0].rate
        firsts, _, rates = self._columns
        lengths = np.diff(firsts, append=self.frame_count).astype(np.int64)
        return float(np.quantile(np.repeat(rates, lengths), 0.5, method="higher"))

    @property
    def duration(self) -> float:
        return self.seconds(self.frame_count)

    @overload
    def seconds(self, frames: int) -> float: ...
    @overload
    def seconds(self, frames: Frames) -> Seconds: ...
    def seconds(self, frames: int | Frames) -> float | Seconds:
        """When a frame begins, or each of an array of frames. `frame_count` gives the end of the video."""
        if self.is_steady:
            return frames / self.runs[0].rate
        firsts, starts, rates = self._columns
        run = np.maximum(np.searchsorted(firsts, frames, side="right") - 1, 0)
        found: Seconds = starts[run] + (frames - firsts[run]) / rates[run]
        return found if isinstance(frames, np.ndarray) else float(found)

    def seconds_in(self, ranges: Iterable[tuple[int, int]]) -> float:
        """How long these [start, stop) ranges of frames last together."""
        if self.is_steady:
            return sum(stop - start for start, stop in ranges) / self.runs[0].rate
        edges = np.array(list(ranges), np.int64).reshape(-1, 2)
        return float(np.diff(self.seconds(edges)).sum())

    @overload
    def frame_at(self, seconds: float) -> int: ...
    @overload
    def frame_at(self, seconds: Seconds) -> NDArray[np.int64]: ...
    def frame_at(self, seconds: float | Seconds) -> int | NDArray[np.int64]:
        """The frame on show at a time, or at each of an array of times. It may lie outside the video."""
        firsts, starts, rates = self._columns
        run = np.maximum(np.searchsorted(starts, seconds, side="right") - 1, 0)
        found = np.floor(firsts[run] + (seconds - starts[run]) * rates[run] + _HAIR)
        return found.astype(np.int64) if isinstance(seconds, np.ndarray) else int(found)

    def first_frame_from(self, seconds: float) -> int:
        """The frame at which a stretch of time that starts or stops then is cut. It is never below 0.

        People round times, so a frame that began under half a usual frame earlier counts as on time.
        """
        if self.is_steady:
            return max(0, round(seconds * self.runs[0].rate))
        frame = self.frame_at(seconds)
        began, ends = self.seconds(frame), self.seconds(frame + 1)
        return max(0, frame + (seconds - began > min(ends - began, 1 / self.usual_rate) / 2))

    def frame_after(self, frame: int, seconds: float) -> int:
        """Where a stretch of this many seconds that starts on `frame` stops. It has at least that frame."""
        if self.is_steady:
            return frame + max(1, round(seconds * self.runs[0].rate))
        return max(frame + 1, self.first_frame_from(self.seconds(frame) + seconds))

    @cached_property
    def _columns(self) -> Seconds:
        """The runs' first frames, starts and rates."""
        return np.array(self.runs, np.float64).T.copy()


def _find_corners(times: Seconds, tolerance: float) -> NDArray[np.intp]:
    """Frames between which straight lines pass within `tolerance` of every time (Douglas and Peucker).

    It gives up once there are more than MAX_RUNS.
    """
    frames = np.arange(len(times))
    sharp = np.flatnonzero(np.abs(np.diff(times, 2)) > 2 * tolerance) + 1
    corners = np.union1d([0, len(times) - 1], sharp)
    while len(corners) <= MAX_RUNS:
        errors = np.abs(np.interp(frames, corners, times[corners]) - times)
        line = np.searchsorted(corners[:-1], frames, side="right") - 1
        worst = np.maximum.reduceat(errors, corners[:-1])[line]
        astray = np.flatnonzero((errors == worst) & (errors > tolerance))
        if not len(astray):
            break
        corners = np.union1d(corners, astray[np.unique(line[astray], return_index=True)[1]])
    return corners
