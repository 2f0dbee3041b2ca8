"""EventMeasure's text exports: a Points file, with its MovieSeq and Period files if they are beside it.

In a Points file an OpCode is a deployment, Frame counts within Filename, and Time runs on in minutes.
MovieSeq says how long each movie is, and Period says which part of a deployment was analysed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import NamedTuple

from annotator.core.annotation import Coverage, Marking
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import EMPTY_CELLS, TableReader, header_with, open_table, starts_table
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    FileFormat,
    SourceFile,
    VideoPlacement,
    VideoReading,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_COUNT, MAX_FRAME, ObjectRows, check_frame

COMPANION_ENDINGS = tuple(f"{kind}.{suffix}" for kind in ("period", "movieseq") for suffix in ("txt", "csv"))
_MOVIE_COLUMNS = ("OpCode", "Filename", "Camera", "MovieSeqIndex", "StartTimeOffset", "Frames", "Rate")
_PERIOD_COLUMNS = ("OpCode", "FilenameStart", "FilenameEnd", "FrameStart", "TimeStart", "FrameEnd", "TimeEnd")
MAX_OPCODE = 200
MAX_MINUTES = 10**7


@dataclass
class MovieTiming:
    start: float  # seconds on the deployment's clock
    rate: float | None = None
    frames: int | None = None


class MovieMoment(NamedTuple):
    movie: str
    frame: int
    seconds: float


def is_companion_table(source: SourceFile) -> bool:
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


def minutes_to_seconds(minutes: float) -> float:
    if not 0 <= minutes <= MAX_MINUTES:
        raise InputError(f"a time must be from 0 to {MAX_MINUTES:,} minutes, not {minutes:g}")
    return 60 * minutes


def _find_companion(points: SourceFile, kind: str) -> SourceFile | None:
    """The Points file's own Period or MovieSeq file, if it is there.

    `Bay_Period.txt` belongs to `Bay_Points.txt`, and never to another survey's points.
    """
    survey = re.sub(r"points$", "", points.stem.lower())
    names = (f"{survey}{joint}{kind}.{suffix}" for joint in ("", "_") for suffix in ("txt", "csv"))
    return next((points.beside[name] for name in names if name in points.beside), None)


def read_movies(points: SourceFile) -> dict[str, dict[str, MovieTiming]]:
    """Each OpCode's movies. Points are marked on the first camera, so the second's are left out."""
    movies: dict[str, dict[str, MovieTiming]] = defaultdict(dict)
    if (source := _find_companion(points, "movieseq")) is None:
        return movies
    elapsed: dict[tuple[str, float], float] = defaultdict(float)
    with open_table(
        source, header_with(*_MOVIE_COLUMNS), f"a header with {', '.join(_MOVIE_COLUMNS)}"
    ) as table:
        for opcode, filename, *cells in table.records(*_MOVIE_COLUMNS):
            camera, sequence, offset, frames, rate = table.numbers(cells, _MOVIE_COLUMNS[2:])
            if not MIN_RATE <= rate <= MAX_RATE:
                raise InputError(f"Rate must be from {MIN_RATE} to {MAX_RATE:,}, not {rate:g}")
            if camera == 0:
                movie = MovieTiming(
                    minutes_to_seconds(offset) + elapsed[opcode, sequence], rate, check_frame(frames)
                )
                movies[deployment_name(opcode)].setdefault(movie_name(filename), movie)
                elapsed[opcode, sequence] += frames / rate
    return movies


def read_periods(points: SourceFile) -> dict[str, list[tuple[MovieMoment, MovieMoment | None]]]:
    """Each OpCode's periods, as a first and a last frame. The last is None if it was never closed."""
    periods: dict[str, list[tuple[MovieMoment, MovieMoment | None]]] = defaultdict(list)
    if (source := _find_companion(points, "period")) is None:
        return periods
    with open_table(
        source, header_with(*_PERIOD_COLUMNS), f"a header with {', '.join(_PERIOD_COLUMNS)}"
    ) as table:

        def moment(filename: str, cells: list[str], names: tuple[str, ...]) -> MovieMoment:
            frame, minutes = table.numbers(cells, names)
            return MovieMoment(movie_name(filename), check_frame(frame), minutes_to_seconds(minutes))

        flag = ["HasEnd"] if table.has("HasEnd") else []
        for opcode, first, last, *cells in table.records(*_PERIOD_COLUMNS, *flag):
            start, has_end = moment(first, cells[:2], _PERIOD_COLUMNS[3:5]), last and cells[4:] != ["0"]
            end = moment(last, cells[2:4], _PERIOD_COLUMNS[5:]) if has_end else None
            if end and end.seconds < start.seconds:
                raise InputError("the period ends before it starts")
            periods[deployment_name(opcode)].append((start, end))
    return periods


