"""Where one camera's files lie on their deployment's clock.

A place is worked out once and then stored. It changes only to make room for a file that belongs before it, or
when the file that it runs on from turns out to have another length. A fixed place never changes.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from annotator.core.camera_files import seconds_between

TOUCHING = 1e-6  # seconds
CLOCK_STEP = 1.0  # cameras write whole seconds, so a shorter pause is only rounding
_NOTICEABLE = 0.05  # seconds, or about a frame


class FileSpan(NamedTuple):
    id: int
    recording: int
    length: float  # seconds, as far as is known now
    recorded_at: datetime | None = None
    offset: float | None = None  # None if it has no place yet
    span: float = 0  # the length that it had when it was placed
    fixed: bool = False
    timecode: float | None = None


def place_camera_files(files: Sequence[FileSpan], origin: float = 0.0) -> dict[int, float]:
    """Each file's offset, by id. The files come in the order that the camera's times and names give.

    The chapters of a recording are joined end to end. Between recordings there is the pause that their times
    show, if any. If no file has a place yet, the first starts at `origin`.
    """
    ordered = _merge_new_files(files)
    line = _Line(origin if all(file.offset is None for file in files) else _first_offset(ordered))
    changed: FileSpan | None = None  # the file before, if it is new, has moved or has another length
    for file in ordered:
        start = line.next_start(file)
        if file.offset is not None:
            if changed and not file.fixed:
                start = _start_after_change(file, file.offset, start, changed, line.offsets[changed.id])
            if file.fixed or not changed or abs(start - file.offset) < TOUCHING:
                start = file.offset
        line.add(file, start)
        changed = file if start != file.offset or abs(file.length - file.span) >= TOUCHING else None
    return line.offsets


def _start_after_change(
    file: FileSpan, offset: float, earliest: float, before: FileSpan, before_starts: float
) -> float:
    if before.offset is not None:
        if abs(before.offset + before.span - offset) < TOUCHING:
            return earliest
        if before.recording == file.recording:  # the gap between them is that of a deleted chapter
            offset += before_starts - before.offset
    return max(offset, earliest)


class _Line:
    """Files that are laid down one after another."""

    def __init__(self, start: float) -> None:
        self.offsets: dict[int, float] = {}
        self._end = start
        self._recording: int | None = None
        # The first file of the last recording that has a date, and of the last that has a timecode.
        self._dated: FileSpan | None = None
        self._coded: FileSpan | None = None

    def next_start(self, file: FileSpan) -> float:
        by_clock = self.start_by_clock(file)
        return self._end if by_clock is None else by_clock

    def start_by_clock(self, file: FileSpan) -> float | None:
        """Where the camera's clock puts a file that begins a recording, or None if it cannot tell."""
        if file.recording != self._recording:
            for known in filter(None, (self._dated, self._coded)):
                if (apart := seconds_between(known, file)) is not None:
                    by_clock = self.offsets[known.id] + apart
                    return by_clock if by_clock - self._end >= CLOCK_STEP else self._end
        return None

    def add(self, file: FileSpan, start: float) -> None:
        self._end = max(self._end, start + file.length) if self.offsets else start + file.length
        self.offsets[file.id], self._recording = start, file.recording
        if file.recorded_at and not (self._dated and self._dated.recording == file.recording):
            self._dated = file
        if file.timecode is not None and not (self._coded and self._coded.recording == file.recording):
            self._coded = file


def places_agree_with_times(files: Sequence[FileSpan]) -> bool:
    """Whether the places that are not fixed have the order of `files` and the pauses of their times."""
    line, last = _Line(0.0), -math.inf
    for file in files:
        if file.offset is None:
            continue
        if not file.fixed:
            by_clock = line.start_by_clock(file)
            if file.offset < last or (by_clock is not None and abs(by_clock - file.offset) >= CLOCK_STEP):
                return False
            last = file.offset
        line.add(file, file.offset)
    return True


def _merge_new_files(files: Sequence[FileSpan]) -> list[FileSpan]:
    """The placed files in the order of their places, with each new one after the file that it follows."""
    following: defaultdict[int | None, list[FileSpan]] = defaultdict(list)
    last_placed = None
    for file in files:
        if file.offset is None:
            following[last_placed].append(file)
        else:
            last_placed = file.id
    placed = sorted((file for file in files if file.offset is not None), key=lambda file: file.offset or 0)
    return following[None] + [each for file in placed for each in (file, *following[file.id])]


def _first_offset(ordered: Sequence[FileSpan]) -> float:
    """Where new files start that come before all the others: at 0, unless they lead up to a later place.

    Before a fixed place there may be no room, and then they start below 0.
    """
    line = _Line(0.0)
    for position, file in enumerate(ordered):
        start = line.next_start(file)
        if file.offset is None:
            line.add(file, start)
            continue
        if position == 0:
            break
        room, before = file.offset - start, ordered[position - 1]
        leads_up = (before.recording == file.recording and before.length > 0) or (
            before.recorded_at is not None and file.recorded_at is not None
        )
        if (room >= CLOCK_STEP and leads_up) or (room <= -CLOCK_STEP and file.fixed):
            return room
        break
    return 0.0


def move_with_followers(files: Iterable[FileSpan], moves: Mapping[int, float]) -> dict[int, float]:
    """The offsets once some placed files are moved by hand. The files that run on from them go along."""
    wanted: list[tuple[float, bool, float]] = []  # the offset, whether it only follows, and the length
    ids, shift, old_end = [], 0.0, 0.0
    for file in sorted(files, key=lambda file: (file.offset or 0, file.span)):
        old = file.offset or 0
        if file.id in moves:
            shift = moves[file.id] - old
        elif file.fixed or abs(old - old_end) >= TOUCHING:
            shift = 0
        ids.append(file.id)
        wanted.append((moves.get(file.id, old + shift), file.id not in moves and shift != 0, file.span))
        old_end = old + file.span
    offsets, end = {}, -math.inf
    for (start, follows, span), file_id in sorted(zip(wanted, ids, strict=True)):
        offsets[file_id] = max(start, end) if follows else start
        end = max(end, offsets[file_id] + span)
    return offsets


def gaps_before(files: Sequence[tuple[float, float]]) -> list[float]:
    """For files given as offset and length in order of time, the pause before each. An overlap is below 0."""
    gaps, end = [], files[0][0] if files else 0.0
    for offset, length in files:
        gaps.append(offset - end if abs(offset - end) >= _NOTICEABLE else 0.0)
        end = max(end, offset + length)
    return gaps


class MovedFootage(NamedTuple):
    """A stretch of the clock that held a file, and how far that file has moved."""

    start: float
    end: float
    shift: float


def follow_pictures(
    start: float | None, end: float | None, footage: Sequence[MovedFootage]
) -> tuple[float | None, float | None]:
    """A period's edges, moved with the pictures that they lay on.

    An edge that lay on none keeps its distance from the other. If the pictures have changed their order, so
    that the period would end before it starts, it stays where it is.
    """
    at_start = None if start is None else _shift_at(start + TOUCHING, footage)
    at_end = None if end is None else _shift_at(end - TOUCHING, footage)
    new_start = None if start is None else start + ((at_end or 0) if at_start is None else at_start)
    new_end = None if end is None else end + ((at_start or 0) if at_end is None else at_end)
    if new_end is not None and new_end <= max(new_start or 0, 0):
        return start, end
    return new_start and max(new_start, 0), new_end


def _shift_at(seconds: float, footage: Sequence[MovedFootage]) -> float | None:
    return next((each.shift for each in footage if each.start <= seconds < each.end), None)
