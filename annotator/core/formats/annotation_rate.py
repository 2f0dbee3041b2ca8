"""Frame numbers as DIVE and VIAME count them: number n is the picture on show at n / rate seconds.

Those programs play the file, so the seconds are the file's own, whatever its true rate is. Where frames were
dropped, their numbers are passed over.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from annotator.core.annotation import Bools, Ints
from annotator.core.clock import FrameClock
from annotator.core.formats.interface import MAX_RATE, MIN_RATE, NO_RATE_NOTE, ExportClip
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME

RATE_TOLERANCE = 0.002  # 29.97 and 30 frames a second are one rate, as people write them
_RATE_DECIMALS = 5
_JITTER_SECONDS = 0.05  # a time may be that of the nearest frame, and not of the number itself


class FrameNumbering:
    """One video's frames, to and from the numbers in such a file."""

    def __init__(self, file_clock: FrameClock) -> None:
        self._clock = file_clock

    @classmethod
    def for_export(cls, clip: ExportClip) -> Self | None:
        """None where the numbers are the frames themselves, as they are for stills."""
        return cls(clock) if not clip.pictures and (clock := clip.file_clock) else None

    @cached_property
    def rate(self) -> float:
        """The rate to write at: the usual one, unless a faster stretch would then run out of numbers."""
        if self._clock.is_steady:
            return self._clock.usual_rate
        usual = round(self._clock.usual_rate, _RATE_DECIMALS)
        if (self._distinct_numbers(usual) - np.rint(self._times * usual)).max() <= 1:
            return usual
        return round(max(run.rate for run in self._clock.runs), _RATE_DECIMALS)

    def number(self, frame: int) -> int:
        """A frame's number at `rate`. No two frames have the same."""
        return frame if self._clock.is_steady else int(self._numbers[frame])

    def keeps_numbers(self, rate: float) -> bool:
        """Whether numbers that are counted at this rate are the video's own frames."""
        return self._clock.is_steady and math.isclose(rate, self.rate, rel_tol=RATE_TOLERANCE)

    def frames(self, numbers: Ints, rate: float) -> Ints:
        """The frames that these numbers show, when they are counted at this rate."""
        if self.keeps_numbers(rate):
            return numbers
        if self._clock.is_steady:
            found = np.rint(numbers * (self.rate / rate))
        elif math.isclose(rate, self.rate, abs_tol=10**-_RATE_DECIMALS):
            found = np.searchsorted(self._numbers, numbers, side="right") - 1
            found += np.maximum(numbers - self._numbers[-1], 0)
        else:
            found = self._clock.frame_at(numbers / rate + 0.5 / self.rate)
        return np.minimum(found, MAX_FRAME).astype(np.int64)

    def frames_shown(self, rate: float, last_frame: int) -> Ints | None:
        """The frames up to this one that somebody saw at this rate, or None if they saw them all."""
        if rate >= self.rate * (1 - RATE_TOLERANCE):
            return None
        count = math.ceil(self._clock.seconds(last_frame + 1) * rate) + 1
        shown = self.frames(np.arange(count), rate)
        return shown[shown <= last_frame]

    @cached_property
    def _times(self) -> np.ndarray:
        return self._clock.seconds(np.arange(self._clock.frame_count))

    @cached_property
    def _numbers(self) -> Ints:
        return self._distinct_numbers(self.rate)

    def _distinct_numbers(self, rate: float) -> Ints:
        """The nearest number to each frame, or the next if the frame before has taken it."""
        frames = np.arange(self._clock.frame_count)
        return frames + np.maximum.accumulate(np.rint(self._times * rate).astype(np.int64) - frames)


@dataclass
class RateEvidence:
    """What a file's pairs of frame number and time say of the rate at which it counts."""

    _times: dict[float, float] = field(default_factory=dict)  # seconds, by number
    _rounding: float = 0.0

    def add(self, number: float, seconds: float, rounding: float) -> None:
        if number > 0 and seconds > 0:
            self._times[number] = seconds
            self._rounding = max(self._rounding, rounding)

    def settle(self, stated: float | None, notes: Notes) -> float | None:
        """The rate to read at. Several times that agree with each other outweigh a stated rate."""
        loosely = self._rates_within(self._rounding + _JITTER_SECONDS)
        if loosely is None:
            notes.add(NO_RATE_NOTE, stated is None)
            return stated
        low, high = loosely
        margin = RATE_TOLERANCE * low
        if stated and (len(self._times) < 2 or low - margin <= stated <= high + margin):
            return stated
        low, high = self._rates_within(self._rounding) or loosely
        last = max(self._times)
        best = min(max(last / self._times[last], low), high)
        rate = next((round(best, digits) for digits in range(6) if low <= round(best, digits) <= high), best)
        cause = f"The file says {stated:g} fps, but" if stated else "The file gives no fps, and"
        notes.add(f"{cause} its times show {rate:g} frames a second, which was used")
        return rate

    def _rates_within(self, slack: float) -> tuple[float, float] | None:
        """The lowest and the highest rate that put every number this close to its time, if any does."""
        if not self._times:
            return None
        numbers, seconds = np.array(list(self._times.items())).T
        low = float((numbers / (seconds + slack)).max())
        high = min(float((numbers / np.maximum(seconds - slack, 1e-9)).min()), MAX_RATE)
        return (low, high) if MIN_RATE <= low <= high else None


def once_per_picture(numbers: Ints, frames: Ints) -> Bools:
    """Which objects to keep, given each one's number and its frame, so that no fish is counted twice.

    Several numbers show the same picture if they are counted faster than the frames come. Of those, the one
    with the most objects is kept.
    """
    distinct, first, which, counts = np.unique(
        numbers, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((distinct, -counts, frames[first]))
    kept = np.zeros(len(distinct), bool)
    kept[order[np.unique(frames[first][order], return_index=True)[1]]] = True
    return kept[which]
