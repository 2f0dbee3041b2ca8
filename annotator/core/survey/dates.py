"""When a deployment's files were filmed. Every page, plan and export dates a video by `date_files`.

Times are stored as the local clock read, marked as UTC. A deployment's time zone only says which zone that
clock is in, so setting or correcting the zone changes no time of day.
"""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo, available_timezones

from annotator.core.errors import InputError

CLOCKS_AGREE_WITHIN = timedelta(minutes=30)  # a camera is switched on some time before it is dropped
_MOST_HOURS_FROM_UTC = 14
_FIXED_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(\d{1,2})(?::?([0-5]\d))?")


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}


def parse_time_zone(text: str) -> str:
    """The stored spelling of a zone: its IANA name, an offset such as +08:00, or nothing if it is unknown."""
    folded = text.strip().casefold().replace("\N{MINUS SIGN}", "-")
    if not folded:
        return ""
    if folded in ("z", "utc", "gmt"):
        return "UTC"
    if offset := _FIXED_OFFSET.fullmatch(folded):
        if int(offset[2]) <= _MOST_HOURS_FROM_UTC:
            return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    elif name := _zone_names().get(folded.replace(" ", "_")):
        return name
    raise InputError(
        f"“{text.strip()[:40]}” is not a time zone. "
        "Write a name such as Australia/Perth, or an offset such as +08:00."
    )


def zone_info(name: str) -> tzinfo:
    """The zone with this stored spelling. An unknown one is UTC, in which the local clock reads as it is."""
    if name in ("", "UTC"):
        return UTC
    if name[0] in "+-":
        return timezone(int(f"{name[0]}1") * timedelta(hours=int(name[1:3]), minutes=int(name[4:])))
    return ZoneInfo(name)


def in_zone(stored: datetime, time_zone: str) -> datetime:
    """A stored time as the moment that it stands for."""
    return stored.astimezone(UTC).replace(tzinfo=zone_info(time_zone))


class TimedFile(Protocol):
    @property
    def offset(self) -> float: ...
    @property
    def recorded_at(self) -> datetime | None: ...
    @property
    def recording(self) -> int | None: ...


class FileDate(NamedTuple):
    """When frame 0 of a file was filmed, in its deployment's zone."""

    when: datetime | None = None
    camera_time: datetime | None = None
    conflict: bool = False  # the camera's clock disagrees with the deployment's date
    has_time: bool = True  # false if only the day is known

    @property
    def day(self) -> str:
        """The local day in ISO 8601, or empty if it is unknown."""
        return self.when.date().isoformat() if self.when else ""

    @property
    def timestamp(self) -> float:
        """A key that sorts by time, with the unknown first."""
        return self.when.timestamp() if self.when else -math.inf


def date_start(started_at: datetime, time_zone: str) -> FileDate:
    """A deployment's own date. Midnight means that only the day is known."""
    start = in_zone(started_at, time_zone)
    return FileDate(start, has_time=start.time() != time())


def date_files(
    files: Sequence[TimedFile], started_at: datetime | None = None, time_zone: str = ""
) -> list[FileDate]:
    """Date one camera's files, which are in order of time.

    The deployment's own date wins over the camera's clock, which is often unset. If the deployment has only a
    day and the camera began on that day, the camera gives the time of day.
    """
    by_camera = _camera_times(files, time_zone)
    if started_at is None or not files:
        return [FileDate(when, when) for when in by_camera]
    start, has_time = in_zone(started_at, time_zone), date_start(started_at, time_zone).has_time
    first = next(((at, file.offset) for at, file in zip(by_camera, files, strict=True) if at), None)
    if first and not has_time and start.date() in (first[0].date(), _later(first[0], -first[1]).date()):
        return [FileDate(at, at) if at else FileDate(start, has_time=False) for at in by_camera]
    dates = []
    for file, camera_time in zip(files, by_camera, strict=True):
        when = _later(start, file.offset)
        conflict = camera_time is not None and (not has_time or abs(camera_time - when) > CLOCKS_AGREE_WITHIN)
        dates.append(FileDate(when, camera_time, conflict, has_time))
    return dates


def _camera_times(files: Sequence[TimedFile], time_zone: str) -> list[datetime | None]:
    """A file with no time of its own takes it from the nearest earlier one, or else from a later chapter."""
    first = next((file for file in files if file.recorded_at), None)
    known: TimedFile | None = None
    times: list[datetime | None] = []
    for file in files:
        if known is None and first and file.recording is not None and file.recording == first.recording:
            known = first
        # Some cameras stamp every chapter with the start of the whole recording.
        repeats = (
            known is not None
            and file.recording is not None
            and (file.recording, file.recorded_at) == (known.recording, known.recorded_at)
        )
        if file.recorded_at and not repeats:
            known = file
        if known and known.recorded_at:
            times.append(_later(in_zone(known.recorded_at, time_zone), file.offset - known.offset))
        else:
            times.append(None)
    return times


def _later(moment: datetime, seconds: float) -> datetime:
    """The moment so many real seconds on, even across a change to summer time."""
    try:
        return (moment.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(moment.tzinfo)
    except OverflowError:  # a year typed as 0001 or 9999
        return moment
