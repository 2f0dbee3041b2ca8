"""A picture of a deployment's clock, with a lane for its periods and one for each camera."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotator.core.survey.timeline import AnalysedPeriod, format_clock
from annotator.videos.models import Camera, Video

THINNEST_BAR = 0.25  # percent of the width, so that a short file in a long deployment still shows


class Bar(NamedTuple):
    left: float  # percent
    width: float
    title: str


class Lane(NamedTuple):
    name: str
    kind: str  # period, counted or other
    bars: list[Bar]


class ClockChart(NamedTuple):
    lanes: list[Lane]
    ticks: list[float]  # seconds, at its left, middle and right


def draw_clock(
    cameras: Mapping[Camera, Sequence[Video]], periods: Sequence[AnalysedPeriod]
) -> ClockChart | None:
    """Each camera's videos are in order of time. With nothing of any length to show, there is no chart."""
    videos = [video for own in cameras.values() for video in own]
    edges = [0.0, *(edge for video in videos for edge in (video.offset, video.offset + video.span))]
    edges += [edge for period in periods for edge in (period.start, period.end) if edge is not None]
    first, last = min(edges), max(edges)
    if first == last:
        return None

    def bar(start: float, end: float, name: str) -> Bar:
        left, width = (100 * seconds / (last - first) for seconds in (start - first, end - start))
        title = f"{name}: {format_clock(start)} to {format_clock(end)}"
        return Bar(round(min(left, 100 - THINNEST_BAR), 3), round(max(width, THINNEST_BAR), 3), title)

    lanes = []
    for period in periods:
        name = period.name or ("Period" if len(periods) == 1 else f"Period {period.number}")
        start, end = (
            first if period.start is None else period.start,
            last if period.end is None else period.end,
        )
        lanes.append(Lane(name, "period", [bar(start, end, name)]))
    for camera, own in cameras.items():
        bars: list[Bar] = []
        for video in own:
            new = bar(video.offset, video.offset + video.span, video.name)
            if not bars or new.width > THINNEST_BAR or new.left - bars[-1].left >= THINNEST_BAR / 2:
                bars.append(new)
        lanes.append(Lane(camera.name, "counted" if camera.counted else "other", bars))
    return ClockChart(lanes, [first, (first + last) / 2, last])
