"""A Darwin Core Archive: an event for each sample, and an occurrence for each taxon in it.

Tracks are not individuals, since a fish may leave and come back, so the quantity is MaxN.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from uuid import UUID, uuid5
from xml.etree.ElementTree import Element, SubElement

from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.formats.notes import Notes
from annotator.core.survey import eml
from annotator.core.survey.eml import EmlDataset
from annotator.core.survey.maxn_tables import describe_unsettled
from annotator.core.survey.samples import SurveySample, SurveyTaxon, taxa_seen

TERMS_URL = "http://rs.tdwg.org/dwc/terms/"
BASIS = "MachineObservation"  # a camera made the record, whoever then named the fish
DEFAULT_PROTOCOL = "Underwater video, MaxN"
EVENT_TERMS = (
    *("eventID", "fieldNumber", "eventDate", "locality", "decimalLatitude", "decimalLongitude"),
    *("geodeticDatum", "coordinateUncertaintyInMeters", "minimumDepthInMeters", "maximumDepthInMeters"),
    *("samplingProtocol", "sampleSizeValue", "sampleSizeUnit", "samplingEffort", "eventRemarks"),
)
OCCURRENCE_TERMS = (
    *("eventID", "occurrenceID", "basisOfRecord", "eventDate", "decimalLatitude", "decimalLongitude"),
    *("occurrenceStatus", "organismQuantity", "organismQuantityType", "occurrenceRemarks"),
    *("scientificName", "scientificNameID", "identificationQualifier", "verbatimIdentification"),
    *("taxonRank", "kingdom", "family", "vernacularName"),
    *("identifiedBy", "identificationVerificationStatus", "identificationReferences"),
)
REQUIRED_FIELDS = {
    "title": "title",
    "description": "description",
    "publisher": "publisher",
    "licence": "licence",
    "creators": "creators",
    "contact": "contact",
    "email": "contact's email",
    "identified_by": "who identified the fish",
    "references": "identification guides",
}
MAX_NAMES_LISTED = 20
_FILL_IN = "Fill that in under Survey, Darwin Core"


def missing_from_dataset(about: EmlDataset) -> list[str]:
    return [words for field, words in REQUIRED_FIELDS.items() if not getattr(about, field).strip()]


def missing_from_sample(sample: SurveySample) -> list[str]:
    has = {"date": sample.dates, "position": None not in (sample.place.latitude, sample.place.longitude)}
    return [what for what, known in has.items() if not known]


def write_darwin_core(
    samples: Sequence[SurveySample],
    species: Mapping[str, SurveyTaxon],
    about: EmlDataset,
    folder: Path,
    notes: Notes,
    *,
    machine: str = "",  # the detectors that made the counts, unless people did
) -> list[Path]:
    events = [sample for sample in samples if sample.surveyed]
    _note_gaps(events, species, about, notes)
    notes.add("Samples that were not surveyed were left out", len(samples) - len(events), "sample")
    paths = [folder / name for name in ("meta.xml", "eml.xml", "event.csv", "occurrence.csv")]
    write_table(paths[2], EVENT_TERMS, (_event_row(sample, species, about) for sample in events))
    write_table(paths[3], OCCURRENCE_TERMS, _occurrence_rows(events, species, about, machine))
    eml.write_eml(about, events, paths[1])
    archive = Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata=paths[1].name)
    _describe_table(SubElement(archive, "core"), "Event", paths[2], "id", EVENT_TERMS)
    _describe_table(SubElement(archive, "extension"), "Occurrence", paths[3], "coreid", OCCURRENCE_TERMS)
    eml.write_xml(archive, paths[0])
    return paths


def _note_gaps(
    events: Sequence[SurveySample], species: Mapping[str, SurveyTaxon], about: EmlDataset, notes: Notes
) -> None:
    def listed(names: list[str]) -> str:
        more = len(names) - MAX_NAMES_LISTED
        return ", ".join(names[:MAX_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")

    for what in ("date", "position"):
        if names := [each.name for each in events if what in missing_from_sample(each)]:
            notes.add(f"Not ready to publish: there is no {what} for {listed(names)}. {_FILL_IN}")
    if missing := missing_from_dataset(about):
        notes.add(f"Not ready to publish: the data set lacks its {', '.join(missing)}. {_FILL_IN}")
    if names := [n for n in taxa_seen(events) if n and not (n in species and species[n].aphia_id)]:
        notes.add(f"OBIS asks for an AphiaID, which the species list lacks for {listed(names)}")
    notes.add("Unidentified fish were left out", sum(None in each.results for each in events), "sample")


def _describe_table(table: Element, row_type: str, path: Path, key: str, terms: Sequence[str]) -> None:
    table.attrib.update(
        rowType=TERMS_URL + row_type,
        encoding="UTF-8",
        fieldsTerminatedBy=",",
        linesTerminatedBy="\\r\\n",
        fieldsEnclosedBy='"',
        ignoreHeaderLines="1",
    )
    SubElement(SubElement(table, "files"), "location").text = path.name
    SubElement(table, key, index="0")
    for index, term in enumerate(terms):
        SubElement(table, "field", index=str(index), term=TERMS_URL + term)


def _event_id(sample: SurveySample, about: EmlDataset) -> UUID:
    """An id that stays the same after a renaming or a new export, so that a portal updates its record."""
    subject = f"video {sample.parts[0].placed.file.id}" if sample.is_video else str(sample.place.id)
    # The first period stands for the deployment, so that setting it keeps the id of what was published whole.
    number = sample.period.number
    return uuid5(about.key, subject if number == 1 else f"{subject} period {number}")


def _event_row(sample: SurveySample, species: Mapping[str, SurveyTaxon], about: EmlDataset) -> list[Cell]:
    place, unsettled = sample.place, describe_unsettled(sample, species)
    return [
        *(str(_event_id(sample, about)), sample.name, sample.start_time or sample.date, place.site),
        *(place.latitude, place.longitude, "EPSG:4326", about.uncertainty, place.depth, place.depth),
        *(about.protocol or DEFAULT_PROTOCOL, round(sample.surveyed / 60, 4), "minute", sample.effort),
        f"Looked for {sample.scope}. Frames chosen: {sample.selection}."
        + f" Unsettled, until an expert has ruled: {unsettled}." * bool(unsettled),
    ]


def _occurrence_remarks(sample: SurveySample, name: str) -> Iterator[str]:
    if sample.rests_on_screening:
        yield "A lower bound: a person counted only some frames, to which a detector guided them."
    elif sample.is_partial_for(name):
        yield "A lower bound: only part of the video was searched."
    if name in sample.unsettled:
        yield f"Unsettled: it may be {sample.unsettled[name]}."
    if stages := sample.stages_of(name):  # they peak on different frames, so they are no parts of the MaxN
        yield f"MaxN by life stage: {', '.join(f'{each.stage} {each.maxns[name]}' for each in stages)}."
    if (found := sample.check_of(name)) and found.vouches:
        yield f"MaxN checked by a second person on {found.check.date}."  # an archive is public, so no name


def _occurrence_rows(
    events: Sequence[SurveySample], species: Mapping[str, SurveyTaxon], about: EmlDataset, machine: str
) -> Iterator[list[Cell]]:
    people, guides = (
        " | ".join(eml.nonblank_lines(text)) for text in (about.identified_by, about.references)
    )
    named_by = (f"Shoalmark: {machine}", "PredictedByMachine") if machine else (people, "ValidatedByHuman")
    for sample in events:
        event, date = _event_id(sample, about), sample.start_time or sample.date
        for name in (name for name in taxa_seen([sample]) if name and name in sample.maxns):
            taxon = species.get(name) or SurveyTaxon(name)
            remarks = _occurrence_remarks(sample, name)
            yield [
                *(str(event), str(uuid5(event, name)), BASIS, date),
                *(sample.place.latitude, sample.place.longitude),
                *(
                    "present",
                    sample.results[name].maxn,
                    "MaxN",
                    " ".join(remarks),
                    taxon.parsed.scientific or name,
                ),
                f"urn:lsid:marinespecies.org:taxname:{taxon.aphia_id}" if taxon.aphia_id else None,
                *(
                    taxon.parsed.qualifier,
                    name,
                    taxon.parsed.rank,
                    "Animalia",
                    taxon.family,
                    taxon.common_name,
                ),
                *(*named_by, guides),
            ]
