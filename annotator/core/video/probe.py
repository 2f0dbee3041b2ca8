"""A quick look at a file: enough to refuse it, or to estimate the work."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.video.picture import Picture
from annotator.core.video.source import open_source


@dataclass(frozen=True)
class Probe:
    """What a quick look at a file shows.

    `seconds` and `declared_frames` come from the header, and only decoding the whole file can confirm them.
    """

    picture: Picture
    codec: str
    nominal_rate: Fraction
    tick: float
    seconds: float | None
    declared_frames: int | None

    @property
    def expected_frames(self) -> int | None:
        return self.declared_frames or (round(self.seconds * self.nominal_rate) if self.seconds else None)


def probe(path: Path) -> Probe:
    """Read the header and the first frame. Raises InputError if no frame can be decoded."""
    with open_source(path) as source:
        first = next(source.decode(), None)
        if first is None:
            # FFmpeg forgets a size that is past its limit, so the two causes look alike.
            raise InputError("no frame of the video can be decoded: it is damaged, or over the limit of 8K")
        return Probe(
            picture=Picture.of(first.frame, source.stream),
            codec=source.stream.codec_context.name,
            nominal_rate=source.nominal_rate,
            tick=source.tick,
            seconds=source.declared_seconds,
            declared_frames=source.stream.frames or None,
        )
