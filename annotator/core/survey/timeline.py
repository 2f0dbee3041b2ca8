"""A deployment's files and periods on its one clock, which counts seconds."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from annotator.core.clock import FrameClock
from annotator.core.survey.dates import date_files
from annotator.core.survey.maxn import WHOLE_VIDEO, AnalysedWindow


class DeploymentFile(NamedTuple):
    id: int
    name: str
    clock: FrameClock
    offset: float = 0.0  # seconds on the deployment's clock at frame 0
    recorded_at: datetime | None = None
    recording: int | None = None


class AnalysedPeriod(NamedTuple):
    """The seconds on the deployment's clock that are analysed. None means that there is no limit."""

    start: float | None = None
    end: float | None = None
    name: str = ""
    id: int | None = None
    number: int = 1  # within its deployment

    def fault(self) -> str | None:
        backwards = self.end is not None and self.end <= (self.start or 0)
        return "The analysed period must end after it starts." if backwards else None

    def may_hold(self, file: DeploymentFile) -> bool:
        """Whether the period has no end, and this file, whose frames are not known yet, may lengthen it."""
        return self.end is None and not file.clock.frame_count

    def window(self, start: float, clock: FrameClock) -> AnalysedWindow:
        """The period's frames in a file that starts at this time on the deployment's clock."""
        first = 0 if self.start is None else clock.first_frame_from(self.start - start)
        return AnalysedWindow(first, None if self.end is None else clock.first_frame_from(self.end - start))


WHOLE_DEPLOYMENT = AnalysedPeriod()


class PlacedFile(NamedTuple):
    """A file, and where it lies on its deployment's clock."""

    file: DeploymentFile
    start: float  # on the clock
    window: AnalysedWindow
    when: datetime | None  # of frame 0, in the deployment's zone

    def clock(self, frame: int) -> float:
        return self.start + self.file.clock.seconds(frame)

    @property
    def seconds(self) -> float:
        """How many seconds of the file lie within the analysed period."""
        clock, (first, stop) = self.file.clock, self.window
        stop = clock.frame_count if stop is None else min(stop, clock.frame_count)
        return clock.seconds_in([(first, stop)]) if first < stop else 0.0

    @property
    def is_outside(self) -> bool:
        return self.window != WHOLE_VIDEO and not self.seconds


def lay_out_files(
    files: Iterable[DeploymentFile],
    period: AnalysedPeriod = WHOLE_DEPLOYMENT,
    started_at: datetime | None = None,
    time_zone: str = "",
) -> list[PlacedFile]:
    """One camera's files in order of time, each with its date and its frames within the period."""
    ordered = in_order_of_time(files)
    return [
        PlacedFile(file, file.offset, period.window(file.offset, file.clock), date.when)
        for file, date in zip(ordered, date_files(ordered, started_at, time_zone), strict=True)
    ]


def in_order_of_time(files: Iterable[DeploymentFile]) -> list[DeploymentFile]:
    return sorted(files, key=lambda file: (file.offset, file.name, file.id))


def format_clock(seconds: float, decimals: int = 1) -> str:
    """Seconds as a clock shows them, such as 5:07.2 or 1:05:07.2."""
    ticks = round(seconds * 10**decimals)
    if ticks < 0:
        return f"-{format_clock(-seconds, decimals)}"
    whole, fraction = divmod(ticks, 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    leading = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{leading}:{whole % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")
