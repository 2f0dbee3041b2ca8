"""The packed record of every frame: when it is shown, and how to find and recognise it again."""

import zlib
from dataclasses import replace
from enum import IntFlag
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.core.clock import FrameClock
from annotator.core.timestamps import ClockJump, describe_jumps, mend_timestamps, player_delay

NO_TIMESTAMP = np.iinfo(np.int64).min
NO_POSITION = -1

# `position` is the byte offset of a keyframe's packet; `checksum` is of the decoded picture.
INDEX_ROW = np.dtype([("timestamp", "<i8"), ("position", "<i8"), ("checksum", "<u4"), ("flags", "u1")])
_HEADER = np.dtype([("version", "<u2"), ("tick", "<f8"), ("nominal_rate", "<f8")])
_VERSION = 1


class FrameFlag(IntFlag):
    KEY = 1
    DAMAGED = 2
    RESIZED = 4
    UNCHECKED = 8  # listed by the container and not yet decoded, so it has no checksum


class FrameIndex:
    """One `INDEX_ROW` for each frame.

    Timestamps count ticks of `tick` seconds. `nominal_rate` is the frame rate that the file's header states.
    """

    def __init__(self, rows: NDArray[np.void], tick: float, nominal_rate: float) -> None:
        self.rows = rows
        self.tick = tick
        self.nominal_rate = nominal_rate

    def __len__(self) -> int:
        return len(self.rows)

    def pack(self) -> bytes:
        header = np.array((_VERSION, self.tick, self.nominal_rate), _HEADER)
        return header.tobytes() + zlib.compress(self.rows.tobytes())

    @classmethod
    def unpack(cls, packed: bytes) -> "FrameIndex":
        header = np.frombuffer(packed, _HEADER, count=1)[0]
        rows = np.frombuffer(zlib.decompress(packed[_HEADER.itemsize :]), INDEX_ROW)
        return cls(rows, float(header["tick"]), float(header["nominal_rate"]))

    @property
    def checked(self) -> bool:
        """Whether it was made by decoding. If it came from the container's tables, its timestamps rise."""
        return not (self.rows["flags"][:1] & FrameFlag.UNCHECKED.value).any()

    def flagged(self, flag: FrameFlag) -> NDArray[np.intp]:
        return np.flatnonzero(self.rows["flags"] & flag.value)

    @cached_property
    def keyframes(self) -> NDArray[np.intp]:
        return self.flagged(FrameFlag.KEY)

    @cached_property
    def _stamps(self) -> NDArray[np.float64]:
        stamps = self.rows["timestamp"]
        return np.where(stamps == NO_TIMESTAMP, np.nan, stamps) * self.tick

    @cached_property
    def _mended(self) -> tuple[NDArray[np.float64], list[ClockJump]]:
        return mend_timestamps(self._stamps, self.nominal_rate)

    @property
    def times(self) -> NDArray[np.float64]:
        """Seconds from frame 0, strictly increasing, without any jumps of the stream's clock."""
        return self._mended[0]

    @property
    def jumped_seconds(self) -> float:
        """How much longer the timestamps make the video seem than it is."""
        return sum(jump.seconds for jump in self._mended[1])

    def clock_warnings(self) -> list[str]:
        return [describe_jumps(jumps)] if (jumps := self._mended[1]) else []

    @cached_property
    def clock(self) -> FrameClock:
        return FrameClock.from_times(self.times, self.rate)

    def timing(self, file_name: str) -> dict[str, Any]:
        """The clock as a video's row keeps it. It is empty if the frame count and the rate say it all."""
        clock = replace(self.clock, delay=player_delay(float(self._stamps[0]), file_name))
        return {} if clock == FrameClock.steady(len(self), self.rate) else clock.to_json()

    @property
    def rate(self) -> float:
        """The mean frames a second. The header's figure is used if the timestamps agree with it."""
        steps, span = len(self) - 1, float(self.times[-1])
        # Containers round timestamps to a tick, so 29.97 fps measures a little off in milliseconds.
        if abs(steps / self.nominal_rate - span) <= max(min(self.tick, 0.002), span * 1e-4):
            return self.nominal_rate
        return steps / span

    def keyframe_at(self, position: int, checksum: int) -> int | None:
        """The frame number of the keyframe with this byte offset and checksum, if exactly one has them."""
        keys = self._key_rows
        found = np.flatnonzero((keys["position"] == position) & (keys["checksum"] == checksum))
        return int(self.keyframes[found[0]]) if len(found) == 1 and position != NO_POSITION else None

    def frame_stamped(self, timestamp: int | None) -> int | None:
        """The number of the frame with this timestamp in an unchecked index, if it has one."""
        if timestamp is None:
            return None
        number = int(self._timestamps.searchsorted(timestamp))
        return number if number < len(self) and self._timestamps[number] == timestamp else None

    @cached_property
    def _timestamps(self) -> NDArray[np.int64]:
        return np.ascontiguousarray(self.rows["timestamp"])

    @cached_property
    def _key_rows(self) -> NDArray[np.void]:
        return self.rows[self.keyframes]