NUMBER_COLUMNS = ("Frame", "Time", "ImageCol", "ImageRow")
REQUIRED_COLUMNS = ("OpCode", "Filename", *NUMBER_COLUMNS, "Family", "Genus", "Species", "Number")
ATTRIBUTE_COLUMNS = ("Code", "Stage", "Activity", "Comment")
MAX_MOVIES = 100_000
USUAL_RATE = 25.0
_HAS_HEADER = header_with("OpCode", "ImageCol", "ImageRow")


@dataclass
class _DeploymentPoints:
    rows: dict[str, ObjectRows] = field(default_factory=lambda: defaultdict(ObjectRows))  # by movie
    moments: set[MovieMoment] = field(default_factory=set)
    period_start: float | None = None  # as the points themselves show it


def is_eventmeasure(source: SourceFile, head: bytes) -> bool:
    return starts_table(head, _HAS_HEADER)


def read_eventmeasure(source: SourceFile, notes: Notes) -> list[VideoReading]:
    deployments: dict[str, _DeploymentPoints] = defaultdict(_DeploymentPoints)
    families: dict[str, str] = {}
    with open_table(source, _HAS_HEADER, f"a header with {', '.join(REQUIRED_COLUMNS)}") as table:
        columns = [*REQUIRED_COLUMNS, *filter(table.has, ("Period", "PeriodTime", *ATTRIBUTE_COLUMNS))]
        named: set[tuple[str, str]] = set()
        for cells in table.records(*columns):
            row = {
                name: "" if cell in EMPTY_CELLS else cell for name, cell in zip(columns, cells, strict=True)
            }
            opcode = deployment_name(row["OpCode"])
            named.add((opcode, row["Filename"]))
            if len(named) > MAX_MOVIES:
                raise InputError(f"there are more than {MAX_MOVIES:,} movies")
            _add_point(row, table, deployments[opcode], families, notes)
    if not deployments:
        raise source.error("there are no points under the header")
    movies, periods = read_movies(source), read_periods(source)
    readings = [
        reading
        # A period with no points is a deployment in which nothing was seen.
        for opcode in dict.fromkeys([*deployments, *periods])
        for reading in _deployment_readings(
            opcode, deployments[opcode], movies[opcode], periods[opcode], notes
        )
    ]
    uses = Counter(reading.names[1] for reading in readings)
    for reading in readings:
        reading.families = families
        if uses[reading.names[1]] > 1:  # cameras reuse file names
            reading.names = reading.names[:1]
    return readings


def _add_point(
    row: dict[str, str],
    table: TableReader,
    deployment: _DeploymentPoints,
    families: dict[str, str],
    notes: Notes,
) -> None:
    where, movie = f"line {table.line}", movie_name(row["Filename"])
    frame, minutes, x, y = table.numbers([row[name] for name in NUMBER_COLUMNS], NUMBER_COLUMNS)
    moment = MovieMoment(movie, check_frame(frame), minutes_to_seconds(minutes))
    deployment.moments.add(moment)
    if row.get("Period") and row.get("PeriodTime"):
        (elapsed,) = table.numbers([row["PeriodTime"]], ["PeriodTime"])
        start, earlier = max(0.0, 60 * (minutes - elapsed)), deployment.period_start
        deployment.period_start = start if earlier is None else min(start, earlier)
    (number,) = table.numbers([row["Number"] or "0"], ["Number"])
    if not (0 <= number <= MAX_COUNT and number.is_integer()):
        raise InputError(f"Number must be a whole number from 0 to {MAX_COUNT:,}, not {number:g}")
    label = taxon_label(row["Family"], row["Genus"], row["Species"])
    if not number or not label:
        lacks = "neither Family nor Genus" if number else "no Number"
        notes.add(f"Points with {lacks} were skipped", 1, "point", where)
        return
    if row["Family"].lower().endswith("idae"):
        families.setdefault(label, row["Family"])
    attributes = {name.lower(): row[name] for name in ATTRIBUTE_COLUMNS if row.get(name)}
    if any("\x00" in value for value in (row["Family"], *attributes.values())):
        raise InputError("a cell holds a NUL character")
    # Each point is a track of its own, since nothing says which are the same fish.
    deployment.rows[movie].add(
        moment.frame, (x, y, 0, 0), label, track=table.line, count=int(number), attributes=attributes
    )


