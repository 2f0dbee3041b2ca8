"""A data set's description, in GBIF's profile (1.1) of the Ecological Metadata Language."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from uuid import UUID
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from annotator.core.survey.samples import SurveySample

LICENCES = {  # the three that GBIF and OBIS accept
    "CC0-1.0": ("Public Domain (CC0 1.0)", "http://creativecommons.org/publicdomain/zero/1.0/legalcode"),
    "CC-BY-4.0": (
        "Creative Commons Attribution (CC-BY) 4.0 License",
        "http://creativecommons.org/licenses/by/4.0/legalcode",
    ),
    "CC-BY-NC-4.0": (
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
        "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
    ),
}
_EML = "eml://ecoinformatics.org/eml-2.1.1"
_TYPES = "http://rs.gbif.org/vocabulary/gbif/dataset_type.xml"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class EmlDataset:
    key: UUID  # every identifier in the archive derives from it
    published: date
    title: str = ""
    description: str = ""
    publisher: str = ""
    licence: str = ""
    creators: str = ""  # one on each line
    contact: str = ""
    email: str = ""
    identified_by: str = ""  # one on each line
    references: str = ""
    protocol: str = ""
    uncertainty: float | None = None  # of positions, in metres


def nonblank_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def write_xml(root: Element, path: Path) -> None:
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add_element(parent: Element, path: str, text: object = "", **attributes: str) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = _NOT_XML.sub(" ", str(text))
    parent.attrib.update(attributes)
    return parent


def _add_party(parent: Element, role: str, person: str, organisation: str, email: str = "") -> Element:
    party = SubElement(parent, role)
    if person:
        family, _, given = (part.strip() for part in person.partition(","))
        name = SubElement(party, "individualName")
        if given:
            _add_element(name, "givenName", given)
        _add_element(name, "surName", family)
    if organisation:
        _add_element(party, "organizationName", organisation)
    if email:
        _add_element(party, "electronicMailAddress", email)
    return party


def write_eml(about: EmlDataset, samples: Sequence[SurveySample], path: Path) -> None:
    """Write eml.xml. The schema fixes the order of the elements."""
    root = Element(
        "eml:eml",
        {
            "xmlns:eml": _EML,
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:schemaLocation": f"{_EML} http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd",
            "packageId": str(about.key),
            "system": "http://gbif.org",
            "scope": "system",
        },
    )
    dataset = SubElement(root, "dataset")
    _add_element(dataset, "title", about.title)
    for person in nonblank_lines(about.creators) or [""]:
        _add_party(dataset, "creator", person, "" if person else about.publisher)
    _add_party(dataset, "metadataProvider", about.contact, about.publisher, about.email)
    _add_element(_add_party(dataset, "associatedParty", "", about.publisher), "role", "publisher")
    _add_element(dataset, "pubDate", about.published.isoformat())
    abstract = SubElement(dataset, "abstract")
    for paragraph in nonblank_lines(about.description) or [""]:
        _add_element(abstract, "para", paragraph)
    kind = _add_element(dataset, "keywordSet")
    _add_element(kind, "keyword", "Samplingevent")
    _add_element(kind, "keywordThesaurus", f"GBIF Dataset Type Vocabulary: {_TYPES}")
    if about.licence:
        title, url = LICENCES[about.licence]
        rights = _add_element(dataset, "intellectualRights/para", "This work is licensed under a ")
        _add_element(_add_element(rights, "ulink", url=url), "citetitle", title)
    _add_coverage(dataset, samples)
    _add_party(dataset, "contact", about.contact, about.publisher, about.email)
    write_xml(root, path)


def longitude_span(longitudes: Sequence[float]) -> tuple[float, float]:
    """The west and east sides of the narrowest box that holds them all. Across 180°, west is the greater."""
    ordered = sorted(longitudes)
    gaps = [(ordered[0] + 360 - ordered[-1], ordered[0], ordered[-1])]
    gaps += [(after - before, after, before) for before, after in pairwise(ordered)]
    _, west, east = max(gaps, key=lambda gap: gap[0])
    return west, east


def _add_coverage(dataset: Element, samples: Sequence[SurveySample]) -> None:
    coverage = Element("coverage")
    north = [each.place.latitude for each in samples if each.place.latitude is not None]
    east = [each.place.longitude for each in samples if each.place.longitude is not None]
    if north and east:
        area = _add_element(coverage, "geographicCoverage")
        _add_element(area, "geographicDescription", "The box that holds every camera's position")
        box = _add_element(area, "boundingCoordinates")
        west_side, east_side = longitude_span(east)
        sides = {"west": west_side, "east": east_side, "north": max(north), "south": min(north)}
        for side, degrees in sides.items():
            _add_element(box, f"{side}BoundingCoordinate", f"{degrees:.6f}")
    days = [when.date().isoformat() for each in samples for when in each.dates]
    days += [each.place.start[:10] for each in samples if each.place.start and not each.parts]
    if days:
        span = _add_element(coverage, "temporalCoverage/rangeOfDates")
        _add_element(span, "beginDate/calendarDate", min(days))
        _add_element(span, "endDate/calendarDate", max(days))
    if len(coverage):
        dataset.append(coverage)
