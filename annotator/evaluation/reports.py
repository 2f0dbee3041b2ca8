"""Scores as JSON, and that JSON as tables for a terminal, a spreadsheet or a page."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any

from annotator.core.metrics.scores import Scores
from annotator.core.metrics.tracking import Tracking

Json = dict[str, Any]

COLUMNS = {
    "true": "True boxes",
    "given": "Run's boxes",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "AP",
    "cs": "CS",
    "ncs": "NCS",
}
TRACKING = {"mota": "MOTA", "idf1": "IDF1", "hota": "HOTA"}


def as_json(scores: Scores) -> Json:
    def flat(summary: Json) -> Json:
        tracking = summary.pop("tracking") or dict.fromkeys(field.name for field in fields(Tracking))
        return summary | tracking

    report = flat(asdict(scores))
    return report | {
        "videos": {name: flat(video) for name, video in report["videos"].items()},
        "curve": [point._asdict() for point in scores.curve],
        "confusion": [{"truth": true, "run": given, "boxes": n} for true, given, n in scores.confusion],
    }


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def as_lines(report: Json) -> Iterator[str]:
    yield from _table("Overall", _overall(report), COLUMNS)
    yield ""
    rest = {"box_overlap": "Box IoU", "contour_overlap": "Contour IoU", "mean_average_precision": "mAP"}
    yield "   ".join(f"{label} {figure(report[key])}" for key, label in (TRACKING | rest).items())
    if false := report["false_species"]:
        yield "False species: " + ", ".join(f"{name} ({boxes:,})" for name, boxes in false.items())
    for title, rows, columns in (
        ("Species", report["species"], COLUMNS),
        ("Video", report["videos"], COLUMNS | TRACKING),
    ):
        if rows:
            yield ""
            yield from _table(title, rows, columns)


def as_rows(report: Json) -> Iterator[list[Any]]:
    columns = COLUMNS | TRACKING
    yield ["Level", "Name", *columns.values()]
    for level, rows in (
        ("overall", _overall(report)),
        ("species", report["species"]),
        ("video", report["videos"]),
    ):
        yield from ([level, name, *map(row.get, columns)] for name, row in rows.items())


def _overall(report: Json) -> dict[str, Json]:
    counting = {key: report[key] for key in ("cs", "ncs")}
    return {
        "Species aside": report | dict.fromkeys(counting),
        "With species": report["with_species"] | counting,
    }


def _table(title: str, rows: Mapping[str, Json], columns: Mapping[str, str]) -> Iterator[str]:
    lines = [
        [title, *columns.values()],
        *([name, *(figure(row[key]) for key in columns)] for name, row in rows.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *cells in lines:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
