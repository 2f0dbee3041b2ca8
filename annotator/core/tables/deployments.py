"""Deployment metadata: where and when each camera stood.

Positions are read as field sheets and GPS units write them, and dates and times as spreadsheets do.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import FULL_WIDTH_MARKS
from annotator.core.formats.interface import SourceFile
from annotator.core.survey.dates import parse_time_zone, zone_info
from annotator.core.tables.spreadsheet import (
    SheetColumns,
    SheetEntry,
    SheetListing,
    SheetReader,
    one_line,
    open_sheet,
)

_SECONDS_PER_UNIT = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}


def _period_headers(edge: str) -> str:
    names = (f"period {edge}", f"analysed {edge}", f"analyzed {edge}", f"analysis {edge}")
    return ",".join(
        f"{name} {unit}" for name in names for unit in (*_SECONDS_PER_UNIT, "hmmss", "hhmmss", "")
    )


def _angle_headers(*names: str) -> str:
    units = ("", "dd", "deg", "degrees", "decimal degrees", "wgs84")
    return ",".join([f"decimal {names[0]}", *(f"{name} {unit}" for name in names for unit in units)])


COLUMNS = SheetColumns(
    {
        "name": "deployment, deployment name, deployment id, opcode, sample, sample id, sample name, "
        "drop, drop id, event id, name",
        "site": "site, site name, site id, station, locality, location",
        "camera": "camera, camera id, camera name, camera number, left camera, cam",
        "latitude": _angle_headers("latitude", "lat"),
        "longitude": _angle_headers("longitude", "lon", "long", "lng"),
        "position": "position, coordinates, lat lon, lat long, gps",
        "depth": "depth m, depth, depth metres, depth meters, water depth, water depth m",
        "date": "date time, date and time, started at, start date, deployment date, event date, date, "
        "date time local, date time utc, date utc",
        "year": "year, start year",
        "month": "month, start month",
        "day": "day, start day, day of month",
        "timestamp": "timestamp, timestamp utc",
        "time": "time, start time, deployment time, event time, local time, time local, time in, time utc",
        "time_zone": "time zone, tz, utc offset, gmt offset",
        "period_name": "period name, period, period id",
        "period_start": _period_headers("start"),
        "period_end": _period_headers("end"),
    },
    keys={"name"},
    expected="a header with a column called Deployment, OpCode, Sample or Name",
)


DATE_AND_TIME = "Date and time"  # the header in our own download
_DATE_PARTS = ("year", "month", "day")


def read_deployments(source: SourceFile, date_order: str = "") -> SheetListing:
    """Read a table of deployments. Each `started_at` is an ISO date, with a time if the row has one."""
    with open_sheet(source, COLUMNS) as sheet:
        _choose_columns(sheet)
        listing = sheet.read(lambda line, cells: _parse_row(sheet, line, cells))
        dated = [entry for entry in listing.entries if "started_at" in entry.values]
        order = date_order or infer_date_order([entry.values["started_at"][0] for entry in dated])
        for entry in dated:
            sheet.table.line = entry.line
            written, clock, zone = entry.values["started_at"]
            entry.values |= _start_values(
                parse_date(written, order), clock, zone, entry.values.get("time_zone")
            )
        return listing


def _choose_columns(sheet: SheetReader) -> None:
    """Some headers are a field's only beside others. Whatever is not read is kept as text."""
    headers = sheet.headers
    if not {"period_start", "period_end"} & headers.keys():
        headers.pop("period_name", None)  # such as "before" and "after"
    if "date" in headers:
        for name in (*_DATE_PARTS, "timestamp"):
            headers.pop(name, None)
    elif not ("year" in headers and ({"month", "day"} <= headers.keys() or "timestamp" in headers)):
        for name in _DATE_PARTS:
            headers.pop(name, None)
    dated_by = next((name for name in ("date", "day", "timestamp") if name in headers), "time")
    # Any time column in our own download is a kept one, and a time in UTC may belong to another day.
    if headers.get("date") == DATE_AND_TIME or (
        _is_in_utc(sheet, "time") and not _is_in_utc(sheet, dated_by)
    ):
        headers.pop("time", None)
    also = [*_DATE_PARTS, "timestamp"] if "year" in headers else []
    sheet.keep_other_columns([*also, "position"] if {"latitude", "longitude"} <= headers.keys() else also)


