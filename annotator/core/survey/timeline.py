"""A deployment's files on one clock, which counts seconds from the start of the first."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from annotator.core.survey.maxn import WHOLE_VIDEO, AnalysedWindow


class DeploymentFile(NamedTuple):
    id: int
    name: str
    frame_count: int
    rate: float
    position: int | None = None
    offset: float | None = None
    recorded_at: datetime | None = None


class AnalysedPeriod(NamedTuple):
    """The seconds on the deployment's clock that are analysed. None means that there is no limit."""

    start: float | None = None
    end: float | None = None

    def fault(self) -> str | None:
        backwards = self.end is not None and self.end <= (self.start or 0)
        return "The analysed period must end after it starts." if backwards else None

    def window(self, start: float, rate: float) -> AnalysedWindow:
        """The period's frames in a file that starts at this time on the clock."""
        if self == (None, None):
            return WHOLE_VIDEO
        first, stop = (None if at is None else max(0, round((at - start) * rate)) for at in self)
        return AnalysedWindow(first or 0, stop)


class PlacedFile(NamedTuple):
    """A file, and where it lies on its deployment's clock."""

    file: DeploymentFile
    start: float  # on the clock
    window: AnalysedWindow
    when: datetime | None  # of frame 0

    def clock(self, frame: int) -> float:
        return self.start + frame / self.file.rate

    @property
    def seconds(self) -> float:
        """How many seconds of the file lie within the analysed period."""
        count = self.file.frame_count
        return (
            count if self.window == WHOLE_VIDEO else self.window.frames_among([(0, count)])
        ) / self.file.rate

    @property
    def is_outside(self) -> bool:
        return self.window != WHOLE_VIDEO and not self.seconds


def lay_out_files(
    files: Iterable[DeploymentFile], period: AnalysedPeriod, started_at: datetime | None = None
) -> list[PlacedFile]:
    """Put a deployment's files in order, and place each on the clock.

    A file with no offset follows the one before it, after any pause that their recording times show.
    """
    placed: list[PlacedFile] = []
    for file in sorted(files, key=_file_order):
        last = placed[-1] if placed else None
        start = last.clock(last.file.frame_count) if last else 0.0
        if file.offset is not None:
            start = file.offset
        elif last and last.file.recorded_at and file.recorded_at:
            start = max(start, last.start + (file.recorded_at - last.file.recorded_at).total_seconds())
        since, origin = (last.when, last.start) if last and last.when else (started_at, 0.0)
        when = file.recorded_at or (since + timedelta(seconds=start - origin) if since else None)
        placed.append(PlacedFile(file, start, period.window(start, file.rate), when))
    return placed


def _file_order(file: DeploymentFile) -> tuple[bool, int, bool, float, str]:
    when = file.recorded_at.timestamp() if file.recorded_at else 0
    return file.position is None, file.position or 0, file.recorded_at is None, when, file.name


def format_clock(seconds: float, decimals: int = 1) -> str:
    """Seconds as a clock shows them, such as 5:07.2 or 1:05:07.2."""
    whole, fraction = divmod(round(seconds * 10**decimals), 10**decimals)
    hours, minutes = divmod(whole // 60, 60)
    leading = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{leading}:{whole % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")
