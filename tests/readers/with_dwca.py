"""Prints a Darwin Core Archive's metadata, and its events with their occurrences and measurements."""

import json
import sys

from dwca.read import DwCAReader


def terms(row):
    return {term.rsplit("/", 1)[1]: value for term, value in row.data.items()}


def extension(event, row_type):
    return [terms(row) for row in event.extensions if row.rowtype == row_type]


def event_json(event):
    return terms(event) | {
        "occurrences": extension(event, "http://rs.tdwg.org/dwc/terms/Occurrence"),
        "measurements": extension(event, "http://rs.iobis.org/obis/terms/ExtendedMeasurementOrFact"),
    }


with DwCAReader(sys.argv[1]) as archive:
    found = {
        "core": archive.descriptor.core.type,
        "dataset": {each.tag: " ".join("".join(each.itertext()).split()) for each in archive.metadata[0]},
        "events": list(map(event_json, archive)),
    }
print(json.dumps(found))
