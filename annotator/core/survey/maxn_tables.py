"""The tables of a MaxN export."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path

from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.survey.checks import MaxNCheck
from annotator.core.survey.groups import column_names
from annotator.core.survey.samples import UNIDENTIFIED, SurveySample, has_stages, miss_rate, taxa_seen
from annotator.core.survey.taxa import SurveyTaxon, species_richness

NOT_SURVEYED = "NA"
# A table has each of these columns only if some row has a value in it.
_OPTIONAL_COLUMNS = (
    "period",
    "start_time",
    "stage",
    "unsettled",
    "checked",
    "screened_minutes",
    "random_frames",
)
_GOES_WITH = {"checked_by": "checked", "checked_on": "checked", "random_frames_higher": "random_frames"}
_OPTIONAL_TABLES = ("maxn_by_stage.csv", "checks.csv", "stretches.csv")
_MAXN_HEADER = (
    *("deployment", "period", "site", "date", "species", "family", "stage"),
    *("maxn", "video", "frame", "video_seconds"),
    *("minutes", "first_arrival_minutes", "surveyed_minutes", "screened_minutes", "period_minutes"),
    *("partial", "selection"),
    *("unsettled", "checked", "checked_by", "checked_on"),
)
_SAMPLES_HEADER = (
    *("deployment", "period", "video", "site", "date", "start_time", "latitude", "longitude", "depth"),
    *("surveyed_minutes", "screened_minutes", "period_minutes", "partial", "looked_for", "selection"),
    *("random_frames", "random_frames_higher", "unsettled", "checked", "checked_by"),
)
_CHECKS_HEADER = (
    *("deployment", "period", "video", "frame", "species"),
    *("checked", "fish_before", "fish_after", "checked_by", "checked_on"),
)
_STRETCHES_HEADER = (
    *("deployment", "video", "first_frame", "last_frame"),
    *("method", "stratum", "chance", "plan", "seed"),
)


def write_maxn_tables(
    samples: Sequence[SurveySample], species: Mapping[str, SurveyTaxon], folder: Path
) -> list[Path]:
    taxa, videos = taxa_seen(samples), [video for sample in samples for video in sample.by_video()]
    results = ("richness", *(taxon or UNIDENTIFIED for taxon in taxa))
    columns = column_names(samples)
    headings = _distinct_headings(columns, taken=(*_MAXN_HEADER, *_SAMPLES_HEADER, *results))
    tables = {
        "maxn.csv": ((*_MAXN_HEADER, *headings), _maxn_rows(samples, species, columns)),
        "samples.csv": (
            (*_SAMPLES_HEADER, *headings, *results),
            _sample_rows(samples, taxa, species, columns),
        ),
        "videos.csv": ((*_MAXN_HEADER, *headings), _maxn_rows(videos, species, columns)),
    }
    if has_stages(samples):
        staged = [each for sample in samples for each in sample.by_stage.values()]
        tables["maxn_by_stage.csv"] = ((*_MAXN_HEADER, *headings), _maxn_rows(staged, species, columns))
    if checks := list(_check_rows(samples)):
        tables["checks.csv"] = (_CHECKS_HEADER, iter(checks))
    if stretches := list(_stretch_rows(samples)):
        tables["stretches.csv"] = (_STRETCHES_HEADER, iter(stretches))
    for name in _OPTIONAL_TABLES:  # an earlier export's would be read as part of this one
        (folder / name).unlink(missing_ok=True)
    for name, (header, rows) in tables.items():
        write_table(folder / name, *_without_unused_columns(header, list(rows)))
    return [folder / name for name in tables]


def _distinct_headings(columns: Sequence[str], taken: Iterable[str]) -> list[str]:
    """Headings for the deployments' own columns. One called `maxn` becomes `deployment_maxn`."""
    used, headings = {name.casefold() for name in taken}, []
    for name in columns:
        while name.casefold() in used:
            name = f"deployment_{name}"
        used.add(name.casefold())
        headings.append(name)
    return headings


def _without_unused_columns(
    header: Sequence[str], rows: list[list[Cell]]
) -> tuple[list[str], Iterator[list[Cell]]]:
    optional = {name: header.index(name) for name in _OPTIONAL_COLUMNS if name in header}
    unused = {name for name, at in optional.items() if not any(row[at] for row in rows)}
    kept = [_GOES_WITH.get(name, name) not in unused for name in header]
    return list(compress(header, kept)), (list(compress(row, kept)) for row in rows)


