"""The tables of a MaxN export."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.survey.samples import UNIDENTIFIED, SurveySample, SurveyTaxon, species_richness, taxa_seen

NOT_SURVEYED = "NA"
UNSETTLED = "unsettled"  # a column that a table has only while disputes could change one of its values
_MAXN_HEADER = (
    *("deployment", "site", "date", "species", "family", "maxn", "video", "frame", "video_seconds"),
    *("minutes", "first_arrival_minutes", "surveyed_minutes", "period_minutes", "partial", "selection"),
    UNSETTLED,
)
_SAMPLES_HEADER = (
    *("deployment", "video", "site", "date", "latitude", "longitude", "depth"),
    *("surveyed_minutes", "period_minutes", "partial", "looked_for", "selection", UNSETTLED, "richness"),
)
_STRETCHES_HEADER = (
    *("deployment", "video", "first_frame", "last_frame"),
    *("method", "stratum", "chance", "plan", "seed"),
)


def write_maxn_tables(
    samples: Sequence[SurveySample], species: Mapping[str, SurveyTaxon], folder: Path
) -> list[Path]:
    taxa, videos = taxa_seen(samples), [video for sample in samples for video in sample.by_video()]
    tables = {
        "maxn.csv": (_MAXN_HEADER, _maxn_rows(samples, species)),
        "samples.csv": (
            (*_SAMPLES_HEADER, *(taxon or UNIDENTIFIED for taxon in taxa)),
            _sample_rows(samples, taxa, species),
        ),
        "videos.csv": (_MAXN_HEADER, _maxn_rows(videos, species)),
    }
    if stretches := list(_stretch_rows(samples)):
        tables["stretches.csv"] = (_STRETCHES_HEADER, iter(stretches))
    for name, (header, rows) in tables.items():
        write_table(folder / name, *_without_empty_column(UNSETTLED, header, list(rows)))
    return [folder / name for name in tables]


def _without_empty_column(
    name: str, header: Sequence[str], rows: list[list[Cell]]
) -> tuple[Sequence[str], list[list[Cell]]]:
    if name not in header or any(row[header.index(name)] for row in rows):
        return header, rows
    at = header.index(name)
    return [*header[:at], *header[at + 1 :]], [row[:at] + row[at + 1 :] for row in rows]


def describe_unsettled(sample: SurveySample, species: Mapping[str, SurveyTaxon]) -> str:
    """The sample's unsettled values in words, such as "richness 2 to 3; Coris julis 0 to 1"."""
    named = [(taxon or UNIDENTIFIED, sample.unsettled.get(taxon)) for taxon in taxa_seen([sample])]
    values = [("richness", sample.unsettled_richness(species)), *named]
    return "; ".join(f"{name} {bounds}" for name, bounds in values if bounds)


def _minutes(seconds: float) -> float:
    return round(seconds / 60, 4)


def _maxn_rows(samples: Sequence[SurveySample], species: Mapping[str, SurveyTaxon]) -> Iterator[list[Cell]]:
    for sample in samples:
        date, selection = sample.date, sample.selection
        for taxon in taxa_seen([sample]):
            known, where = species.get(taxon or ""), list[Cell]([None] * 5)
            if found := sample.results.get(taxon):  # or else it was voted down, and is unsettled
                file = found.placed.file
                where = [file.name, found.frame, round(found.frame / file.rate, 3)]
                where += map(_minutes, (found.seconds, found.arrival))
            yield [
                *(sample.place.name, sample.place.site, date),
                *(taxon or UNIDENTIFIED, known.family if known else None, _maxn_cell(sample, taxon), *where),
                *map(_minutes, (sample.surveyed_for(taxon), sample.seconds)),
                *(str(sample.is_partial_for(taxon)).lower(), selection, str(sample.unsettled.get(taxon, ""))),
            ]


def _maxn_cell(sample: SurveySample, taxon: str | None) -> Cell:
    return NOT_SURVEYED if (maxn := sample.maxn(taxon)) is None else maxn


def _sample_rows(
    samples: Sequence[SurveySample], taxa: Sequence[str | None], species: Mapping[str, SurveyTaxon]
) -> Iterator[list[Cell]]:
    for sample in samples:
        place = sample.place
        yield [
            *(place.name, sample.name if sample.is_video else None, place.site, sample.date),
            *(place.latitude, place.longitude, place.depth),
            *(_minutes(sample.surveyed), _minutes(sample.seconds), str(sample.is_partial).lower()),
            *(sample.scope, sample.selection, describe_unsettled(sample, species)),
            species_richness(sample.results, species) if sample.surveyed else NOT_SURVEYED,
            *(_maxn_cell(sample, taxon) for taxon in taxa),
        ]


def _stretch_rows(samples: Sequence[SurveySample]) -> Iterator[list[Cell]]:
    for sample in samples:
        for placed, _, stretches in sample.parts:
            for each in stretches:
                yield [
                    *(sample.place.name, placed.file.name, each.start, each.stop - 1),
                    *(each.method, each.stratum, each.chance, each.plan, each.seed),
                ]
