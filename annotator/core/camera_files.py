"""What cameras' file names and times say: which files are chapters of one recording, and their order.

Every time here is a camera's wall clock. Nothing here opens a file.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple, Protocol

DAY_SECONDS = 24 * 3600
# Cameras state their times in whole seconds, and take a moment to open the next file.
_CHAPTER_GAP_SECONDS = 2.0


class CameraFile(NamedTuple):
    """A file of one camera. The name may have its suffix or not."""

    name: str
    recorded_at: datetime | None = None  # of its first frame
    timecode: float | None = None  # seconds at its first frame, on a clock that has no date
    seconds: float | None = None  # its length
    recording: str = ""  # where that is known already; otherwise the name decides


class Chapter(NamedTuple):
    recording: str
    number: int


def natural_key(text: str) -> tuple[tuple[str, int], ...]:
    """Sorts text without regard to case, and numbers as numbers: drop2 comes before Drop10."""
    parts = re.findall(r"([^0-9]*)([0-9]{0,30})", text.casefold())
    return tuple((words, int(digits) if digits else -1) for words, digits in parts)


def _stem(name: str) -> str:
    return re.sub(r"\.(?:[a-z][a-z0-9]{1,3}|3gp)$", "", name, flags=re.IGNORECASE)


# People add their own words before or after a camera's name for a file, as in DROP02_GX010042_left.
_BEFORE, _AFTER = r"(?P<before>(?:.*[^a-z0-9])?)", r"(?P<after>(?:[^a-z0-9].*)?)"
_CHAPTER_NAMES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII | re.DOTALL)
    for pattern in (
        # GoPro: GX020042 is chapter 2 of recording 0042. Older ones write GOPR0042, and then GP010042.
        rf"{_BEFORE}G(?:OPR|[PHXS](?P<number>\d\d))(?P<recording>\d{{4}}){_AFTER}",
        rf"{_BEFORE}(?P<recording>DJI_\d{{4}})_(?P<number>\d{{3}}){_AFTER}",
        r"(?P<recording>.+?)[ _.-]+(?:part|pt|chapter|seg|segment)[ _.-]*(?P<number>\d{1,9})",
    )
]
# Cameras that give each chapter the next number, as they do each recording: DJI, Sony, Canon, AVCHD.
_COUNTER_NAME = re.compile(
    r"(?:DJI_(?:\d{14}_)?|MVI_|MAH|MAQ|DSC[_FN]?|C|(?=\d{5}$))(\d{4,5})(?:_[A-Z])?", re.IGNORECASE | re.ASCII
)


def chapter_in_name(name: str) -> Chapter | None:
    """The recording that a file is a chapter of, if its name shows it."""
    for pattern in _CHAPTER_NAMES:
        if match := pattern.fullmatch(_stem(name)):
            parts = match.groupdict()
            recording = f"{parts.get('before', '')}{parts['recording']}{parts.get('after', '')}"
            return Chapter(recording, int(parts["number"] or 0))
    return None


def recording_name(name: str) -> str | None:
    """The name that a file shares with the other chapters of its recording, if its own name shows one."""
    chapter = chapter_in_name(name)
    return chapter.recording if chapter else None


def label_in_name(name: str) -> str:
    """What someone put before a GoPro's own name for a file: DROP02 in DROP02_GX010042."""
    match = _CHAPTER_NAMES[0].fullmatch(_stem(name))
    label = match["before"].strip(" _.-") if match else ""
    return "" if label.isdigit() or time_in_name(label) else label


def _counter(name: str) -> int | None:
    match = _COUNTER_NAME.fullmatch(_stem(name))
    return int(match[1]) if match else None


def is_numbered_file(name: str) -> bool:
    return _counter(name) is not None


def is_named_by_camera(name: str) -> bool:
    return chapter_in_name(name) is not None or is_numbered_file(name)


class StampedFile(Protocol):
    @property
    def recorded_at(self) -> datetime | None: ...
    @property
    def timecode(self) -> float | None: ...


