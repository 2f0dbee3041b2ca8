"""A deployment's periods in a table, where each has a row of its own."""

import math
from collections.abc import Callable, Sequence

from annotator.core.errors import InputError
from annotator.core.survey.timeline import AnalysedPeriod


def merge_periods(stored: Sequence[AnalysedPeriod], rows: Sequence[AnalysedPeriod]) -> list[AnalysedPeriod]:
    """The stored periods as a table's rows change them, and then those that the rows add.

    What a row leaves empty stays as it is, and no period is removed.
    """
    merged, waiting = list(stored), list(rows)
    unmatched = list(range(len(stored)))

    def match(is_same: Callable[[AnalysedPeriod, AnalysedPeriod], bool]) -> None:
        for row in list(waiting):
            place = next((place for place in unmatched if is_same(row, stored[place])), None)
            if place is not None:
                merged[place] = _updated(stored[place], row)
                unmatched.remove(place)
                waiting.remove(row)

    match(lambda row, old: bool(row.name) and row.name.casefold() == old.name.casefold())
    match(lambda row, old: not (row.name and old.name) and (row.start, row.end) == (old.start, old.end))
    match(lambda row, old: bool(row.name) and not old.name and _overlap(row, old))
    if 0 < sum(not row.name for row in waiting) < len(unmatched):
        raise InputError(
            f"it has {len(stored)} periods, and the table does not say which to change; "
            "give each a row, or name them in a column called Period name"
        )
    match(lambda row, old: not row.name)
    return merged + waiting


def _updated(old: AnalysedPeriod, row: AnalysedPeriod) -> AnalysedPeriod:
    return old._replace(
        name=old.name or row.name,
        start=old.start if row.start is None else row.start,
        end=old.end if row.end is None else row.end,
    )


def _overlap(one: AnalysedPeriod, other: AnalysedPeriod) -> bool:
    return max(one.start or 0, other.start or 0) < min(one.end or math.inf, other.end or math.inf)
