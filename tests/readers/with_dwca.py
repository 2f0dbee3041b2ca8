"""Prints a Darwin Core Archive's metadata, and its events with their occurrences."""

import json
import sys

from dwca.read import DwCAReader


def terms(row):
    return {term.rsplit("/", 1)[1]: value for term, value in row.data.items()}


with DwCAReader(sys.argv[1]) as archive:
    found = {
        "core": archive.descriptor.core.type,
        "dataset": {each.tag: " ".join("".join(each.itertext()).split()) for each in archive.metadata[0]},
        "events": [{**terms(row), "occurrences": list(map(terms, row.extensions))} for row in archive],
    }
print(json.dumps(found))
