"""Groups samples by date or by any column of the deployments' table, and takes means over the groups.
A sample that was not surveyed is in no mean.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from annotator.core.camera_files import natural_key
from annotator.core.survey.samples import SamplePart, SurveySample

NO_VALUE = "Not given"
SITE, DEPLOYMENT = "Site", "Deployment"
MAX_BANDS = 8
MAX_WHOLE_NUMBERS = 40  # beyond which they are put in bands
_NUMBER = re.compile(r"-?[0-9]{1,12}(?:[.,][0-9]{1,20})?")
MAX_DATES = 60  # beyond which days are joined into months, and months into years

Measure = Callable[[SurveySample], float | None]
SampleGroups = Mapping[str, Sequence[SurveySample]]


class GroupMean(NamedTuple):
    label: str
    value: float
    samples: int
    error: float | None  # the standard error, which one sample does not have


def group_means(groups: SampleGroups, measure: Measure) -> list[GroupMean]:
    """In the order of the groups."""
    means = []
    for label, group in groups.items():
        if values := [value for value in map(measure, group) if value is not None]:
            mean, count = fmean(values), len(values)
            squares = math.fsum((value - mean) ** 2 for value in values)
            error = math.sqrt(squares / (count - 1) / count) if count > 1 else None
            means.append(GroupMean(label, mean, count, error))
    return means


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is no less."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)


def column_names(samples: Iterable[SurveySample]) -> list[str]:
    """The deployments' other columns, in the order of their table."""
    return list(dict.fromkeys(name for sample in samples for name in sample.place.columns))


def _as_text(number: float | None) -> str:
    return "" if number is None else f"{number:.10g}"


def _as_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


_OWN_FIELDS: dict[str, Callable[[SurveySample], str]] = {
    SITE: lambda sample: sample.place.site,
    "Depth (m)": lambda sample: _as_text(sample.place.depth),
    "Latitude": lambda sample: _as_text(sample.place.latitude),
    "Longitude": lambda sample: _as_text(sample.place.longitude),
    "Period": lambda sample: sample.period.name,
    DEPLOYMENT: lambda sample: sample.place.name,
}


class SampleColumn:
    """A field of the deployments, or another column of their table.

    Values that differ only in letter case are one, under the first spelling. Many different measurements,
    such as depths, go into round bands, each of which holds its lower edge.
    """

    def __init__(self, name: str, samples: Sequence[SurveySample]) -> None:
        self.name = name
        is_other = name not in _OWN_FIELDS or any(name in each.place.columns for each in samples)
        self._read = (lambda each: each.place.columns.get(name, "")) if is_other else _OWN_FIELDS[name]
        texts = dict.fromkeys(text.strip() for text in map(self._read, samples))
        self._spellings = {text.casefold(): text for text in reversed(texts) if text}
        self.is_empty = not self._spellings
        self._band = 0.0 if name in (SITE, DEPLOYMENT) else _band_width(self._spellings)

    def _label_and_order(self, text: str) -> tuple[str, tuple[int, float, object]]:
        if not text:
            return NO_VALUE, (2, 0, ())
        label = self._spellings.setdefault(text.casefold(), text)
        if (number := _as_number(text)) is None:
            return label, (1, 0, natural_key(text))
        if not self._band:
            return label, (0, number, ())
        low = math.floor(round(number / self._band, 9)) * self._band
        return f"{_as_text(low)} to {_as_text(low + self._band)}", (0, low, ())

    def value_of(self, sample: SurveySample) -> str:
        return self._label_and_order(self._read(sample).strip())[0]

    def group(self, samples: Iterable[SurveySample]) -> SampleGroups:
        """Numbers come in order, then words, and last the samples with no value."""
        groups, found = defaultdict(list), dict[str, tuple[str, Any]]()
        for sample in samples:
            if (text := self._read(sample)) not in found:
                found[text] = self._label_and_order(text.strip())
            groups[found[text][0]].append(sample)
        return {label: groups[label] for label, _ in sorted(found.values(), key=itemgetter(1))}


def _band_width(texts: Collection[str]) -> float:
    """Zero for words, for a few values, and for whole numbers that may be years or the numbers of rigs."""
    numbers = {number for text in texts if (number := _as_number(text)) is not None}
    are_whole = all(number.is_integer() for number in numbers)
    if len(numbers) <= max(MAX_WHOLE_NUMBERS if are_whole else MAX_BANDS, len(texts) / 2):
        return 0
    return round_step((max(numbers) - min(numbers)) / MAX_BANDS)


def sample_columns(samples: Sequence[SurveySample]) -> dict[str, SampleColumn]:
    """By name, every column in which one of these samples has a value."""
    names = dict.fromkeys([*_OWN_FIELDS, *column_names(samples)])
    return {name: column for name in names if not (column := SampleColumn(name, samples)).is_empty}


def group_by_date(samples: Iterable[SurveySample]) -> SampleGroups:
    days = defaultdict(list)
    for sample in samples:
        for day, share in _split_by_day(sample):
            days[day].append(share)
    length = next((n for n in (10, 7) if len({day.isoformat()[:n] for day in days}) <= MAX_DATES), 4)
    groups: defaultdict[str, list[SurveySample]] = defaultdict(list)
    for day, shares in sorted(days.items()):
        groups[day.isoformat()[:length]] += shares
    return groups


def _split_by_day(sample: SurveySample) -> Iterator[tuple[date, SurveySample]]:
    """The sample's share of each day.

    A camera that is left out for days gives a sample on each. One that only runs past midnight gives one
    sample.
    """
    if not (dates := sample.dates):
        return
    if len(dates) == 1 or (max(dates) - min(dates)).days < 1:
        yield min(map(datetime.date, dates)), sample
        return

    def day(part: SamplePart) -> object:
        return part.placed.when and part.placed.when.date()

    for _, parts in groupby(sample.parts, day):
        if (share := replace(sample, parts=list(parts))).dates:
            yield min(map(datetime.date, share.dates)), share
