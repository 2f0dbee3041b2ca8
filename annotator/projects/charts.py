"""Small charts, drawn on the server as SVG. Their figures are also in a table, for those who want them.

    {% bar_chart bars title="Objects per frame" x="Objects" y="Frames" %}
    {% line_chart points title="Fish in view" x="Time" y="Fish" %}

Both take `(label, value)` pairs, evenly spaced, with no value below 0. None is a gap.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django import template

register = template.Library()

Series = Sequence[tuple[object, float | None]]

CHARACTER = 7  # about as wide as one of a label's, in pixels
MOST_TICKS = 4


@dataclass(frozen=True)
class Mark:
    """Places are percentages of the plot, so that it stretches while its text keeps its size."""

    label: str
    value: float | None
    x: float
    y: float
    labelled: bool

    @property
    def figure(self) -> str:
        return "–" if self.value is None else _figure(self.value)

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or value >= 100 else f"{value:.3g}"


def _short(value: float) -> str:
    size, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e4 else (1, "")
    return _figure(value / size) + suffix


def ticks(values: Sequence[float]) -> list[float]:
    """Round numbers from 0 to the largest value or just past it; whole ones if the values are."""
    top = max(values, default=0) or 1
    power = 10.0 ** math.floor(math.log10(top / MOST_TICKS))
    step = next(power * each for each in (1, 2, 5, 10) if power * each * MOST_TICKS >= top)
    if all(value == int(value) for value in values):
        step = max(step, 1)
    return [round(step * i, 12) for i in range(math.ceil(round(top / step, 9)) + 1)]


def _chart(series: Series, room: int, **words: str) -> dict[str, Any]:
    scale = ticks([value for _, value in series if value is not None])
    longest = max((len(str(label)) for label, _ in series), default=0)
    every = max(1, math.ceil(len(series) * (longest + 1) * CHARACTER / room))

    def down(value: float) -> float:
        return round(100 - 100 * value / scale[-1], 2)

    marks = [
        Mark(str(label), value, round(100 * (i + 0.5) / len(series), 2), down(value or 0), i % every == 0)
        for i, (label, value) in enumerate(series)
    ]
    return {"marks": marks, "ticks": [(_short(tick), down(tick)) for tick in scale], **words}


@register.inclusion_tag("parts/chart.html")
def bar_chart(series: Series, *, title: str, x: str, y: str, room: int = 480) -> dict[str, Any]:
    """Bars, or a histogram. `room` is about how many pixels wide it is shown, which thins the labels."""
    chart = _chart(series, room, title=title, x=x, y=y)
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
    chart = _chart(series, room, title=title, x=x, y=y)
    runs = (run for is_gap, run in groupby(chart["marks"], lambda mark: mark.value is None) if not is_gap)
    # "h0" and a round cap make a dot of a point that stands alone.
    return chart | {"path": "".join("M" + "L".join(f"{m.x} {m.y}" for m in run) + "h0" for run in runs)}
