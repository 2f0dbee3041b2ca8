"""EventMeasure's text exports: a Points file, with whichever of the export's other tables are beside it.

In a Points file an OpCode is a deployment, Frame counts within Filename, and Time runs on in minutes.
MovieSeq says how long each movie is, and Period names the parts of a deployment that were analysed.
Lengths and 3DPoints hold stereo measurements, whose pixels are in ImagePtPair.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from annotator.core.annotation import MAX_COUNT, Coverage, Marking
from annotator.core.clock import FrameClock
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import (
    EMPTY_CELLS,
    TableReader,
    header_with,
    open_table,
    says_total,
    starts_table,
)
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    DeploymentLayout,
    FileFormat,
    PlannedPeriod,
    SourceFile,
    VideoPlacement,
    VideoReading,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME, ObjectRows, check_box, check_frame, check_label
from annotator.core.lengths import LengthFigures, Point, StatedLength

COMPANION_ENDINGS = tuple(f"{kind}.{suffix}" for kind in ("period", "movieseq") for suffix in ("txt", "csv"))
_FURTHER = ("3dpoints", "lengths", "imageptpair", "info", "source", "metadata")  # the rest of an export
FURTHER_ENDINGS = tuple(f"_{kind}.{suffix}" for kind in _FURTHER for suffix in ("txt", "csv"))
STEREO_CAMERAS = ("Left", "Right")
_MOVIE_COLUMNS = ("OpCode", "Filename", "Camera", "MovieSeqIndex", "StartTimeOffset", "Frames", "Rate")
_PERIOD_COLUMNS = ("OpCode", "FilenameStart", "FilenameEnd", "FrameStart", "TimeStart", "FrameEnd", "TimeEnd")
USUAL_RATE = 25.0
MAX_OPCODE = 200
MAX_PERIOD_NAME = 190
MAX_MINUTES = 10**7
_WHOLE_NUMBER = re.compile(r"^([0-9]+)\.0$")


@dataclass
class MovieTiming:
    start: float  # seconds on the deployment's clock
    rate: float | None = None
    frames: int | None = None
    marked: int = 0  # how many frames it has at least, to judge by its points and periods

    @property
    def _clock(self) -> FrameClock:
        """EventMeasure takes every movie to be steady."""
        return FrameClock.steady(self.frames or 0, self.rate or USUAL_RATE)

    def seconds(self, frame: int) -> float:
        return self.start + self._clock.seconds(frame)

    def first_frame_from(self, seconds: float) -> int:
        return self._clock.first_frame_from(seconds - self.start)


class MovieMoment(NamedTuple):
    movie: str
    frame: int
    seconds: float


class FilePeriod(NamedTuple):
    name: str
    first: MovieMoment
    last: MovieMoment | None  # None if it was never closed


@dataclass
class DeploymentMovies:
    annotated: dict[str, MovieTiming] = field(default_factory=dict)  # the first camera's, by name
    others: dict[str, str] = field(default_factory=dict)  # the camera of each of the rest


def has_opcodes(head: bytes) -> bool:
    return starts_table(head, header_with("OpCode"))


def further_tables(source: SourceFile) -> set[str]:
    """For a Points file, the lower-case names that the other tables of its export may have."""
    survey, _, kind = source.stem.lower().rpartition("_")
    is_points = kind == "points" and is_eventmeasure(source, source.head())
    return {survey + ending for ending in FURTHER_ENDINGS} if is_points else set()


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
    return _WHOLE_NUMBER.sub(r"\1", opcode)


def movie_name(filename: str) -> str:
    if not (name := PureWindowsPath(filename).stem):
        raise InputError("the movie's file name is empty")
    return name


def minutes_to_seconds(minutes: float) -> float:
    if not 0 <= minutes <= MAX_MINUTES:
        raise InputError(f"a time must be from 0 to {MAX_MINUTES:,} minutes, not {minutes:g}")
    return 60 * minutes


def _movie_rows(table: TableReader, *columns: str) -> Iterator[list[str]]:
    """These columns, which start with an OpCode and a movie's file, of every row but one of totals."""
    return (cells for cells in table.records(*columns) if cells[1] or not says_total(cells[0]))


def _named_rows(table: TableReader, columns: Sequence[str]) -> Iterator[dict[str, str]]:
    for cells in _movie_rows(table, *columns):
        yield {name: "" if cell in EMPTY_CELLS else cell for name, cell in zip(columns, cells, strict=True)}


