"""A campaign's count, length and metadata files, as CheckEM and GlobalArchive read them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from annotator.core.annotation import Scope
from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.formats.notes import Notes
from annotator.core.lengths import FishLength, LengthMethod
from annotator.core.survey.groups import column_names
from annotator.core.survey.sample_lengths import SampleLengths, length_unit
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.taxa import SurveyTaxon
from annotator.core.wording import format_count

UNKNOWN, ANY_SPECIES = "Unknown", "spp"
MAX_CAMPAIGN_BYTES = 200
_TAXON = ("family", "genus", "species")
# GlobalArchive's names, and then those that CheckEM's R package reads.
_QUALITY = ("range_mm", "rms_mm", "precision_mm", "range", "rms", "precision")
_METADATA = (
    *("latitude_dd", "longitude_dd", "date_time", "site", "location", "status", "depth_m"),
    *("observer_count", "observer_length", "successful_count", "successful_length"),
)
# CheckEM makes these columns itself, or renames them to one of the above.
_RESERVED = ("campaignid", "opcode", "sample", "period", "latitude", "longitude", "depth")


@dataclass(frozen=True)
class Campaign:
    name: str
    samples: SampleLengths
    species: Mapping[str, SurveyTaxon]
    counters: Mapping[int, Collection[str]]  # the names of those who counted each video, by its id
    people: Mapping[int, str]  # the names of those who measured, by their ids

    def taxon_cells(self, name: str | None) -> tuple[str, str, str]:
        return checkem_taxon(self.species.get(name) or SurveyTaxon(name) if name else None)


def checkem_taxon(taxon: SurveyTaxon | None) -> tuple[str, str, str]:
    """Family, genus and species. A name with no place in these is written whole, as the species."""
    if taxon is None:
        return UNKNOWN, UNKNOWN, ANY_SPECIES
    parsed, family = taxon.parsed, taxon.family or UNKNOWN
    if taxon.name.isalpha() and taxon.name.isupper() and not taxon.family:  # a lab's code, such as SUS
        return taxon.name, taxon.name, taxon.name
    rank = parsed.rank or (taxon.rank if parsed.scientific and not parsed.is_broad else "")
    if parsed.epithet:
        return family, parsed.genus, parsed.epithet
    open_name = re.sub(r"^(spp?)\.? ?(?=\d|$)", r"\1", parsed.qualifier) or ANY_SPECIES
    if rank == "family":
        return parsed.scientific, UNKNOWN, open_name
    if rank == "genus":
        return family, parsed.scientific, open_name
    return family, UNKNOWN, taxon.name


def write_checkem(campaign: Campaign, folder: Path, notes: Notes) -> tuple[list[Path], str]:
    """Returns the files, and what they hold in words."""
    name = _campaign_id(campaign.name)
    by_period = any(sample.place.several_periods for sample in campaign.samples)
    key_header = ("campaignid", "opcode", *["period"] * by_period)
    keys = {
        sample: [name, opcode, *[sample.period_name or "1"] * by_period]
        for sample, opcode in _opcodes(campaign.samples).items()
    }
    counts = [[*keys[each], *row] for each in keys for row in _count_rows(campaign, each, notes)]
    lengths = [(sample, each) for sample, own in campaign.samples.items() for each in own]
    by_scale = sum(each.method == LengthMethod.SCALE for _, each in lengths)
    notes.add("Some lengths are from one camera, as the column measured_by says", by_scale, "length")
    others = _other_columns(list(keys))
    tables = {
        "count": ((*_TAXON, "count"), counts),
        "length": (
            (*_TAXON, "stage", "number", "length_mm", *_QUALITY, *["measured_by"] * bool(by_scale)),
            [
                [*keys[sample], *_length_row(campaign, each), *[each.method.label] * bool(by_scale)]
                for sample, each in lengths
            ],
        ),
        "metadata": (
            (*_METADATA, *others),
            [[*keys[each], *_metadata_row(campaign, each, others, notes)] for each in keys],
        ),
    }
    files = [folder / f"{name}_{kind}.csv" for kind in tables]
    for path, (header, rows) in zip(files, tables.values(), strict=True):
        write_table(path, (*key_header, *header), rows)
    seen = {taxon for each in keys for taxon in each.maxns} | {each.taxon for _, each in lengths}
    unplaced = sorted(each for each in seen if each and campaign.taxon_cells(each)[0] == UNKNOWN)
    text = "CheckEM needs each name's family: give it in the species list, or look it up in WoRMS"
    notes.add(text, len(unplaced), "name", ", ".join(unplaced[:1]))
    measured = Counter(length_unit(each) for _, each in lengths)
    held = [format_count(len(counts), "MaxN value"), format_count(measured["length"], "length")]
    held += [format_count(measured["3D point"], "3D point")] * bool(measured["3D point"])
    return files, f"{', '.join(held[:-1])} and {held[-1]}"


def _campaign_id(name: str) -> str:
    """CheckEM takes the campaign from the files' names."""
    plain = re.sub(r"[^\w.-]+", "-", name).strip(".-")
    return plain.encode()[:MAX_CAMPAIGN_BYTES].decode(errors="ignore") or "campaign"