def describe_unsettled(sample: SurveySample, species: Mapping[str, SurveyTaxon]) -> str:
    """The sample's unsettled values in words, such as "richness 2 to 3; Coris julis 0 to 1"."""
    named = [(taxon or UNIDENTIFIED, sample.unsettled.get(taxon)) for taxon in taxa_seen([sample])]
    values = [("richness", sample.unsettled_richness(species)), *named]
    return "; ".join(f"{name} {bounds}" for name, bounds in values if bounds)


def _minutes(seconds: float) -> float:
    return round(seconds / 60, 4)


def _maxn_rows(
    samples: Sequence[SurveySample], species: Mapping[str, SurveyTaxon], columns: Sequence[str]
) -> Iterator[list[Cell]]:
    for sample in samples:
        date, selection = sample.date, sample.selection
        for taxon in taxa_seen([sample]):
            known, where = species.get(taxon or ""), list[Cell]([None] * 5)
            if found := sample.results.get(taxon):  # or else it was voted down, and is unsettled
                file = found.placed.file
                where = [file.name, found.frame, round(file.clock.seconds(found.frame), 3)]
                arrival = sample.first_arrival(taxon)
                where += [_minutes(found.seconds), None if arrival is None else _minutes(arrival)]
            yield [
                *(sample.place.name, sample.period_name, sample.place.site, date),
                *(taxon or UNIDENTIFIED, known.family if known else None, sample.stage),
                *(_maxn_cell(sample, taxon), *where),
                *map(_minutes, (sample.surveyed_for(taxon), sample.screened, sample.seconds)),
                *(str(sample.is_partial_for(taxon)).lower(), selection, str(sample.unsettled.get(taxon, ""))),
                *_check_cells(sample.check_of(taxon)),
                *map(sample.place.columns.get, columns),
            ]


def _check_cells(found: MaxNCheck | None) -> list[Cell]:
    if found is None:
        return [None] * 3
    if not found.vouches:  # so that a name in the table always stands behind the value beside it
        return [found.status, None, None]
    return [found.status, found.check.checker, found.check.date]


def _check_rows(samples: Sequence[SurveySample]) -> Iterator[list[Cell]]:
    """Every check that was not taken back, including those of frames that no longer have a MaxN."""
    for sample in samples:
        for placed, count, _ in sample.parts:
            for each in count.checks if count else ():
                if placed.window.clip([(each.frame, each.frame + 1)]):
                    yield [
                        *(sample.place.name, sample.period_name, placed.file.name, each.frame),
                        *(each.taxon or UNIDENTIFIED, each.verdict.value, each.before, each.count()),
                        *(each.checker, each.date),
                    ]


def _maxn_cell(sample: SurveySample, taxon: str | None) -> Cell:
    return NOT_SURVEYED if (maxn := sample.maxn(taxon)) is None else maxn


def _sample_rows(
    samples: Sequence[SurveySample],
    taxa: Sequence[str | None],
    species: Mapping[str, SurveyTaxon],
    columns: Sequence[str],
) -> Iterator[list[Cell]]:
    for sample in samples:
        place, video = sample.place, sample.parts[0].placed.file.name if sample.is_video else None
        misses = miss_rate([sample])
        yield [
            *(place.name, sample.period_name, video, place.site, sample.date, sample.start_time),
            *(place.latitude, place.longitude, place.depth),
            *map(_minutes, (sample.surveyed, sample.screened, sample.seconds)),
            *(str(sample.is_partial).lower(), sample.scope, sample.selection),
            *(misses.frames, misses.higher, describe_unsettled(sample, species)),
            f"{len(sample.checked)} of {len(sample.maxns)}" if sample.checked else None,
            "; ".join(sample.checkers),
            *map(place.columns.get, columns),
            species_richness(sample.results, species) if sample.surveyed else NOT_SURVEYED,
            *(_maxn_cell(sample, taxon) for taxon in taxa),
        ]


def _stretch_rows(samples: Sequence[SurveySample]) -> Iterator[list[Cell]]:
    # A video that is in several periods has its stretches listed once.
    videos = {part.placed.file.id: (sample.place, part) for sample in samples for part in sample.parts}
    for place, (placed, _, stretches) in videos.values():
        for each in stretches:
            yield [
                *(place.name, placed.file.name, each.start, each.stop - 1),
                *(each.method, each.stratum, each.chance, each.plan, each.seed),
            ]
