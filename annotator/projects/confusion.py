"""A confusion matrix, as a shaded table.

    {% confusion_matrix counts title="Players against experts" rows="Experts said" columns="Players said" %}

`counts` maps each (true name, given name) pair to how often it was seen.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import template

register = template.Library()

MOST_NAMES = 24
SHADES = 5


@dataclass(frozen=True)
class Cell:
    given: str
    count: int
    shade: int  # 0 to SHADES, by its share of the row
    right: bool


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[Cell]
    elsewhere: int  # given a name that has no column
    total: int
    share_right: float


@register.inclusion_tag("parts/confusion.html")
def confusion_matrix(
    counts: Mapping[tuple[str, str], int], *, title: str, rows: str, columns: str, most: int = MOST_NAMES
) -> dict[str, Any]:
    """The `most` commonest names are drawn, in one order on both sides, so that the diagonal is agreement."""
    true: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for (truth, guess), count in counts.items():
        true[truth] += count
        given[guess] += count
    names = sorted(true | given, key=lambda name: (-true[name], -given[name], name))[:most]

    def row(name: str) -> Row:
        found = [counts.get((name, other), 0) for other in names]
        cells = [
            Cell(other, count, -(-SHADES * count // true[name]), other == name)
            for other, count in zip(names, found, strict=True)
        ]
        return Row(name, cells, true[name] - sum(found), true[name], counts.get((name, name), 0) / true[name])

    body = [row(name) for name in names if true[name]]
    return {
        "names": names,
        "body": body,
        "any_elsewhere": any(each.elsewhere for each in body),
        "left_out": len(true) - len(body),
        "title": title,
        "rows": rows,
        "columns": columns,
    }
