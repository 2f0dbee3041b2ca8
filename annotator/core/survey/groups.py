"""Chooses and groups samples by site, by date or by a column of the deployments' table, and takes means over
the groups. A sample that was not surveyed is in no mean.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from annotator.core.survey.samples import SamplePart, SurveySample

NO_VALUE = "Not given"
NO_SITE = "No site"
MAX_DATES = 60  # beyond which days are joined into months, and months into years

Measure = Callable[[SurveySample], float | None]
SampleGroups = Mapping[str, Sequence[SurveySample]]


class GroupMean(NamedTuple):
    label: str
    value: float
    samples: int


def group_means(groups: SampleGroups, measure: Measure) -> list[GroupMean]:
    measured = {
        label: [value for value in map(measure, group) if value is not None]
        for label, group in groups.items()
    }
    return [
        GroupMean(label, fmean(values), len(values)) for label, values in sorted(measured.items()) if values
    ]


def group_by_site(samples: Iterable[SurveySample]) -> SampleGroups:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.place.site or NO_SITE].append(sample)
    return groups


def column_names(samples: Iterable[SurveySample]) -> list[str]:
    """The deployments' other columns, in the order of their table."""
    return list(dict.fromkeys(name for sample in samples for name in sample.place.columns))


def group_by_column(samples: Iterable[SurveySample], column: str) -> SampleGroups:
    """Values that differ only in letter case are one group, under the first spelling."""
    groups, spellings = defaultdict(list), dict[str, str]()
    for sample in samples:
        value = sample.place.columns.get(column, "").strip() or NO_VALUE
        groups[spellings.setdefault(value.casefold(), value)].append(sample)
    return groups


def group_by_date(samples: Iterable[SurveySample]) -> SampleGroups:
    days = defaultdict(list)
    for sample in samples:
        for day, share in _split_by_day(sample):
            days[day].append(share)
    length = next((n for n in (10, 7) if len({day.isoformat()[:n] for day in days}) <= MAX_DATES), 4)
    groups: defaultdict[str, list[SurveySample]] = defaultdict(list)
    for day, shares in days.items():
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
