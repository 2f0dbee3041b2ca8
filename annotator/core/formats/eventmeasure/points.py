"""A Points file. An OpCode is a deployment, Frame counts within Filename, and Time runs on in minutes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from annotator.core.annotation import Marking
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.formats.base import MAX_RATE, MIN_RATE, Placement, Reading, Source
from annotator.core.formats.eventmeasure import companions
from annotator.core.formats.eventmeasure.companions import Moment, Movie
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_COUNT, MAX_FRAME, Rows, check_frame
from annotator.core.formats.table import EMPTY_CELLS, Table, header_with, open_table, starts_table

NUMBERS = ("Frame", "Time", "ImageCol", "ImageRow")
REQUIRED = ("OpCode", "Filename", *NUMBERS, "Family", "Genus", "Species", "Number")
ATTRIBUTES = ("Code", "Stage", "Activity", "Comment")
MAX_MOVIES = 100_000
USUAL_RATE = 25.0
_HAS_HEADER = header_with("OpCode", "ImageCol", "ImageRow")


@dataclass
class _Deployment:
    rows: dict[str, Rows] = field(default_factory=lambda: defaultdict(Rows))  # by movie
    moments: set[Moment] = field(default_factory=set)
    period_start: float | None = None  # as the points themselves show it


def recognises(source: Source, head: bytes) -> bool:
    return starts_table(head, _HAS_HEADER)


def read(source: Source, notes: Notes) -> list[Reading]:
    deployments: dict[str, _Deployment] = defaultdict(_Deployment)
    families: dict[str, str] = {}
    with open_table(source, _HAS_HEADER, f"a header with {', '.join(REQUIRED)}") as table:
        columns = [*REQUIRED, *filter(table.has, ("Period", "PeriodTime", *ATTRIBUTES))]
        named: set[tuple[str, str]] = set()
        for cells in table.records(*columns):
            row = {
                name: "" if cell in EMPTY_CELLS else cell for name, cell in zip(columns, cells, strict=True)
            }
            opcode = companions.deployment_name(row["OpCode"])
            named.add((opcode, row["Filename"]))
            if len(named) > MAX_MOVIES:
                raise InputError(f"there are more than {MAX_MOVIES:,} movies")
            _add(row, table, deployments[opcode], families, notes)
    if not deployments:
        raise source.error("there are no points under the header")
    movies, periods = companions.read_movies(source), companions.read_periods(source)
    readings = [
        reading
        # A period with no points is a deployment in which nothing was seen.
        for opcode in dict.fromkeys([*deployments, *periods])
        for reading in _readings(opcode, deployments[opcode], movies[opcode], periods[opcode], notes)
    ]
    uses = Counter(reading.names[1] for reading in readings)
    for reading in readings:
        reading.families = families
        if uses[reading.names[1]] > 1:  # cameras reuse file names
            reading.names = reading.names[:1]
    return readings


def _add(
    row: dict[str, str], table: Table, deployment: _Deployment, families: dict[str, str], notes: Notes
) -> None:
    where, movie = f"line {table.line}", companions.movie_name(row["Filename"])
    frame, minutes, x, y = table.numbers([row[name] for name in NUMBERS], NUMBERS)
    moment = Moment(movie, check_frame(frame), companions.seconds(minutes))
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
    attributes = {name.lower(): row[name] for name in ATTRIBUTES if row.get(name)}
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


def _rate(moments: Sequence[Moment]) -> float | None:
    """Work out the frame rate from frame numbers and their times, or return None.

    It uses the two frames that are furthest apart in any one movie. If no movie has two, it assumes that the
    earliest movie starts the deployment.
    """
    earliest = min(moments, key=lambda moment: moment.seconds)
    first: dict[str, Moment] = {}
    spans = []
    for moment in sorted(moments):
        start = first.setdefault(moment.movie, moment)
        spans.append((moment.frame - start.frame, moment.seconds - start.seconds))
    frames, seconds = max(spans) if max(spans)[0] else (earliest.frame, earliest.seconds)
    return round(frames / seconds, 5) if seconds and MIN_RATE <= frames / seconds <= MAX_RATE else None


def _readings(
    opcode: str,
    deployment: _Deployment,
    movies: dict[str, Movie],
    periods: Sequence[tuple[Moment, Moment | None]],
    notes: Notes,
) -> Iterator[Reading]:
    moments = sorted({*deployment.moments, *(end for period in periods for end in period if end)})
    if unlisted := [moment for moment in moments if moment.movie not in movies]:
        text = "With no MovieSeq file for them, movies' rates and lengths were worked out from the times"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
        found = _rate(moments)
        for name, frame, seconds in unlisted:
            movies.setdefault(name, Movie(max(0.0, seconds - frame / (found or USUAL_RATE)), found))
    spans = [
        (_clock(start, movies), _clock(end._replace(frame=end.frame + 1), movies) if end else None)
        for start, end in periods
    ] or [(deployment.period_start or 0.0, None)]
    ends = [end for _, end in spans if end is not None]
    period = min(start for start, _ in spans), max(ends) if len(ends) == len(spans) else None
    if period[1] is None:
        text = "No Period file says where the analysis ended, so the effort runs to the last point"
        notes.add(text, 1, "deployment", f"OpCode {opcode}")
    last_point = max(_clock(moment._replace(frame=moment.frame + 1), movies) for moment in moments)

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
            yield Reading(
                names=(f"{opcode}/{name}", name),
                rows=deployment.rows[name],
                coverage=looked,
                marking=Marking.PEAKS,
                frame_count=length,
                video_rate=movie.rate,
                placement=Placement(opcode, name, position, movie.start, period),
            )


def _clock(moment: Moment, movies: dict[str, Movie]) -> float:
    movie = movies[moment.movie]
    return movie.start + moment.frame / (movie.rate or USUAL_RATE)
