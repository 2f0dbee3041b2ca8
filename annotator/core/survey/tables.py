"""The tables of a MaxN export."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from annotator.core.formats.table import Cell, write_table
from annotator.core.survey.samples import Sample, taxa_seen
from annotator.core.survey.taxa import UNIDENTIFIED, Species, richness

NOT_SURVEYED = "NA"
_MAXN = (
    *("deployment", "site", "date", "species", "family", "maxn", "video", "frame", "video_seconds"),
    *("minutes", "first_arrival_minutes", "surveyed_minutes", "period_minutes", "partial", "selection"),
)
_SAMPLES = (
    *("deployment", "video", "site", "date", "latitude", "longitude", "depth"),
    *("surveyed_minutes", "period_minutes", "partial", "looked_for", "selection", "richness"),
)
_STRETCHES = (
    *("deployment", "video", "first_frame", "last_frame"),
    *("method", "stratum", "chance", "plan", "seed"),
)


def write(samples: Sequence[Sample], species: Mapping[str, Species], folder: Path) -> list[Path]:
    taxa, videos = taxa_seen(samples), [video for sample in samples for video in sample.by_video()]
    tables = {
        "maxn.csv": (_MAXN, _seen(samples, species)),
        "samples.csv": (
            (*_SAMPLES, *(taxon or UNIDENTIFIED for taxon in taxa)),
            _matrix(samples, taxa, species),
        ),
        "videos.csv": (_MAXN, _seen(videos, species)),
    }
    if stretches := list(_stretches(samples)):
        tables["stretches.csv"] = (_STRETCHES, iter(stretches))
    for name, (header, rows) in tables.items():
        write_table(folder / name, header, rows)
    return [folder / name for name in tables]


def _minutes(seconds: float) -> float:
    return round(seconds / 60, 4)


def _seen(samples: Sequence[Sample], species: Mapping[str, Species]) -> Iterator[list[Cell]]:
    for sample in samples:
        date, selection = sample.date, sample.selection
        for taxon in taxa_seen([sample]):
            found, known = sample.results[taxon], species.get(taxon or "")
            yield [
                *(sample.place.name, sample.place.site, date),
                *(taxon or UNIDENTIFIED, known.family if known else None, found.maxn),
                *(found.placed.file.name, found.frame, round(found.frame / found.placed.file.rate, 3)),
                *map(_minutes, (found.seconds, found.arrival, sample.surveyed_for(taxon), sample.seconds)),
                *(str(sample.is_partial_for(taxon)).lower(), selection),
            ]


def _matrix(
    samples: Sequence[Sample], taxa: Sequence[str | None], species: Mapping[str, Species]
) -> Iterator[list[Cell]]:
    for sample in samples:
        place = sample.place
        yield [
            *(place.name, sample.name if sample.is_video else None, place.site, sample.date),
            *(place.latitude, place.longitude, place.depth),
            *(_minutes(sample.surveyed), _minutes(sample.seconds), str(sample.is_partial).lower()),
            *(sample.scope, sample.selection),
            richness(sample.results, species) if sample.surveyed else NOT_SURVEYED,
            *(NOT_SURVEYED if (maxn := sample.maxn(taxon)) is None else maxn for taxon in taxa),
        ]


def _stretches(samples: Sequence[Sample]) -> Iterator[list[Cell]]:
    for sample in samples:
        for placed, _, stretches in sample.parts:
            for each in stretches:
                yield [
                    *(sample.place.name, placed.file.name, each.start, each.stop - 1),
                    *(each.method, each.stratum, each.chance, each.plan, each.seed),
                ]
