"""A transcode's work so far, kept on disk so that it survives a pause or a kill."""

import json
import os
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.video.index import ROW


class Journal:
    """The index rows and encoded frames so far, with a checkpoint that says how much of each is complete.

    Both files are only appended to. `signature` stands for the source file and the settings, and work that
    was saved under another signature is discarded.
    """

    def __init__(self, folder: Path, signature: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.stream_path = folder / "stream.h264"
        self._note = folder / "checkpoint.json"
        self._signature = signature
        self._rows = (folder / "rows.bin").open("a+b")
        self._stream = self.stream_path.open("ab")
        self.frames, size = self._last_checkpoint()
        self._rows.truncate(self.frames * ROW.itemsize)
        self._stream.truncate(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._rows, self._stream:
            pass

    def rows(self) -> NDArray[np.void]:
        self._rows.seek(0)
        packed = self._rows.read()
        return np.frombuffer(packed, ROW, count=len(packed) // ROW.itemsize)

    def add_row(self, timestamp: int, position: int, checksum: int, flags: int) -> None:
        self._rows.write(np.array((timestamp, position, checksum, flags), ROW).tobytes())

    def add_frame(self, packet: bytes) -> None:
        self._stream.write(packet)
        self.frames += 1

    def checkpoint(self) -> None:
        """Save the progress. Call it between two groups of pictures, where a new encoder can take over."""
        for file in (self._rows, self._stream):
            file.flush()
            os.fsync(file.fileno())
        note = {"signature": self._signature, "frames": self.frames, "size": self.stream_path.stat().st_size}
        draft = self._note.with_suffix(".new")
        draft.write_text(json.dumps(note))
        draft.replace(self._note)

    def _last_checkpoint(self) -> tuple[int, int]:
        try:
            note = json.loads(self._note.read_text())
        except (FileNotFoundError, ValueError):
            return 0, 0
        if (
            note["signature"] == self._signature
            and note["size"] <= self.stream_path.stat().st_size
            and note["frames"] <= len(self.rows())
        ):
            return note["frames"], note["size"]
        self._note.unlink()
        return 0, 0
