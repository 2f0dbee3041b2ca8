"""Dates and times of day, as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

from annotator.core.errors import InputError

DAY_FIRST, MONTH_FIRST = "day", "month"
_NUMERIC = {DAY_FIRST: ("%d %m %Y", "%d %m %y"), MONTH_FIRST: ("%m %d %Y", "%m %d %y")}
_PLAIN = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_CLOCK = r"(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
_ZONE = r"\s*(?:Z|UTC|GMT)?(?:[-+]\d\d?(?::?\d\d)?)?"
_TIME = re.compile(_CLOCK + _ZONE, re.IGNORECASE)
_TIME_AT_END = re.compile(rf"(?:^|[\sT,]){_CLOCK}{_ZONE}$", re.IGNORECASE)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(of|at)\b")


def split_time(text: str) -> tuple[str, str]:
    """Split a cell into its date and its time. Either may be empty."""
    found = _TIME_AT_END.search(text)
    return (text[: found.start()], found[0].lstrip("Tt, ")) if found else (text, "")


def time_of_day(text: str) -> time:
    """Read a time of day as the clock showed it. A time zone after it is ignored."""
    clock = re.sub(r"^(\d{1,2})(\d\d)$", r"\1:\2", text)
    if found := _TIME.fullmatch(clock):
        hour, half = int(found[1]), (found[4] or "").lower()
        if half and hour <= 12:
            hour = hour % 12 + (12 if half == "p" else 0)
        with suppress(ValueError):
            return time(hour, int(found[2]), int(found[3] or 0))
    raise InputError(f"the time is '{text[:40]}'; write it like 14:30 or 14:30:05")


@lru_cache(maxsize=1024)
def readings(text: str) -> dict[str, date]:
    """The date that the text means if the day comes first, and if the month does, where each is valid."""
    words = re.findall(r"\d+|[^\W\d]+", _FILLER.sub("", text.lower()))
    plain = " ".join(word if word.isdigit() else word[:3] for word in words)
    plain = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", plain)
    found = {}
    for order, numeric in _NUMERIC.items():
        for pattern in (*_PLAIN, *numeric):
            with suppress(ValueError):
                if 1900 <= (day := datetime.strptime(plain, pattern).date()).year < 2200:
                    found[order] = day
                    break
    if not found:
        is_serial = re.fullmatch(r"\d{5}([.,]\d+)?", text)
        fix = "format the column as dates" if is_serial else "write it like 2024-03-21 or 21 March 2024"
        raise InputError(f"the date is '{text[:40]}'; {fix}")
    return found


def order_shown(texts: list[str]) -> str:
    """Whether the day or the month comes first, if a date such as 21/03/2024 proves it. Otherwise empty."""
    return next((order for found in map(readings, texts) if len(found) == 1 for order in found), "")


def date_of(text: str, order: str) -> date:
    found = readings(text)
    if order and order not in found:
        raise InputError(
            f"the date '{text}' does not have the {order} first, as this table's dates do; "
            "write them all in one order, or like 2024-03-21"
        )
    if not order and found[DAY_FIRST] != found[MONTH_FIRST]:
        either = " or ".join(f"{day.day} {day:%B %Y}" for day in found.values())
        raise InputError(
            f"'{text}' could be {either}; choose the order of dates, or write it like 2024-03-21"
        )
    return found[order or DAY_FIRST]