def _is_in_utc(sheet: SheetReader, field: str) -> bool:
    return "utc" in sheet.headers.get(field, "").casefold()


def _start_values(day: date, clock: time | None, zone: str, local_zone: str | None) -> dict[str, str]:
    """`zone` is the one that the time was written in, and `local_zone` the one in the row's own column."""
    if clock is None:
        return {"started_at": day.isoformat()}
    start = datetime.combine(day, clock)
    if zone and local_zone:
        start = start.replace(tzinfo=zone_info(zone)).astimezone(zone_info(local_zone)).replace(tzinfo=None)
    return {"started_at": start.isoformat()} | ({"time_zone": local_zone or zone} if zone else {})


def _parse_row(sheet: SheetReader, line: int, cells: dict[str, str]) -> SheetEntry:
    text = {name: one_line(cell) for name, cell in cells.items()}
    if "name" not in text:
        return SheetEntry(line, "", skip="It has no name.")
    values: dict[str, Any] = {each: cells[each] for each in ("site", "camera") if each in cells}
    if "position" in text and not {"latitude", "longitude"} & text.keys():
        text["latitude"], text["longitude"] = split_position(text["position"])
    values |= {axis: parse_degrees(text[axis], axis) for axis in ("latitude", "longitude") if axis in text}
    if "depth" in text:
        [values["depth"]] = sheet.table.numbers([re.sub(r"(?<=\d) ?[mM]$", "", text["depth"])], ["the depth"])
    if dated := _find_date(text):
        day, clock, zone = _parse_start(dated[1], text.get("time", ""))
        values["started_at"] = day, clock, zone or ("UTC" if _is_in_utc(sheet, dated[0]) else "")
    elif "time" in text:
        raise InputError(f"the time '{text['time'][:40]}' has no date; add one in a column called Date")
    if "time_zone" in text:
        values["time_zone"] = _parse_zone_cell(text["time_zone"])
    if "period_name" in text:
        values["period_name"] = text["period_name"]
    for edge in ("period_start", "period_end"):
        if edge in text:
            values[edge] = _parse_seconds(sheet, text[edge], sheet.headers[edge])
    return SheetEntry(line, cells["name"], values)


def _find_date(text: dict[str, str]) -> tuple[str, str] | None:
    """The field that gives a row's date, and the date with any time that follows it.

    A timestamp often says when the row was last edited, so it counts only where nothing says otherwise.
    """
    if "date" in text:
        return "date", text["date"]
    parts = {name: re.sub(r"[.,]0$", "", text[name]) for name in _DATE_PARTS if name in text}
    stamp_day, stamp_time = split_time(text.get("timestamp", ""))
    if len(parts) == len(_DATE_PARTS):
        if not re.fullmatch(r"\d{4}", parts["year"]):
            raise InputError(f"the year is '{parts['year'][:40]}'; write it in full, like 2024")
        written = "-".join(parts.values())
        if (day := parse_date(written, DAY_FIRST)) in _dates_in(stamp_day):
            return "timestamp", f"{day} {stamp_time}".strip()
        return "day", written
    if _dates_in(split_time(text.get("time", ""))[0]):
        return "time", text["time"]
    if "timestamp" not in text:
        return None
    days = possible_dates(stamp_day).values()
    agrees = "year" not in parts or any(str(day.year) == parts["year"] for day in days)
    return ("timestamp", text["timestamp"]) if agrees else None


def _dates_in(text: str) -> list[date]:
    """The dates that the text may mean. There are none if it is something else."""
    try:
        return list(possible_dates(text).values())
    except InputError:
        return []


def _parse_start(date_cell: str, time_cell: str) -> tuple[str, time | None, str]:
    """The date as it is written, the time of day, and the zone that follows it."""
    day, with_date = split_time(date_cell)
    possible_dates(day or date_cell)  # so that a bad date is refused on its own line
    clock = with_date if time_cell == date_cell else split_time(time_cell)[1] or time_cell or with_date
    if not clock:
        return day, None, ""
    start = parse_time(clock)
    repeats_date_cell = with_date and parse_time(with_date) == start
    return day, start, zone_after_time(clock) or (zone_after_time(with_date) if repeats_date_cell else "")


