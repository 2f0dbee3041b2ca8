"""Named values on an object, for formats that have no other place for its count, score or occlusion."""

import math
import re
from typing import Any

import msgspec

from annotator.core.annotation import MAX_COUNT
from annotator.core.formats.jsonfile import check_storable
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import SCORES_DROPPED_NOTE

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?")


def parse_attribute(text: str) -> Any:
    """Read an attribute's text as a boolean or a number if it looks like one, such as `true` or `2.5`.

    `007` stays text, because as a number it would not be written back the same.
    """
    return msgspec.json.decode(text) if _JSON_SCALAR.fullmatch(text) else text


def format_attribute(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def extract_object_fields(attributes: dict[str, Any]) -> dict[str, Any]:
    """Turn attributes into keyword arguments for adding an object to the rows.

    An object has its own fields for count, occlusion and score, so those are taken out of `attributes`.
    """
    if not attributes:
        return {}
    fields: dict[str, Any] = {"attributes": attributes}
    count, score = attributes.get("count", ""), attributes.get("score", "")
    if type(count) in (int, float) and 1 <= count <= MAX_COUNT and not count % 1:
        fields["count"] = int(attributes.pop("count"))
    if type(attributes.get("occluded")) is bool:
        fields["occluded"] = attributes.pop("occluded")
    if type(score) in (int, float) and 0 <= score <= 1:
        fields["certainty"] = attributes.pop("score")
    check_storable(attributes)
    return fields


def score_to_certainty(score: float, notes: Notes, where: str) -> float:
    """The certainty for a score, or NaN. VIAME and DIVE give 1 to whatever a person drew, so 1 is NaN."""
    if not 0 <= score <= 1:
        notes.add(SCORES_DROPPED_NOTE, 1, "object", where)
    return score if 0 <= score < 1 else math.nan