def seconds_between(earlier: StampedFile, later: StampedFile) -> float | None:
    """From the start of one file to the start of another by the camera's clock, or None if it cannot tell."""
    if earlier.recorded_at and later.recorded_at and earlier.recorded_at != later.recorded_at:
        return (later.recorded_at - earlier.recorded_at).total_seconds()
    if earlier.timecode is None or later.timecode is None:
        return None
    # A timecode passes midnight. One that seems to leap most of a day ahead was set back instead.
    seconds = (later.timecode - earlier.timecode) % DAY_SECONDS
    return seconds if seconds < DAY_SECONDS / 2 else None


def is_next_chapter(earlier: CameraFile, later: CameraFile) -> bool:
    """Whether a camera that only numbers its files went on from one to the other without stopping."""
    first, second = _counter(earlier.name), _counter(later.name)
    if first is None or second != first + 1 or not earlier.seconds:
        return False
    apart = seconds_between(earlier, later)
    return apart is not None and abs(apart - earlier.seconds) <= _CHAPTER_GAP_SECONDS


def group_recordings(files: Sequence[CameraFile]) -> list[list[int]]:
    """One camera's recordings in the order filmed, each as its chapters' positions in `files`.

    Chapters stay together, in the order of their numbers, since a GoPro may give them all one time.
    Recordings go by their times, and those that have none keep the place that their names give them.
    """
    by_name: dict[str | int, list[int]] = {}
    for position, file in enumerate(files):
        name = file.recording or recording_name(file.name)
        by_name.setdefault(name.casefold() if name else position, []).append(position)
    recordings = [_order_chapters(files, chapters) for chapters in by_name.values()]
    recordings.sort(key=lambda chapters: _name_order(files[chapters[0]].name))
    return _order_by_time(files, recordings)


def order_files(files: Sequence[CameraFile]) -> list[int]:
    """The positions of one camera's files, in the order filmed."""
    return [position for chapters in group_recordings(files) for position in chapters]


def _name_order(name: str) -> tuple[object, ...]:
    chapter = chapter_in_name(name) or Chapter(_stem(name), 0)
    return natural_key(chapter.recording), chapter.number, name


def _order_chapters(files: Sequence[CameraFile], chapters: list[int]) -> list[int]:
    chapters = sorted(chapters, key=lambda position: _name_order(files[position].name))
    if all(chapter_in_name(files[position].name) for position in chapters):
        return chapters
    return [position for [position] in _order_by_time(files, [[position] for position in chapters])]


def _order_by_time(files: Sequence[CameraFile], groups: list[list[int]]) -> list[list[int]]:
    """Let the groups of files that have a time change places among themselves."""
    starts = {
        place: min(times).timestamp()
        for place, group in enumerate(groups)
        if (times := [time for position in group if (time := files[position].recorded_at)])
    }
    firsts = [files[group[0]] for group in groups]
    # A timecode starts again with a new card or battery, so a camera's own numbers are the better guide.
    if len(set(starts.values())) < 2 and not all(is_named_by_camera(file.name) for file in firsts):
        starts = _unwrap_midnight(
            {place: file.timecode for place, file in enumerate(firsts) if file.timecode is not None}
        )
    in_order = iter(sorted(starts, key=starts.__getitem__))
    return [groups[next(in_order) if place in starts else place] for place in range(len(groups))]


def _unwrap_midnight(timecodes: dict[int, float]) -> dict[int, float]:
    """Count times of day from the one that follows the longest pause."""
    times = sorted(timecodes.values())
    pauses = [((time - times[n - 1]) % DAY_SECONDS, -time) for n, time in enumerate(times)]
    origin = -max(pauses, default=(0, 0))[1]
    return {place: (time - origin) % DAY_SECONDS for place, time in timecodes.items()}


_LIFECLEF_NAME = re.compile(r"(?:sub_)?[0-9a-f]+#(\d{12})(?!\d)", re.IGNORECASE)
_TIME_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>199\d|20\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)(?:[T _-]{0,3}| at )"
    r"(?P<hour>\d\d)(?P<colon>[-_.:h]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=colon)|m)(?P<second>\d\d)(?:\.?\d{3})?)?(?!\d)"
    r"(?: ?(?P<half>[AP]M)(?![a-z]))?"
    r"(?P<zone>(?:Z|[ _]?UTC)(?![a-z+-])|\+(?:0\d|1[0-4]):?(?:00|30|45)(?!\d))?",
    re.IGNORECASE | re.ASCII,
)