def _find_companion(points: SourceFile, kind: str) -> SourceFile | None:
    """The Points file's own table of this kind, such as its Period file, if it is there.

    `Bay_Period.txt` belongs to `Bay_Points.txt`, and never to another survey's points.
    """
    survey = re.sub(r"points$", "", points.stem.lower())
    names = (f"{survey}{joint}{kind}.{suffix}" for joint in ("", "_") for suffix in ("txt", "csv"))
    return next((points.beside[name] for name in names if name in points.beside), None)


def find_metadata_sheet(source: SourceFile) -> SourceFile | None:
    """For a Points file, its campaign's table of deployments."""
    return _find_companion(source, "metadata") if further_tables(source) else None


def read_movies(points: SourceFile) -> dict[str, DeploymentMovies]:
    """Each OpCode's movies. Points are marked on the first camera, whose clock is the deployment's."""
    movies: dict[str, DeploymentMovies] = defaultdict(DeploymentMovies)
    if (source := _find_companion(points, "movieseq")) is None:
        return movies
    elapsed: dict[tuple[str, float], float] = defaultdict(float)
    with open_table(
        source, header_with(*_MOVIE_COLUMNS), f"a header with {', '.join(_MOVIE_COLUMNS)}"
    ) as table:
        for opcode, filename, *cells in _movie_rows(table, *_MOVIE_COLUMNS):
            camera, sequence, offset, frames, rate = table.numbers(cells, _MOVIE_COLUMNS[2:])
            if not MIN_RATE <= rate <= MAX_RATE:
                raise InputError(f"Rate must be from {MIN_RATE} to {MAX_RATE:,}, not {rate:g}")
            own, name = movies[deployment_name(opcode)], movie_name(filename)
            if camera == 0:
                start = minutes_to_seconds(offset) + elapsed[opcode, sequence]
                own.annotated.setdefault(name, MovieTiming(start, rate, check_frame(frames)))
                elapsed[opcode, sequence] += frames / rate
            else:
                own.others[name] = STEREO_CAMERAS[1] if camera == 1 else f"Camera {camera + 1:g}"
    return movies


def period_name(cell: str) -> str:
    if len(cell) > MAX_PERIOD_NAME or not cell.isprintable():
        raise InputError(f"Period must be plain text of at most {MAX_PERIOD_NAME} characters")
    return "" if cell in EMPTY_CELLS else _WHOLE_NUMBER.sub(r"\1", cell)


def read_periods(points: SourceFile) -> dict[str, list[FilePeriod]]:
    periods: dict[str, list[FilePeriod]] = defaultdict(list)
    if (source := _find_companion(points, "period")) is None:
        return periods
    with open_table(
        source, header_with(*_PERIOD_COLUMNS), f"a header with {', '.join(_PERIOD_COLUMNS)}"
    ) as table:

        def moment(filename: str, cells: list[str], names: tuple[str, ...]) -> MovieMoment:
            frame, minutes = table.numbers(cells, names)
            return MovieMoment(movie_name(filename), check_frame(frame), minutes_to_seconds(minutes))

        optional = list(filter(table.has, ("Period", "HasEnd")))
        for opcode, first, last, *cells in _movie_rows(table, *_PERIOD_COLUMNS, *optional):
            extra = dict(zip(optional, cells[4:], strict=True))
            has_end = last not in EMPTY_CELLS and extra.get("HasEnd") not in ("0", "0.0")
            start = moment(first, cells[:2], _PERIOD_COLUMNS[3:5])
            end = moment(last, cells[2:4], _PERIOD_COLUMNS[5:]) if has_end else None
            if end and end.seconds < start.seconds:
                raise InputError("the period ends before it starts")
            periods[deployment_name(opcode)].append(
                FilePeriod(period_name(extra.get("Period", "")), start, end)
            )
    return periods


NUMBER_COLUMNS = ("Frame", "Time", "ImageCol", "ImageRow")
REQUIRED_COLUMNS = ("OpCode", "Filename", *NUMBER_COLUMNS, "Family", "Genus", "Species", "Number")
ATTRIBUTE_COLUMNS = ("Code", "Stage", "Activity", "Comment", "Attribute9", "Attribute10")
MAX_MOVIES = 100_000
_HAS_HEADER = header_with("OpCode", "ImageCol", "ImageRow")
_Families = dict[str, Counter[str]]  # how often each label is given each family


@dataclass
class _DeploymentPoints:
    rows: dict[str, ObjectRows] = field(default_factory=lambda: defaultdict(ObjectRows))  # by movie
    moments: dict[MovieMoment, str] = field(
        default_factory=dict
    )  # with the name of the period that each is in
    period_starts: dict[str, float] = field(default_factory=dict)  # as the points themselves show them
    lengths: dict[str, list[StatedLength]] = field(default_factory=lambda: defaultdict(list))  # by movie


