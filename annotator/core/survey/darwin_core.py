"""A Darwin Core Archive: an event for each sample, an occurrence for each taxon, and their measurements.

Tracks are not individuals, since a fish may leave and come back, so the quantity is MaxN.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from uuid import UUID, uuid5
from xml.etree.ElementTree import Element, SubElement

from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.formats.notes import Notes
from annotator.core.survey import eml
from annotator.core.survey.eml import EmlDataset
from annotator.core.survey.maxn_tables import describe_unsettled
from annotator.core.survey.measurement_table import Fact, effort_facts, occurrence_facts
from annotator.core.survey.occurrences import Occurrence, SurveyOccurrences
from annotator.core.survey.samples import SurveySample
from annotator.core.survey.taxa import SurveyTaxon
from annotator.core.wording import format_count

TERMS_URL = "http://rs.tdwg.org/dwc/terms/"
OBIS_URL = "http://rs.iobis.org/obis/terms/"
BASIS = "MachineObservation"  # a camera made the record, whoever then named the fish
DEFAULT_PROTOCOL = "Underwater video, MaxN"
EVENT_TERMS = (
    *("eventID", "fieldNumber", "eventDate", "locality", "decimalLatitude", "decimalLongitude"),
    *("geodeticDatum", "coordinateUncertaintyInMeters", "minimumDepthInMeters", "maximumDepthInMeters"),
    *("samplingProtocol", "sampleSizeValue", "sampleSizeUnit", "samplingEffort", "eventRemarks"),
    *("countryCode", "parentEventID"),  # no event has a parent, but OBIS's checks ask for the column
)
OCCURRENCE_TERMS = (
    *("eventID", "occurrenceID", "basisOfRecord", "eventDate", "decimalLatitude", "decimalLongitude"),
    *("occurrenceStatus", "organismQuantity", "organismQuantityType", "occurrenceRemarks"),
    *("scientificName", "scientificNameID", "identificationQualifier", "verbatimIdentification"),
    *("taxonRank", "kingdom", "family", "vernacularName"),
    *("identifiedBy", "identificationVerificationStatus", "identificationReferences"),
)
MEASUREMENT_TERMS = (
    *("eventID", "occurrenceID", "measurementID", "measurementType", "measurementTypeID"),
    *("measurementUnit", "measurementUnitID", "measurementValue", "measurementValueID"),
    *("measurementAccuracy", "measurementMethod", "measurementRemarks"),
    *("measurementDeterminedBy", "measurementDeterminedDate"),  # empty, since an archive names no annotator
)
_OBIS_TERMS = frozenset(
    {"ExtendedMeasurementOrFact", "measurementTypeID", "measurementValueID", "measurementUnitID"}
)
FILE_NAMES = ("meta.xml", "eml.xml", "event.csv", "occurrence.csv", "extendedmeasurementorfact.csv")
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
UNCONFIRMED_WARNING = "Names that no person has marked, confirmed or checked are PredictedByMachine"
NO_ABSENCES_WARNING = "Absences were not written where people did not watch all the video and name every fish"
_FILL_IN = "Fill that in under Survey, Darwin Core"


def missing_from_dataset(about: EmlDataset) -> list[str]:
    return [words for field, words in REQUIRED_FIELDS.items() if not getattr(about, field).strip()]


def missing_from_sample(sample: SurveySample) -> list[str]:
    has = {
        "date": _event_date(sample),
        "position": None not in (sample.place.latitude, sample.place.longitude),
    }
    return [what for what, known in has.items() if not known]


def write_darwin_core(
    found: SurveyOccurrences,
    species: Mapping[str, SurveyTaxon],
    about: EmlDataset,
    folder: Path,
    notes: Notes,
    *,
    machine: str = "",  # the detectors that made the counts, unless people did
) -> str:
    """Write the files of FILE_NAMES, and say what they hold, such as "3 occurrences and 2 absences"."""
    present = {sample: list(found.present_in(sample)) for sample in found.events}
    absent = {sample: list(found.absent_from(sample)) for sample in found.events}
    meta, description, events, occurrences, measurements = (folder / name for name in FILE_NAMES)
    write_table(events, EVENT_TERMS, (_event_row(sample, species, about) for sample in found.events))
    rows = (_occurrence_rows(each, present[each] + absent[each], about, machine) for each in found.events)
    write_table(occurrences, OCCURRENCE_TERMS, chain.from_iterable(rows))
    rows = (_measurement_rows(each, present[each], about, machine) for each in found.events)
    write_table(measurements, MEASUREMENT_TERMS, chain.from_iterable(rows))
    eml.write_eml(about, found.events, description)
    archive = Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata=description.name)
    _describe_table(SubElement(archive, "core"), "Event", events, "id", EVENT_TERMS)
    for row_type, path, terms in (
        ("Occurrence", occurrences, OCCURRENCE_TERMS),
        ("ExtendedMeasurementOrFact", measurements, MEASUREMENT_TERMS),
    ):
        _describe_table(SubElement(archive, "extension"), row_type, path, "coreid", terms)
    eml.write_xml(archive, meta)

    seen = list(chain.from_iterable(present.values()))
    lengths = sum(len(each.lengths) for each in seen)
    _note_gaps(found, about, notes)
    notes.add("Lengths of fish with no scientific name were left out", found.length_count - lengths, "length")
    if not machine:
        notes.add(UNCONFIRMED_WARNING, sum(not each.by_a_person for each in seen), "occurrence")
        notes.add(
            NO_ABSENCES_WARNING, sum(not found.can_show_absence(each) for each in found.events), "sample"
        )
    others = {"absence": sum(map(len, absent.values())), "length": lengths}
    more = " and ".join(format_count(count, unit) for unit, count in others.items() if count)
    return format_count(len(seen), "occurrence") + f", with {more}," * bool(more)


def _note_gaps(found: SurveyOccurrences, about: EmlDataset, notes: Notes) -> None:
    def listed(names: list[str]) -> str:
        more = len(names) - MAX_NAMES_LISTED
        return ", ".join(names[:MAX_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")

    for what in ("date", "position"):
        if names := [each.name for each in found.events if what in missing_from_sample(each)]:
            notes.add(f"Not ready to publish: there is no {what} for {listed(names)}. {_FILL_IN}")
    if missing := missing_from_dataset(about):
        notes.add(f"Not ready to publish: the data set lacks its {', '.join(missing)}. {_FILL_IN}")
    if found.without_aphia_id:
        notes.add(
            f"OBIS asks for an AphiaID, which the species list lacks for {listed(found.without_aphia_id)}"
        )
    if found.made_up:
        notes.add(
            f"These are not scientific names, and were left out: {listed(found.made_up)}. "
            "Rename them in the species list, or give them a family"
        )
    notes.add("Unidentified fish were left out", sum(None in each.maxns for each in found.events), "sample")


def _term_url(term: str) -> str:
    return (OBIS_URL if term in _OBIS_TERMS else TERMS_URL) + term


def _describe_table(table: Element, row_type: str, path: Path, key: str, terms: Sequence[str]) -> None:
    table.attrib.update(
        rowType=_term_url(row_type),
        encoding="UTF-8",
        fieldsTerminatedBy=",",
        linesTerminatedBy="\\r\\n",
        fieldsEnclosedBy='"',
        ignoreHeaderLines="1",
    )
    SubElement(SubElement(table, "files"), "location").text = path.name
    SubElement(table, key, index="0")
    for index, term in enumerate(terms):
        SubElement(table, "field", index=str(index), term=_term_url(term))


def _event_id(sample: SurveySample, about: EmlDataset) -> UUID:
    """An id that stays the same after a renaming or a new export, so that a portal updates its record."""
    subject = f"video {sample.parts[0].placed.file.id}" if sample.is_video else str(sample.place.id)
    if not sample.parts:  # it holds the lengths of the deployment's image sets
        return uuid5(about.key, f"{subject} pictures")
    # The first period stands for the deployment, so that setting it keeps the id of what was published whole.
    number = sample.period.number
    return uuid5(about.key, subject if number == 1 else f"{subject} period {number}")


def _event_date(sample: SurveySample) -> str:
    return (sample.start_time or sample.date) if sample.parts else sample.place.start


def _event_row(sample: SurveySample, species: Mapping[str, SurveyTaxon], about: EmlDataset) -> list[Cell]:
    place, unsettled = sample.place, describe_unsettled(sample, species)
    search = f"Looked for {sample.scope}. Frames chosen: {sample.selection}."
    size = (round(sample.surveyed / 60, 4), "minute", sample.effort) if sample.surveyed else (None,) * 3
    return [
        *(str(_event_id(sample, about)), sample.name, _event_date(sample), place.site),
        *(place.latitude, place.longitude, "EPSG:4326", about.uncertainty, place.depth, place.depth),
        *(about.protocol or DEFAULT_PROTOCOL, *size),
        (search if sample.surveyed else "Fish were measured, and the footage was not searched for others.")
        + f" Unsettled, until an expert has ruled: {unsettled}." * bool(unsettled),
        *(_country_code(place.columns), None),
    ]


def _country_code(columns: Mapping[str, str]) -> str:
    """The two letters in a deployment's column called Country or Country code."""
    codes = (text for name, text in columns.items() if re.fullmatch(r"country[ _]?(code)?", name.casefold()))
    return next((code.upper() for code in codes if re.fullmatch("[A-Za-z]{2}", code)), "")


