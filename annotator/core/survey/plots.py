"""Means over samples, by site and by date. A sample that was not surveyed is in no mean."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from annotator.core.survey.samples import Part, Sample

NO_SITE = "No site"
MOST_DATES = 60  # beyond which days are joined into months, and months into years

Measure = Callable[[Sample], float | None]


class Mean(NamedTuple):
    label: str
    value: float
    samples: int


def _means(values: Iterable[tuple[str, float | None]]) -> list[Mean]:
    groups = defaultdict(list)
    for label, value in values:
        if value is not None:
            groups[label].append(value)
    return [Mean(label, fmean(group), len(group)) for label, group in sorted(groups.items())]


def by_site(samples: Iterable[Sample], measure: Measure) -> list[Mean]:
    return _means((sample.place.site or NO_SITE, measure(sample)) for sample in samples)


def by_date(samples: Sequence[Sample], measure: Measure) -> list[Mean]:
    days = [day for sample in samples for day in _days(sample) if day.dates]
    values = [(min(map(datetime.date, day.dates)).isoformat(), measure(day)) for day in days]
    length = next((n for n in (10, 7) if len({day[:n] for day, _ in values}) <= MOST_DATES), 4)
    return _means((day[:length], value) for day, value in values)


def _days(sample: Sample) -> Iterator[Sample]:
    """A camera that is left out for days gives a sample on each. One that runs past midnight does not."""
    if len(sample.dates) < 2 or (max(sample.dates) - min(sample.dates)).days < 1:
        yield sample
        return

    def day(part: Part) -> object:
        return part.placed.when and part.placed.when.date()

    for _, parts in groupby(sample.parts, day):
        yield replace(sample, parts=list(parts))