def lifeclef_time(name: str) -> datetime | None:
    """The camera's clock in a LifeCLEF name, `[sub_]<hash>#YYYYMMDDhhmm...`."""
    match = _LIFECLEF_NAME.match(name)
    try:
        return datetime.strptime(match[1], "%Y%m%d%H%M") if match else None
    except ValueError:
        return None


def time_in_name(name: str) -> datetime | None:
    """The time in a name such as weir_20240601_060000 or 2024-06-01 06.00.00, with its zone if any."""
    if _LIFECLEF_NAME.match(name):
        return lifeclef_time(name)
    for match in _TIME_IN_NAME.finditer(name):
        # In reef_20240601_0003 the last number counts files.
        if not (match["second"] or match["colon"] in ("h", ":") or "T" in match[0].upper()[8:11]):
            continue
        year, month, day, hour, minute, second = (
            int(match[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
        )
        if match["half"] and hour <= 12:
            hour = hour % 12 + 12 * (match["half"].upper() == "PM")
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=_zone_in_name(match["zone"]))
        except ValueError:
            continue
    return None


def _zone_in_name(text: str | None) -> timezone | None:
    if text and text.startswith("+"):
        return timezone(timedelta(hours=int(text[1:3]), minutes=int(text[-2:])))
    return UTC if text else None


class StatedTimes(NamedTuple):
    """What a file's header says about when it was filmed."""

    local: datetime | None = None  # a time that is surely the camera's wall clock
    created: datetime | None = None  # `creation_time` without its zone: most cameras call their own time UTC
    timecode: float | None = None
    is_gopro: bool = False  # whose timecode is always the time of day


class FileStart(NamedTuple):
    """When a file's first frame was filmed. `time` is the wall clock, with a zone only if that is certain."""

    time: datetime | None = None
    timecode: float | None = None


_QUARTER_HOUR = 900
_TIMECODE_DRIFT_SECONDS = 120  # 59.94 frames a second, counted as 60, lose 86 s a day


def file_start(name: str, stated: StatedTimes) -> FileStart:
    """Choose among the times that a file states. Its name comes first, as converting it resets the rest."""
    if named := time_in_name(name):
        return FileStart(named, stated.timecode)
    time = stated.local or stated.created
    if time is None:
        return FileStart(None, stated.timecode)
    if _is_unset(time):
        # It has no date to give, but still tells how far apart two files are.
        return FileStart(None, _time_of_day(time) if stated.timecode is None else stated.timecode)
    if stated.is_gopro and stated.timecode is not None and not stated.local:
        return FileStart(_gopro_time(name, time, stated.timecode), stated.timecode)
    return FileStart(time, stated.timecode)


def _is_unset(time: datetime) -> bool:
    """A clock that nobody has set counts from New Year of 1904, 1970 or the year that its camera came out."""
    if (time.month, time.day) == (1, 1):
        return time.year <= 2020 or time.hour == 0
    return time.year < 1995


def _time_of_day(time: datetime) -> float:
    return 3600 * time.hour + 60 * time.minute + time.second


def _gopro_time(name: str, created: datetime, timecode: float) -> datetime | None:
    """A newer GoPro's `created` is really UTC, and its timecode then shows the zone."""
    westmost = 10.5 * 3600
    ahead = (timecode - _time_of_day(created) + westmost) % DAY_SECONDS - westmost
    if abs(ahead) <= _TIMECODE_DRIFT_SECONDS:
        return created
    if re.search(r"G(?:P\d\d|[HXS](?!01)\d\d)\d{4}", name, re.IGNORECASE):
        return None  # a later chapter may repeat the first one's time, and is dated by that chapter
    offset = timedelta(seconds=round(ahead / _QUARTER_HOUR) * _QUARTER_HOUR)
    if abs(ahead - offset.total_seconds()) > _TIMECODE_DRIFT_SECONDS:
        return created
    return (created + offset).replace(tzinfo=timezone(offset))