def is_eventmeasure(source: SourceFile, head: bytes) -> bool:
    return starts_table(head, _HAS_HEADER)


def read_eventmeasure(source: SourceFile, notes: Notes) -> list[VideoReading]:
    deployments: dict[str, _DeploymentPoints] = defaultdict(_DeploymentPoints)
    families: _Families = defaultdict(Counter)
    with open_table(source, _HAS_HEADER, f"a header with {', '.join(REQUIRED_COLUMNS)}") as table:
        columns = [*REQUIRED_COLUMNS, *filter(table.has, ("Period", "PeriodTime", *ATTRIBUTE_COLUMNS))]
        named: set[tuple[str, str]] = set()
        for row in _named_rows(table, columns):
            opcode = deployment_name(row["OpCode"])
            named.add((opcode, row["Filename"]))
            if len(named) > MAX_MOVIES:
                raise InputError(f"there are more than {MAX_MOVIES:,} movies")
            _add_point(row, table, deployments[opcode], families, notes)
    if not deployments:
        raise source.error("there are no points under the header")
    movies, periods = read_movies(source), read_periods(source)
    # A period with no points is a deployment in which nothing was seen.
    opcodes = dict.fromkeys([*deployments, *periods])
    _read_measurements(source, {each: deployments[each] for each in opcodes}, families, notes)
    layouts = [_lay_out(each, deployments[each], movies[each], periods[each], notes) for each in opcodes]
    uses = Counter(name for layout in layouts for name in {*layout.offsets, *layout.other_cameras})
    readings: list[VideoReading] = []
    for layout in layouts:
        reused = frozenset(name for name in (*layout.offsets, *layout.other_cameras) if uses[name] > 1)
        layout = replace(layout, reused_names=reused)
        readings += _deployment_readings(layout, deployments[layout.name], movies[layout.name].annotated)
    uses = Counter(reading.names[1] for reading in readings)
    commonest = _commonest_families(families, notes)
    for reading in readings:
        reading.families = commonest
        if uses[reading.names[1]] > 1:  # cameras reuse file names
            reading.names = reading.names[:1]
    return readings


def _add_point(
    row: dict[str, str],
    table: TableReader,
    deployment: _DeploymentPoints,
    families: _Families,
    notes: Notes,
) -> None:
    where, movie = f"line {table.line}", movie_name(row["Filename"])
    frame, minutes, x, y = table.numbers([row[name] for name in NUMBER_COLUMNS], NUMBER_COLUMNS)
    moment = MovieMoment(movie, check_frame(frame), minutes_to_seconds(minutes))
    period = period_name(row.get("Period", ""))
    deployment.moments[moment] = period or deployment.moments.get(moment, "")
    if period and row.get("PeriodTime"):
        (elapsed,) = table.numbers([row["PeriodTime"]], ["PeriodTime"])
        start = max(0.0, 60 * (minutes - elapsed))
        deployment.period_starts[period] = min(start, deployment.period_starts.get(period, start))
    number, label = _parse_number(row, table), taxon_label(row["Family"], row["Genus"], row["Species"])
    if not number or not label:
        lacks = "neither Family nor Genus" if number else "no Number"
        notes.add(f"Points with {lacks} were skipped", 1, "point", where)
        return
    _count_family(label, row, families)
    attributes = {name.lower(): row[name] for name in ATTRIBUTE_COLUMNS if row.get(name)}
    _refuse_nul(*attributes.values())
    # Each point is a track of its own, since nothing says which are the same fish.
    deployment.rows[movie].add(
        moment.frame, (x, y, 0, 0), label, track=table.line, count=number, attributes=attributes
    )


def _parse_number(row: dict[str, str], table: TableReader) -> int:
    (number,) = table.numbers([row["Number"] or "0"], ["Number"])
    if not (0 <= number <= MAX_COUNT and number.is_integer()):
        raise InputError(f"Number must be a whole number from 0 to {MAX_COUNT:,}, not {number:g}")
    return int(number)


def _count_family(label: str, row: dict[str, str], families: _Families) -> None:
    _refuse_nul(row["Family"])
    if row["Family"].lower().endswith("idae"):
        families[label][row["Family"].capitalize()] += 1


def _commonest_families(families: _Families, notes: Notes) -> dict[str, str]:
    chosen = {label: given.most_common(1)[0][0] for label, given in families.items()}
    for label in (label for label, given in families.items() if len(given) > 1):
        notes.add(f"{label} is given as {' and '.join(families[label])}, and {chosen[label]} was taken")
    return chosen


def _refuse_nul(*cells: str) -> None:
    if any("\x00" in cell for cell in cells):
        raise InputError("a cell holds a NUL character")


