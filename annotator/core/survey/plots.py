"""Means over samples, by site and by date. A sample that was not surveyed is in no mean."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from annotator.core.survey.samples import Part, Sample

NO_SITE = "No site"
MOST_DATES = 60  # beyond which days are joined into months, and months into years

Measure = Callable[[Sample], float | None]
Groups = Mapping[str, Sequence[Sample]]


class Mean(NamedTuple):
    label: str
    value: float
    samples: int


def means(groups: Groups, measure: Measure) -> list[Mean]:
    measured = {
        label: [value for value in map(measure, group) if value is not None]
        for label, group in groups.items()
    }
    return [Mean(label, fmean(values), len(values)) for label, values in sorted(measured.items()) if values]


def by_site(samples: Iterable[Sample]) -> Groups:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.place.site or NO_SITE].append(sample)
    return groups


def by_date(samples: Iterable[Sample]) -> Groups:
    days = defaultdict(list)
    for sample in samples:
        for day, share in _days(sample):
            days[day].append(share)
    length = next((n for n in (10, 7) if len({day.isoformat()[:n] for day in days}) <= MOST_DATES), 4)
    groups: defaultdict[str, list[Sample]] = defaultdict(list)
    for day, shares in days.items():
        groups[day.isoformat()[:length]] += shares
    return groups


def _days(sample: Sample) -> Iterator[tuple[date, Sample]]:
    """The sample's share of each day.

    A camera that is left out for days gives a sample on each. One that only runs past midnight gives one
    sample.
    """
    if not (dates := sample.dates):
        return
    if len(dates) == 1 or (max(dates) - min(dates)).days < 1:
        yield min(map(datetime.date, dates)), sample
        return

    def day(part: Part) -> object:
        return part.placed.when and part.placed.when.date()

    for _, parts in groupby(sample.parts, day):
        if (share := replace(sample, parts=list(parts))).dates:
            yield min(map(datetime.date, share.dates)), share
