"""Deployment metadata: where and when each camera stood."""

import re
from datetime import datetime, time
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.tables import moments
from annotator.core.tables.degrees import degrees, halves
from annotator.core.tables.sheet import Columns, Entry, Listing, Sheet, one_line, open_sheet

_UNITS = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}


def _period(edge: str) -> str:
    names = (f"period {edge}", f"analysed {edge}", f"analyzed {edge}", f"analysis {edge}")
    return ",".join(f"{name} {unit}" for name in names for unit in (*_UNITS, "hmmss", "hhmmss", ""))


def _angle(*names: str) -> str:
    units = ("", "dd", "deg", "degrees", "decimal degrees", "wgs84")
    return ",".join([f"decimal {names[0]}", *(f"{name} {unit}" for name in names for unit in units)])


COLUMNS = Columns(
    {
        "name": "deployment, deployment name, deployment id, opcode, sample, sample id, sample name, "
        "drop, drop id, event id, name",
        "site": "site, site name, site id, station, locality, location",
        "camera": "camera, camera id, camera name, camera number, left camera, cam",
        "latitude": _angle("latitude", "lat"),
        "longitude": _angle("longitude", "lon", "long", "lng"),
        "position": "position, coordinates, lat lon, lat long, gps",
        "depth": "depth m, depth, depth metres, depth meters, water depth, water depth m",
        "date": "date time, date and time, started at, start date, deployment date, event date, date, "
        "date time local, timestamp",
        "time": "time, start time, deployment time, event time, local time, time local, time in",
        "period_start": _period("start"),
        "period_end": _period("end"),
    },
    keys={"name"},
    expected="a header with a column called Deployment, OpCode, Sample or Name",
)


def read_deployments(source: Source, date_order: str = "") -> Listing:
    """Read a table of deployments. Each `started_at` is an ISO date, with a time if the row has one."""
    with open_sheet(source, COLUMNS) as sheet:
        listing = sheet.read(lambda line, cells: _entry(sheet, line, cells))
        dated = [entry for entry in listing.entries if "started_at" in entry.values]
        order = date_order or moments.order_shown([entry.values["started_at"][0] for entry in dated])
        for entry in dated:
            sheet.table.line = entry.line
            written, clock = entry.values["started_at"]
            day = moments.date_of(written, order)
            entry.values["started_at"] = (datetime.combine(day, clock) if clock else day).isoformat()
        return listing


def _entry(sheet: Sheet, line: int, cells: dict[str, str]) -> Entry:
    text = {name: one_line(cell) for name, cell in cells.items()}
    if "name" not in text:
        return Entry(line, "", skip="It has no name.")
    values: dict[str, Any] = {each: cells[each] for each in ("site", "camera") if each in cells}
    if "position" in text and not {"latitude", "longitude"} & text.keys():
        text["latitude"], text["longitude"] = halves(text["position"])
    values |= {axis: degrees(text[axis], axis) for axis in ("latitude", "longitude") if axis in text}
    if "depth" in text:
        [values["depth"]] = sheet.table.numbers([re.sub(r"(?<=\d) ?[mM]$", "", text["depth"])], ["the depth"])
    if "date" in text:
        values["started_at"] = _start(text["date"], text.get("time", ""))
    elif "time" in text:
        raise InputError(f"the time '{text['time'][:40]}' has no date; add one in a column called Date")
    for edge in ("period_start", "period_end"):
        if edge in text:
            values[edge] = _seconds(sheet, text[edge], sheet.headers[edge])
    return Entry(line, cells["name"], values)


def _start(date_cell: str, time_cell: str) -> tuple[str, time | None]:
    day, clock = moments.split_time(date_cell)
    moments.readings(day or date_cell)  # so that a bad date is refused on its own line
    clock = moments.split_time(time_cell)[1] or time_cell or clock
    return day, moments.time_of_day(clock) if clock else None


def _seconds(sheet: Sheet, cell: str, header: str) -> float:
    unit = _UNITS.get(re.sub(r"^.*(start|end)|[\W_]", "", one_line(header).lower()), 0)
    if clock := re.fullmatch(r"(?:(\d{1,5}):)?(\d{1,4}):([0-5]\d(?:\.\d+)?)", cell.replace(",", ".")):
        hours, minutes, seconds = map(float, clock.groups("0"))
        if clock[1] or unit or not (minutes or seconds):
            return round(3600 * hours + 60 * minutes + seconds, 6)
        raise InputError(f"{header} is '{cell}', which could be hours or minutes; write it as h:mm:ss")
    if stated := re.fullmatch(rf"(.*\d) ?({'|'.join(_UNITS)})", cell):
        cell, unit = stated[1], _UNITS[stated[2]]
    [number] = sheet.table.numbers([cell], [header])
    if number and not unit:
        raise InputError(
            f"{header} is '{cell}', which could be seconds or minutes; "
            "end the column's name in (s) or (min), or write it as h:mm:ss"
        )
    return number if unit == 1 else round(number * unit, 6)
