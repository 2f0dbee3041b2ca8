"""The files that say how long each movie is, and which part of a deployment was analysed."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import NamedTuple

from annotator.core.errors import InputError
from annotator.core.formats.base import MAX_RATE, MIN_RATE, Source
from annotator.core.formats.rows import check_frame
from annotator.core.formats.table import header_with, open_table, starts_table

ENDINGS = tuple(f"{kind}.{suffix}" for kind in ("period", "movieseq") for suffix in ("txt", "csv"))
_MOVIES = ("OpCode", "Filename", "Camera", "MovieSeqIndex", "StartTimeOffset", "Frames", "Rate")
_PERIODS = ("OpCode", "FilenameStart", "FilenameEnd", "FrameStart", "TimeStart", "FrameEnd", "TimeEnd")
MAX_OPCODE = 200
MAX_MINUTES = 10**7


@dataclass
class Movie:
    start: float  # seconds on the deployment's clock
    rate: float | None = None
    frames: int | None = None


class Moment(NamedTuple):
    movie: str
    frame: int
    seconds: float


def recognises(source: Source) -> bool:
    """Whether this is a Period or MovieSeq file.

    The content is checked, because a name such as `wet_period.csv` could be anyone's annotations.
    """
    starts = (header_with("OpCode", "FilenameStart"), header_with("OpCode", "MovieSeqIndex"))
    return any(starts_table(source.head(), start) for start in starts)


def deployment_name(opcode: str) -> str:
    """Check an OpCode, and undo a data frame's writing a whole number such as 10 as 10.0."""
    if not 0 < len(opcode) <= MAX_OPCODE or not opcode.isprintable():
        raise InputError(f"OpCode must be plain text of 1 to {MAX_OPCODE} characters")
    return re.sub(r"^([0-9]+)\.0$", r"\1", opcode)


def movie_name(filename: str) -> str:
    if not (name := PureWindowsPath(filename).stem):
        raise InputError("the movie's file name is empty")
    return name


def seconds(minutes: float) -> float:
    if not 0 <= minutes <= MAX_MINUTES:
        raise InputError(f"a time must be from 0 to {MAX_MINUTES:,} minutes, not {minutes:g}")
    return 60 * minutes


def _beside(points: Source, kind: str) -> Source | None:
    """The Points file's own Period or MovieSeq file, if it is there.

    `Bay_Period.txt` belongs to `Bay_Points.txt`, and never to another survey's points.
    """
    survey = re.sub(r"points$", "", points.stem.lower())
    names = (f"{survey}{joint}{kind}.{suffix}" for joint in ("", "_") for suffix in ("txt", "csv"))
    return next((points.beside[name] for name in names if name in points.beside), None)


def read_movies(points: Source) -> dict[str, dict[str, Movie]]:
    """Each OpCode's movies. Points are marked on the first camera, so the second's are left out."""
    movies: dict[str, dict[str, Movie]] = defaultdict(dict)
    if (source := _beside(points, "movieseq")) is None:
        return movies
    elapsed: dict[tuple[str, float], float] = defaultdict(float)
    with open_table(source, header_with(*_MOVIES), f"a header with {', '.join(_MOVIES)}") as table:
        for opcode, filename, *cells in table.records(*_MOVIES):
            camera, sequence, offset, frames, rate = table.numbers(cells, _MOVIES[2:])
            if not MIN_RATE <= rate <= MAX_RATE:
                raise InputError(f"Rate must be from {MIN_RATE} to {MAX_RATE:,}, not {rate:g}")
            if camera == 0:
                movie = Movie(seconds(offset) + elapsed[opcode, sequence], rate, check_frame(frames))
                movies[deployment_name(opcode)].setdefault(movie_name(filename), movie)
                elapsed[opcode, sequence] += frames / rate
    return movies


def read_periods(points: Source) -> dict[str, list[tuple[Moment, Moment | None]]]:
    """Each OpCode's periods, as a first and a last frame. The last is None if it was never closed."""
    periods: dict[str, list[tuple[Moment, Moment | None]]] = defaultdict(list)
    if (source := _beside(points, "period")) is None:
        return periods
    with open_table(source, header_with(*_PERIODS), f"a header with {', '.join(_PERIODS)}") as table:

        def moment(filename: str, cells: list[str], names: tuple[str, ...]) -> Moment:
            frame, minutes = table.numbers(cells, names)
            return Moment(movie_name(filename), check_frame(frame), seconds(minutes))

        flag = ["HasEnd"] if table.has("HasEnd") else []
        for opcode, first, last, *cells in table.records(*_PERIODS, *flag):
            start, has_end = moment(first, cells[:2], _PERIODS[3:5]), last and cells[4:] != ["0"]
            end = moment(last, cells[2:4], _PERIODS[5:]) if has_end else None
            if end and end.seconds < start.seconds:
                raise InputError("the period ends before it starts")
            periods[deployment_name(opcode)].append((start, end))
    return periods