def _opcodes(samples: Collection[SurveySample]) -> dict[SurveySample, str]:
    """A sample of one video goes by that video's name, after its deployment's if others share it."""
    names = {each: each.parts[0].placed.file.name if each.is_video else each.place.name for each in samples}
    uses = Counter((name, each.period_name) for each, name in names.items())
    return {
        each: f"{each.place.name}/{name}" if each.is_video and uses[name, each.period_name] > 1 else name
        for each, name in names.items()
    }


def _count_rows(campaign: Campaign, sample: SurveySample, notes: Notes) -> Iterator[list[Cell]]:
    """CheckEM would add up two rows of one name, though their fish may be the same."""
    found: dict[tuple[str, str, str], int] = {}
    for taxon, maxn in sample.maxns.items():
        cells = campaign.taxon_cells(taxon)
        text = "Where two names are one to CheckEM, the higher MaxN was kept"
        notes.add(text, cells in found, "value", f"{sample.name}, {' '.join(cells)}")
        found[cells] = max(maxn, found.get(cells, 0))
    return ([*cells, maxn] for cells, maxn in sorted(found.items()))


def _length_row(campaign: Campaign, length: FishLength) -> list[Cell]:
    figures = (length.length_mm, length.range_mm, length.rms_mm, length.precision_mm)
    size, *quality = (None if value is None else round(value, 5) for value in figures)
    return [*campaign.taxon_cells(length.taxon), length.stage, length.number, size, *quality, *quality]


def _clean_name(header: str) -> str:
    """A column's name as CheckEM's readers see it."""
    return re.sub(r"[\W_]+", "_", header).strip("_").casefold()


def _other_columns(samples: Sequence[SurveySample]) -> list[str]:
    names = dict.fromkeys(map(_clean_name, column_names(samples)))
    return [name for name in names if name and name not in (*_METADATA, *_RESERVED)]


def _metadata_row(
    campaign: Campaign, sample: SurveySample, others: Sequence[str], notes: Notes
) -> list[Cell]:
    """The deployment's own columns stand, but a sample with no work here is never called successful.

    CheckEM reads whatever a successful sample lacks as a zero.
    """
    place, lengths, when = sample.place, campaign.samples[sample], _date_time(sample)
    given = {_clean_name(name): text for name, text in place.columns.items() if text}
    counters = {
        name
        for placed, count, _ in sample.parts
        if count
        for name in campaign.counters.get(placed.file.id, ())
    }
    measurers = {campaign.people[pk] for each in lengths for pk in each.people if pk in campaign.people}
    is_empty = bool(sample.surveyed) and not sample.maxns and any(campaign.samples.values())
    row: dict[str, Cell] = {
        **{"observer_count": "; ".join(sorted(counters)), "observer_length": "; ".join(sorted(measurers))},
        **given,
        **{"latitude_dd": place.latitude, "longitude_dd": place.longitude, "depth_m": place.depth},
        **{"date_time": when, "site": place.site},
        "successful_count": given.get("successful_count", "Yes") if sample.surveyed else "No",
        "successful_length": given.get("successful_length", "Yes") if lengths or is_empty else "No",
    }
    for name in ("latitude_dd", "longitude_dd", "date_time", "status", "depth_m"):
        text = f"CheckEM needs {name}: give it in the table of deployments"
        notes.add(text, row.get(name) in (None, ""), "sample", f"sample {sample.name}")
    text = "date_time has no UTC offset: give the deployment a time of day and a time zone"
    notes.add(text, bool(when) and not datetime.fromisoformat(when).tzinfo, "sample", f"sample {sample.name}")
    is_narrow = any(count and count.scope == Scope.LISTED for _, count, _ in sample.parts)
    notes.add("Only listed species were sought, and CheckEM takes others as absent", is_narrow, "sample")
    return [row.get(name) for name in (*_METADATA, *others)]


def _date_time(sample: SurveySample) -> str:
    """When the deployment began, or the sample if it is only a part of one."""
    is_whole = not sample.is_video and not sample.place.several_periods
    if is_whole and "T" in sample.place.start:
        return sample.place.start
    return sample.start_time or sample.date.partition("/")[0] or sample.place.start