def _parse_seconds(sheet: SheetReader, cell: str, header: str) -> float:
    unit = _SECONDS_PER_UNIT.get(re.sub(r"^.*(start|end)|[\W_]", "", one_line(header).lower()), 0)
    if clock := re.fullmatch(r"(?:(\d{1,5}):)?(\d{1,4}):([0-5]\d(?:\.\d+)?)", cell.replace(",", ".")):
        hours, minutes, seconds = map(float, clock.groups("0"))
        if clock[1] or unit or not (minutes or seconds):
            return round(3600 * hours + 60 * minutes + seconds, 6)
        raise InputError(f"{header} is '{cell}', which could be hours or minutes; write it as h:mm:ss")
    if stated := re.fullmatch(rf"(.*\d) ?({'|'.join(_SECONDS_PER_UNIT)})", cell):
        cell, unit = stated[1], _SECONDS_PER_UNIT[stated[2]]
    [number] = sheet.table.numbers([cell], [header])
    if number and not unit:
        raise InputError(
            f"{header} is '{cell}', which could be seconds or minutes; "
            "end the column's name in (s) or (min), or write it as h:mm:ss"
        )
    return number if unit == 1 else round(number * unit, 6)


_AXES = {"latitude": ("NS", 90), "longitude": ("EW", 180)}
_NUMBER = r"\d{1,3}(?:\.\d+)?(?:E[-+]\d\d?)?"
_ANGLE = re.compile(rf"([NSEW]?) ?([-+]?) ?({_NUMBER})(?: ({_NUMBER}))?(?: ({_NUMBER}))? ?([NSEW]?)")
_ANGLE_MARKS = re.compile(r"[\s°º˚'′’‘\"″”:]+")
_POSITION_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"([^NS]+[NS])[\s,;/]*([^EW]+[EW])",
        r"([NS][^EW]+?)[\s,;/]*([EW].+)",
        r"(.+?)(?:;|, |/)(.+)",
        r"([-+−]?\d+\.\d+)°?[\s,]+([-+−]?\d+\.\d+)°?",
    )
]