def taxon_label(family: str, genus: str, epithet: str) -> str:
    """The name for a point's family, genus and epithet, down to the lowest rank that is known.

    People fill the ranks that they cannot tell with `Unknown`, or repeat one word in all three.
    """
    known = [word for word in (family, genus) if word and word.lower() != "unknown"]
    if not known:
        return genus or family
    # An epithet may repeat its genus, as in Mola mola, but never its family.
    if epithet.lower() in ("", "unknown", family.lower()):
        return known[-1]
    return f"{known[-1]} {epithet}"


def _infer_rate(moments: Sequence[MovieMoment]) -> float | None:
    """Work out the frame rate from frame numbers and their times, or return None.

    It uses the two frames that are furthest apart in any one movie. If no movie has two, it assumes that the
    earliest movie starts the deployment.
    """
    earliest = min(moments, key=lambda moment: moment.seconds)
    first: dict[str, MovieMoment] = {}
    spans = []
    for moment in sorted(moments):
        start = first.setdefault(moment.movie, moment)
        spans.append((moment.frame - start.frame, moment.seconds - start.seconds))
    frames, seconds = max(spans) if max(spans)[0] else (earliest.frame, earliest.seconds)
    return round(frames / seconds, 5) if seconds and MIN_RATE <= frames / seconds <= MAX_RATE else None


def _deployment_readings(
    opcode: str,
    deployment: _DeploymentPoints,
    movies: dict[str, MovieTiming],
    periods: Sequence[tuple[MovieMoment, MovieMoment | None]],
    notes: Notes,
) -> Iterator[VideoReading]:
    moments = sorted({*deployment.moments, *(end for period in periods for end in period if end)})
    if unlisted := [moment for moment in moments if moment.movie not in movies]:
        text = "With no MovieSeq file for them, movies' rates and lengths were worked out from the times"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
        found = _infer_rate(moments)
        for name, frame, seconds in unlisted:
            movies.setdefault(name, MovieTiming(max(0.0, seconds - frame / (found or USUAL_RATE)), found))
    spans = [
        (
            _deployment_seconds(start, movies),
            _deployment_seconds(end._replace(frame=end.frame + 1), movies) if end else None,
        )
        for start, end in periods
    ] or [(deployment.period_start or 0.0, None)]
    ends = [end for _, end in spans if end is not None]
    period = min(start for start, _ in spans), max(ends) if len(ends) == len(spans) else None
    if period[1] is None:
        text = "No Period file says where the analysis ended, so the effort runs to the last point"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
    last_point = max(
        _deployment_seconds(moment._replace(frame=moment.frame + 1), movies) for moment in moments
    )

    ordered = sorted(movies.items(), key=lambda named: named[1].start)
    marked = {moment.movie: moment.frame + 1 for moment in moments}
    for position, (name, movie) in enumerate(ordered, 1):
        rate, length = movie.rate or USUAL_RATE, movie.frames
        if length is None and position < len(ordered):
            length = round((ordered[position][1].start - movie.start) * rate)
        length = min(max(length or 0, marked.get(name, 0)), MAX_FRAME)
        looked = Coverage.of(
            (max(0, round((start - movie.start) * rate)), round(((end or last_point) - movie.start) * rate))
            for start, end in spans
        ) & Coverage.whole(length)
        if looked or name in deployment.rows:
            yield VideoReading(
                names=(f"{opcode}/{name}", name),
                rows=deployment.rows[name],
                coverage=looked,
                marking=Marking.PEAKS,
                frame_count=length,
                video_rate=movie.rate,
                placement=VideoPlacement(opcode, name, position, movie.start, period),
            )


def _deployment_seconds(moment: MovieMoment, movies: dict[str, MovieTiming]) -> float:
    movie = movies[moment.movie]
    return movie.start + moment.frame / (movie.rate or USUAL_RATE)


FORMAT = FileFormat(
    name="eventmeasure",
    title="EventMeasure points",
    summary="points with a species and a number, over each deployment's files.",
    suffixes=(".txt", ".csv"),
    recognises=is_eventmeasure,
    read=read_eventmeasure,
)
