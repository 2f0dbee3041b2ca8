"""The packed record of every frame: when it is shown, and how to find and recognise it again."""

import zlib
from enum import IntFlag
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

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

    def flagged(self, flag: FrameFlag) -> NDArray[np.intp]:
        return np.flatnonzero(self.rows["flags"] & flag.value)

    @cached_property
    def keyframes(self) -> NDArray[np.intp]:
        return self.flagged(FrameFlag.KEY)

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """Seconds from frame 0, strictly increasing.

        Where a timestamp is missing or goes back, as at the join of two camera files, the usual step is used.
        """
        stamps = self.rows["timestamp"]
        steps = np.diff(np.where(stamps == NO_TIMESTAMP, np.nan, stamps)) * self.tick
        sound = steps > 0
        usual = np.median(steps[sound]) if sound.any() else 1 / self.nominal_rate
        return np.concatenate([[0.0], np.cumsum(np.where(sound, steps, usual))])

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

    @cached_property
    def _key_rows(self) -> NDArray[np.void]:
        return self.rows[self.keyframes]
