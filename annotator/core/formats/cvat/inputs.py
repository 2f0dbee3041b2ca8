"""How each attribute is declared to CVAT: as a list to select from, a checkbox, a number or text."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from annotator.core.attribute_exchange import given_values
from annotator.core.attributes import AttributeKind
from annotator.core.formats.attributes import format_attribute, parse_attribute
from annotator.core.formats.cvat.meta import NO_CHOICE, UNSET, WAS_BOX
from annotator.core.formats.interface import ExportClip
from annotator.core.formats.xmlfile import escape_xml, quote_xml

LEAST_MAXIMUM = 1_000_000  # CVAT wants a range for each number, and ours have none


@dataclass(frozen=True)
class CvatInput:
    input_type: str = "text"
    default: str = ""
    values: tuple[str, ...] = ()  # of a number: its minimum, maximum and step

    def declaration_xml(self, name: str, mutable: bool) -> str:
        values = "\n".join(map(escape_xml, self.values))
        return (
            f"<attribute><name>{escape_xml(name)}</name><mutable>{mutable}</mutable>"
            f"<input_type>{self.input_type}</input_type><default_value>{self.default}</default_value>"
            f"<values>{values}</values></attribute>"
        )

    def value_xml(self, name: str, value: Any) -> str:
        text = format_attribute(value)
        # CVAT refuses a file with an empty checkbox, so it gets `false` and a mark that only we read.
        mark = f' {UNSET}="1"' if not text and self.input_type == "checkbox" else ""
        return f"<attribute name={quote_xml(name)}{mark}>{escape_xml(text or self.default)}</attribute>"


def attribute_inputs(clip: ExportClip) -> Mapping[str, CvatInput]:
    """The input for any attribute's name."""
    # An export adds these three of its own accord, so each starts with a value of its kind.
    texts = defaultdict(set, {"count": {"1"}, "score": {"0.5"}, WAS_BOX: {"true"}})
    for _, attributes in given_values([clip.annotation]):
        for name, value in (attributes or {}).items():
            texts[name].add(format_attribute(value))
    defined = clip.attribute_kinds
    inputs = {name: _input_for(seen - {""}, **defined.get(name, {})) for name, seen in texts.items()}
    return defaultdict(CvatInput, inputs)


def _input_for(texts: set[str], kind: str = "", labels: Collection[str] = ()) -> CvatInput:
    """With no `kind`, the values decide. A kind that cannot hold them all gives way to text."""
    if kind == AttributeKind.CHOICE:
        return CvatInput("select", NO_CHOICE, tuple(dict.fromkeys([NO_CHOICE, *labels, *sorted(texts)])))
    values = list(map(parse_attribute, texts))
    types = set(map(type, values))
    if kind in ("", AttributeKind.YES_NO) and types == {bool}:
        return CvatInput("checkbox", "false", ("false",))
    if kind in ("", AttributeKind.NUMBER) and types and types <= {int, float}:
        least, most = math.floor(min(0, *values)), math.ceil(max(LEAST_MAXIMUM, *values))
        return CvatInput("number", "", (str(least), str(most), "0.01" if float in types else "1"))
    return CvatInput()
