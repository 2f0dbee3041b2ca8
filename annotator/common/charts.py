"""Template tags for bar charts and line charts, drawn on the server as SVG, and for a confusion matrix, drawn
as a shaded table. A chart's figures are also given in a table.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django import template

# In a template:
#     {% bar_chart bars title="Objects per frame" x="Objects" y="Frames" %}
#     {% line_chart points title="Fish in view" x="Time" y="Fish" %}
#
# Both take `(label, value)` pairs, evenly spaced, with no value below 0. None is a gap.


register = template.Library()

Series = Sequence[tuple[object, float | None]]

CHARACTER_WIDTH = 7  # about as wide as one of a label's, in pixels
MAX_TICKS = 4


@dataclass(frozen=True)
class ChartMark:
    """Places are percentages of the plot, so that it stretches while its text keeps its size."""

    label: str
    value: float | None
    x: float
    y: float
    labelled: bool

    @property
    def figure(self) -> str:
        return "–" if self.value is None else _format_number(self.value)

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or value >= 100 else f"{value:.3g}"


def _format_tick(value: float) -> str:
    size, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e4 else (1, "")
    return _format_number(value / size) + suffix


def axis_ticks(values: Sequence[float]) -> list[float]:
    """Round numbers from 0 to the largest value or just past it; whole ones if the values are."""
    top = max(values, default=0) or 1
    power = 10.0 ** math.floor(math.log10(top / MAX_TICKS))
    step = next(power * each for each in (1, 2, 5, 10) if power * each * MAX_TICKS >= top)
    if all(value == int(value) for value in values):
        step = max(step, 1)
    return [round(step * i, 12) for i in range(math.ceil(round(top / step, 9)) + 1)]


def _chart_context(series: Series, room: int, **words: str) -> dict[str, Any]:
    scale = axis_ticks([value for _, value in series if value is not None])
    longest = max((len(str(label)) for label, _ in series), default=0)
    every = max(1, math.ceil(len(series) * (longest + 1) * CHARACTER_WIDTH / room))

    def down(value: float) -> float:
        return round(100 - 100 * value / scale[-1], 2)

    marks = [
        ChartMark(
            str(label), value, round(100 * (i + 0.5) / len(series), 2), down(value or 0), i % every == 0
        )
        for i, (label, value) in enumerate(series)
    ]
    return {"marks": marks, "ticks": [(_format_tick(tick), down(tick)) for tick in scale], **words}


@register.inclusion_tag("parts/chart.html")
def bar_chart(series: Series, *, title: str, x: str, y: str, room: int = 480) -> dict[str, Any]:
    """Bars, or a histogram. `room` is about how many pixels wide it is shown, which thins the labels."""
    chart = _chart_context(series, room, title=title, x=x, y=y)
    width = round(min(84 / max(len(series), 1), 14), 2)
    # The smallest count is still drawn, since a rare case is often the one that matters.
    bars = [
        (mark, round(mark.x - width / 2, 2), min(mark.y, 99.2), max(mark.height, 0.8))
        for mark in chart["marks"]
        if mark.value
    ]
    return chart | {"bars": bars, "width": width}


@register.inclusion_tag("parts/chart.html")
def line_chart(series: Series, *, title: str, x: str, y: str, room: int = 480) -> dict[str, Any]:
    chart = _chart_context(series, room, title=title, x=x, y=y)
    runs = (run for is_gap, run in groupby(chart["marks"], lambda mark: mark.value is None) if not is_gap)
    # "h0" and a round cap make a dot of a point that stands alone.
    return chart | {"path": "".join("M" + "L".join(f"{m.x} {m.y}" for m in run) + "h0" for run in runs)}


MAX_NAMES = 24
SHADES = 5


@dataclass(frozen=True)
class ConfusionCell:
    given: str
    count: int
    shade: int  # 0 to SHADES, by its share of the row
    right: bool


@dataclass(frozen=True)
class ConfusionRow:
    name: str
    cells: list[ConfusionCell]
    elsewhere: int  # given a name that has no column
    total: int
    share_right: float


@register.inclusion_tag("parts/confusion.html")
def confusion_matrix(
    counts: Mapping[tuple[str, str], int], *, title: str, rows: str, columns: str, most: int = MAX_NAMES
) -> dict[str, Any]:
    """`counts` maps each (true name, given name) pair to how often it was seen.

    The `most` commonest names are drawn, in one order on both sides, so that the diagonal is agreement.
    """
    true: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for (truth, guess), count in counts.items():
        true[truth] += count
        given[guess] += count
    names = sorted(true | given, key=lambda name: (-true[name], -given[name], name))[:most]

    def row(name: str) -> ConfusionRow:
        found = [counts.get((name, other), 0) for other in names]
        cells = [
            ConfusionCell(other, count, -(-SHADES * count // true[name]), other == name)
            for other, count in zip(names, found, strict=True)
        ]
        return ConfusionRow(
            name, cells, true[name] - sum(found), true[name], counts.get((name, name), 0) / true[name]
        )

    body = [row(name) for name in names if true[name]]
    return {
        "names": names,
        "body": body,
        "any_elsewhere": any(each.elsewhere for each in body),
        "left_out": len(true) - len(body),
        "title": title,
        "rows": rows,
        "columns": columns,
    }
