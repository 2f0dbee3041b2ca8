"""EventMeasure's text exports: a Points file, with its Period and MovieSeq files if they are beside it."""

from annotator.core.formats.base import Format
from annotator.core.formats.eventmeasure import points

FORMAT = Format(
    name="eventmeasure",
    title="EventMeasure points",
    summary="points with a species and a number, over each deployment's files.",
    suffixes=(".txt", ".csv"),
    recognises=points.recognises,
    read=points.read,
)