_MEASURED_COLUMNS = ("OpCode", "FilenameLeft", "FrameLeft", "Time", "Family", "Genus", "Species", "Number")
_FIGURE_COLUMNS = ("Length", "Range", "RMS", "Precision")  # in the order of `LengthFigures`
_PIXEL_COLUMNS = ("OpCode", "ImagePtPair", "Index", "Lx", "Ly")
MAX_STAGE = 200
MAX_MEASUREMENTS = 500_000  # in one table


def _companion_table(points: SourceFile, kind: str, key: str, notes: Notes) -> SourceFile | None:
    """Other programs' tables have such names too, and lack the column `key`."""
    source = _find_companion(points, kind)
    if source and not starts_table(source.head(), header_with("OpCode", key)):
        notes.add(f"{PureWindowsPath(source.name).name} has no columns OpCode and {key}, so it was not read")
        return None
    return source


def _read_pixels(points: SourceFile, notes: Notes) -> dict[tuple[str, float], dict[float, Point]]:
    """Where the left camera shows each measurement's one or two points, by OpCode, ImagePtPair and Index."""
    found: dict[tuple[str, float], dict[float, Point]] = defaultdict(dict)
    if source := _companion_table(points, "imageptpair", "ImagePtPair", notes):
        with open_table(source, header_with("OpCode", "ImagePtPair"), "a header") as table:
            for opcode, *cells in _movie_rows(table, *_PIXEL_COLUMNS):
                if not says_total(opcode):  # its sum of ImagePtPair is not empty
                    pair, index, x, y = table.numbers(cells, _PIXEL_COLUMNS[1:])
                    check_box((x, y, 0, 0))
                    found[deployment_name(opcode), pair][index] = x, y
    return found


def _read_measurements(
    points: SourceFile, deployments: dict[str, _DeploymentPoints], families: _Families, notes: Notes
) -> None:
    """Add the lengths and the 3D points to their deployments. Neither is a mark, so neither changes MaxN."""
    pixels = _read_pixels(points, notes)
    for kind, title, unit in (("lengths", "Lengths", "length"), ("3dpoints", "3D points", "3D point")):
        if (source := _companion_table(points, kind, "FilenameLeft", notes)) is None:
            continue
        with open_table(source, header_with("OpCode", "FilenameLeft"), "a header") as table:
            optional = filter(table.has, (*_FIGURE_COLUMNS[1:], "Stage", "Period", "ImagePtPair"))
            columns = [*_MEASURED_COLUMNS, *["Length"] * (kind == "lengths"), *optional]
            for count, row in enumerate(_named_rows(table, columns)):
                if count == MAX_MEASUREMENTS:
                    raise InputError(f"there are more than {MAX_MEASUREMENTS:,} rows; split the campaign")
                opcode, where = deployment_name(row["OpCode"]), f"line {table.line} of their file"
                (pair,) = table.numbers([row.get("ImagePtPair") or "-1"], ["ImagePtPair"])
                ends = tuple(point for _, point in sorted(pixels.get((opcode, pair), {}).items()))
                moment, length = _parse_measurement(row, table, ends[:2])
                if not length.number:
                    notes.add(f"{title} with no Number were skipped", 1, unit, where)
                elif (deployment := deployments.get(opcode)) is None:
                    notes.add(
                        f"{title} of an OpCode with no points and no period were skipped", 1, unit, where
                    )
                else:
                    _count_family(length.taxon or "", row, families)
                    deployment.moments.setdefault(moment, period_name(row.get("Period", "")))
                    deployment.lengths[moment.movie].append(length)


def _parse_measurement(
    row: dict[str, str], table: TableReader, ends: tuple[Point, ...]
) -> tuple[MovieMoment, StatedLength]:
    """A row with no length is a 3D point. A figure below 0 is one that could not be worked out."""
    frame, minutes = table.numbers([row["FrameLeft"], row["Time"]], ["FrameLeft", "Time"])
    moment = MovieMoment(movie_name(row["FilenameLeft"]), check_frame(frame), minutes_to_seconds(minutes))
    values = table.numbers([row.get(name) or "-1" for name in _FIGURE_COLUMNS], _FIGURE_COLUMNS)
    length, *quality = (value if value >= 0 else None for value in values)
    label, stage = taxon_label(row["Family"], row["Genus"], row["Species"]), row.get("Stage", "")
    check_label(label)
    if len(stage) > MAX_STAGE or not stage.isprintable():
        raise InputError(f"Stage must be plain text of at most {MAX_STAGE} characters")
    figures, number = LengthFigures(length or None, *quality), _parse_number(row, table)
    return moment, StatedLength(moment.frame, label or None, figures, number, stage, ends)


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


