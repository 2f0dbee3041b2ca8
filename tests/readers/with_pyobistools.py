"""Prints what OBIS's checks find in a folder of Darwin Core tables. None of these uses the network."""

import json
import sys
from pathlib import Path

import pandas as pd
from pyobistools.validation.check_eventids import check_eventids, check_extension_eventids
from pyobistools.validation.check_fields import check_fields
from pyobistools.validation.check_measurementids import check_measurementids
from pyobistools.validation.check_occurrence_core_and_extension import check_occurrence_core_and_extension

events, occurrences, facts = (
    pd.read_csv(Path(sys.argv[1]) / f"{name}.csv", dtype=str)
    for name in ("event", "occurrence", "extendedmeasurementorfact")
)
results = {
    "events": [check_fields(events, "error", "event_core"), check_eventids(events)],
    "occurrences": [
        check_fields(occurrences, "error", "occurrence_extension"),
        check_occurrence_core_and_extension(occurrences),
        check_extension_eventids(events, occurrences),
    ],
    "measurements": [
        check_fields(facts, "error", "extended_measurement_or_fact_extension"),
        check_measurementids(facts),
        check_extension_eventids(events, facts),
        check_extension_eventids(occurrences, facts.dropna(subset="occurrenceID"), "occurrenceID"),
    ],
}
print(json.dumps({table: sorted(set(pd.concat(found)["message"])) for table, found in results.items()}))