def _occurrence_id(event: UUID, occurrence: Occurrence) -> UUID:
    return uuid5(event, occurrence.taxon.name)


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
    sample: SurveySample, occurrences: Sequence[Occurrence], about: EmlDataset, machine: str
) -> Iterator[list[Cell]]:
    people, guides = (
        " | ".join(eml.nonblank_lines(text)) for text in (about.identified_by, about.references)
    )
    by_people = people, "ValidatedByHuman"
    by_machine = f"Shoalmark: {machine}" if machine else "Automatic identification", "PredictedByMachine"
    event, date = _event_id(sample, about), _event_date(sample)
    for each in occurrences:
        name, published = each.taxon.name, each.published
        quantity = (None, None) if each.maxn is None else (each.maxn, "MaxN")
        yield [
            *(str(event), str(_occurrence_id(event, each)), BASIS, date),
            *(sample.place.latitude, sample.place.longitude),
            *("present" if each.is_present else "absent", *quantity),
            *(" ".join(_occurrence_remarks(sample, name)) if each.maxn else "", published.name),
            f"urn:lsid:marinespecies.org:taxname:{published.aphia_id}" if published.aphia_id else None,
            *(published.qualifier, name, published.rank, "Animalia", published.family),
            *(each.taxon.common_name, *(by_people if each.by_a_person else by_machine), guides),
        ]


def _measurement_rows(
    sample: SurveySample, present: Sequence[Occurrence], about: EmlDataset, machine: str
) -> Iterator[list[Cell]]:
    event = _event_id(sample, about)

    def row(fact: Fact, occurrence: UUID | None = None) -> list[Cell]:
        return [
            str(event),
            str(occurrence) if occurrence else None,
            str(uuid5(occurrence or event, f"fact: {fact.key}")),
            *(*fact.kind, fact.value, fact.value_id, fact.accuracy, fact.method, fact.remarks, None, None),
        ]

    yield from map(row, effort_facts(sample, by_detector=bool(machine)))
    for each in present:
        remarks, occurrence = (
            " ".join(_occurrence_remarks(sample, each.taxon.name)),
            _occurrence_id(event, each),
        )
        yield from (row(fact, occurrence) for fact in occurrence_facts(sample, each, remarks))