def parse_degrees(text: str, axis: str) -> float:
    """Read a latitude or a longitude as decimal degrees.

    No angle reaches a thousand, so a comma can only be a decimal mark.
    """
    letters, limit = _AXES[axis]

    def refusal(cause: str) -> InputError:
        example = f"-33.865, 33.865 {letters[1]} or 33° 51.9' {letters[1]}"
        return InputError(f"the {axis} is '{text[:40]}', {cause}; write it like {example}")

    plain = re.sub("[−–]", "-", text.translate(FULL_WIDTH_MARKS).upper().replace(",", "."))
    if not (angle := _ANGLE.fullmatch(_ANGLE_MARKS.sub(" ", plain).strip())):
        raise refusal("which is not an angle")
    before, sign, *given, after = angle.groups("")
    parts, letter = [float(part) for part in given if part], before + after
    if letter not in ("", *letters):
        raise refusal(f"and its letter is not {letters[0]} or {letters[1]}")
    if sign and letter and (sign == "-") != (letter == letters[1]):
        raise refusal("whose sign and letter disagree")
    if any(part >= 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        raise refusal("which is not degrees, minutes and seconds")
    value = sum(part / 60**place for place, part in enumerate(parts))
    if value > limit:
        raise refusal(f"which is beyond {limit}°")
    value = round(value, 7) if parts[1:] else value
    return -value if sign == "-" or letter == letters[1] else value


def split_position(position: str) -> tuple[str, str]:
    """Split a cell that holds both into the latitude and the longitude."""
    for pattern in _POSITION_PATTERNS:
        if pair := pattern.fullmatch(position):
            return pair[1], pair[2]
    raise InputError(f"the position is '{position[:40]}'; write the latitude first, like -33.865; 151.21")


DAY_FIRST, MONTH_FIRST = "day", "month"
_NUMERIC_DATES = {DAY_FIRST: ("%d %m %Y", "%d %m %y"), MONTH_FIRST: ("%m %d %Y", "%m %d %y")}
_UNAMBIGUOUS_DATES = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_CLOCK = r"(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
_ZONE = r"\s*(?P<zone>(?:Z|UTC|GMT)?(?: ?[-+]\d\d?(?::?\d\d)?)?)"
_TIME = re.compile(_CLOCK + _ZONE, re.IGNORECASE)
_TIME_AT_END = re.compile(rf"(?:^|[\sT,]){_CLOCK}{_ZONE}$", re.IGNORECASE)
_DATE_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(of|at)\b")


def split_time(text: str) -> tuple[str, str]:
    """Split a cell into its date and its time. Either may be empty."""
    found = _TIME_AT_END.search(text)
    return (text[: found.start()], found[0].lstrip("Tt, ")) if found else (text, "")


def parse_time(text: str) -> time:
    """Read a time of day as the clock showed it, whatever time zone follows it."""
    clock = re.sub(r"^(\d{1,2})(\d\d)$", r"\1:\2", text)
    if found := _TIME.fullmatch(clock):
        hour, half = int(found[1]), (found[4] or "").lower()
        if half and hour <= 12:
            hour = hour % 12 + (12 if half == "p" else 0)
        with suppress(ValueError):
            return time(hour, int(found[2]), int(found[3] or 0))
    raise InputError(f"the time is '{text[:40]}'; write it like 14:30 or 14:30:05")


def zone_after_time(text: str) -> str:
    """The time zone that follows a time of day. Empty if none does."""
    found = _TIME.fullmatch(text)
    if not (found and found["zone"]):
        return ""
    end = re.fullmatch(r"-(\d\d?):(\d\d)", found["zone"])
    if end and not found[3] and (until := (int(end[1]), int(end[2]))) > (int(found[1]), int(found[2])):
        if until > (12, 0):  # no zone is so far west, so this is when the drop ended
            return ""
        raise InputError(
            f"the time is '{text}', which could end in a time zone or be a start and an end; "
            f"write it like {found[1]}:{found[2]} or {found[1]}:{found[2]} UTC{found['zone']}"
        )
    return parse_time_zone(found["zone"])


def _parse_zone_cell(cell: str) -> str:
    """A spreadsheet drops the plus of an offset, and may give it as hours or as a time."""
    if hours := re.fullmatch(r"([-+−]?)(\d\d?)[.,](0|5|75)0*", cell):
        cell = f"{hours[1]}{hours[2]}:{round(float(f'.{hours[3]}') * 60):02}"
    return parse_time_zone(re.sub(r"^(?=\d)", "+", re.sub(r"(?<=:\d\d):00(\.0+)?$", "", cell)))


@lru_cache(maxsize=1024)
def possible_dates(text: str) -> dict[str, date]:
    """The date that the text means if the day comes first, and if the month does, where each is valid."""
    words = re.findall(r"\d+|[^\W\d]+", _DATE_FILLER.sub("", text.lower()))
    plain = " ".join(word if word.isdigit() else word[:3] for word in words)
    plain = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", plain)
    found = {}
    for order, numeric in _NUMERIC_DATES.items():
        for pattern in (*_UNAMBIGUOUS_DATES, *numeric):
            with suppress(ValueError):
                if 1900 <= (day := datetime.strptime(plain, pattern).date()).year < 2200:
                    found[order] = day
                    break
    if not found:
        is_serial = re.fullmatch(r"\d{5}([.,]\d+)?", text)
        fix = "format the column as dates" if is_serial else "write it like 2024-03-21 or 21 March 2024"
        raise InputError(f"the date is '{text[:40]}'; {fix}")
    return found


def infer_date_order(texts: list[str]) -> str:
    """Whether the day or the month comes first, if a date such as 21/03/2024 proves it. Otherwise empty."""
    return next((order for found in map(possible_dates, texts) if len(found) == 1 for order in found), "")


def parse_date(text: str, order: str) -> date:
    found = possible_dates(text)
    if order and order not in found:
        raise InputError(
            f"the date '{text}' does not have the {order} first, as this table's dates do; "
            "write them all in one order, or like 2024-03-21"
        )
    if not order and found[DAY_FIRST] != found[MONTH_FIRST]:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in found.values())
        raise InputError(
            f"'{text}' could be {either}; choose the order of dates (in a command, with --date-order), "
            "or write it like 2024-03-21"
        )
    return found[order or DAY_FIRST]