def _lay_out(
    opcode: str,
    points: _DeploymentPoints,
    listed: DeploymentMovies,
    periods: Sequence[FilePeriod],
    notes: Notes,
) -> DeploymentLayout:
    """The deployment's clock and periods. Movies that no MovieSeq file has listed are added to `listed`."""
    movies = listed.annotated
    edges = {edge for period in periods for edge in (period.first, period.last) if edge}
    moments = sorted({*points.moments, *edges})
    if unlisted := [moment for moment in moments if moment.movie not in movies]:
        text = "With no MovieSeq file for them, movies' rates and lengths were worked out from the times"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
        found = _infer_rate(moments)
        for name, frame, seconds in unlisted:
            movies.setdefault(name, MovieTiming(max(0.0, seconds - frame / (found or USUAL_RATE)), found))
    for name, frame, _ in moments:
        movies[name].marked = frame + 1
    spans = [
        PlannedPeriod(name, _begins(first, movies), _ends(last, movies) if last else None)
        for name, first, last in periods
    ] or [PlannedPeriod(name, start, None) for name, start in points.period_starts.items()]
    spans = sorted(spans, key=lambda span: span.start) or [PlannedPeriod("", 0.0, None)]
    if any(span.end is None for span in spans):
        text = "No Period file says where the analysis ended, so the effort runs to the last point"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
    seen = sorted((_ends(moment, movies), name) for moment, name in points.moments.items())
    return DeploymentLayout(
        name=opcode,
        camera=STEREO_CAMERAS[0] if listed.others else "",
        offsets={name: movie.start for name, movie in movies.items()},
        other_cameras={name: camera for name, camera in listed.others.items() if name not in movies},
        periods=tuple(_with_distinct_names(list(_close_periods(spans, seen)))),
    )


def _close_periods(
    spans: Sequence[PlannedPeriod], seen: Sequence[tuple[float, str]]
) -> Iterator[PlannedPeriod]:
    """End an open period at its last point, if it would take in a later period or others' points.

    `seen` has the time and the period of each point, in order.
    """
    for span in spans:
        if span.end is None:
            following = next((other.start for other in spans if other.start > span.start), None)
            own = max((at for at, name in seen if name == span.name and at > span.start), default=None)
            if following is not None:
                span = span._replace(end=min(own or following, following))
            elif own and own < seen[-1][0]:
                span = span._replace(end=own)
        yield span


def _with_distinct_names(spans: Sequence[PlannedPeriod]) -> Iterator[PlannedPeriod]:
    taken: set[str] = set()
    for number, span in enumerate(spans, 1):
        name = first = span.name or (str(number) if len(spans) > 1 else "")
        while name in taken:
            name, number = f"{first} ({number})", number + 1
        taken.add(name)
        yield span._replace(name=name)


def _deployment_readings(
    layout: DeploymentLayout, points: _DeploymentPoints, movies: dict[str, MovieTiming]
) -> Iterator[VideoReading]:
    last_point = max(movie.seconds(movie.marked) for movie in movies.values() if movie.marked)
    ordered = sorted(movies.items(), key=lambda named: named[1].start)
    for position, (name, movie) in enumerate(ordered, 1):
        length = movie.frames
        if length is None and position < len(ordered):
            length = movie.first_frame_from(ordered[position][1].start)
        length = min(max(length or 0, movie.marked), MAX_FRAME)
        looked = Coverage.of(
            (movie.first_frame_from(start), movie.first_frame_from(end or last_point))
            for _, start, end in layout.periods
        ) & Coverage.whole(length)
        if looked or name in points.rows or name in points.lengths:
            yield VideoReading(
                names=(f"{layout.name}/{name}", name),
                folders=(STEREO_CAMERAS[0],),
                rows=points.rows[name],
                lengths=points.lengths[name],
                coverage=looked,
                marking=Marking.PEAKS,
                frame_count=length,
                video_rate=movie.rate,
                placement=VideoPlacement(layout, name),
            )


def _begins(moment: MovieMoment, movies: dict[str, MovieTiming]) -> float:
    return movies[moment.movie].seconds(moment.frame)


def _ends(moment: MovieMoment, movies: dict[str, MovieTiming]) -> float:
    return movies[moment.movie].seconds(moment.frame + 1)


FORMAT = FileFormat(
    name="eventmeasure",
    title="EventMeasure points",
    summary="points, lengths and 3D points, over each deployment's files.",
    suffixes=(".txt", ".csv"),
    recognises=is_eventmeasure,
    read=read_eventmeasure,
)
