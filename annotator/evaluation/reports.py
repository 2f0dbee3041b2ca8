"""Scores as JSON, and that JSON as tables for a terminal, a spreadsheet or a page. The warnings that go with
the scores are here too, so that the command and the browser use the same words.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any

from annotator.core.annotation import Annotation, Scope
from annotator.core.formats.notes import Notes
from annotator.core.metrics.scores import RunScores
from annotator.core.metrics.tracking import MAX_TRACKS, TrackingScores
from annotator.exchange.reader import ParsedFile

Json = dict[str, Any]

SCORE_COLUMNS = {
    "true": "True boxes",
    "given": "Run's boxes",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "AP",
    "cs": "CS",
    "ncs": "NCS",
}
TRACKING_COLUMNS = {"mota": "MOTA", "idf1": "IDF1", "hota": "HOTA"}


def scores_json(scores: RunScores) -> Json:
    def flat(summary: Json) -> Json:
        tracking = summary.pop("tracking") or dict.fromkeys(field.name for field in fields(TrackingScores))
        return summary | tracking

    report = flat(asdict(scores))
    del report["untracked"]  # a note names them
    return report | {
        "videos": {name: flat(video) for name, video in report["videos"].items()},
        "curve": [point._asdict() for point in scores.curve],
        "confusion": [{"truth": true, "run": given, "boxes": n} for true, given, n in scores.confusion],
    }


def format_score(value: float | None) -> str:
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4f}"


def terminal_lines(report: Json) -> Iterator[str]:
    yield from _format_table("Overall", _overall_rows(report), SCORE_COLUMNS)
    yield ""
    rest = {"box_overlap": "Box IoU", "contour_overlap": "Contour IoU", "mean_average_precision": "mAP"}
    yield "   ".join(
        f"{label} {format_score(report[key])}" for key, label in (TRACKING_COLUMNS | rest).items()
    )
    if false := report["false_species"]:
        yield "False species: " + ", ".join(f"{name} ({boxes:,})" for name, boxes in false.items())
    for title, rows, columns in (
        ("Species", report["species"], SCORE_COLUMNS),
        ("Video", report["videos"], SCORE_COLUMNS | TRACKING_COLUMNS),
    ):
        if rows:
            yield ""
            yield from _format_table(title, rows, columns)


def spreadsheet_rows(report: Json) -> Iterator[list[Any]]:
    columns = SCORE_COLUMNS | TRACKING_COLUMNS
    yield ["Level", "Name", *columns.values()]
    for level, rows in (
        ("overall", _overall_rows(report)),
        ("species", report["species"]),
        ("video", report["videos"]),
    ):
        yield from ([level, name, *map(row.get, columns)] for name, row in rows.items())


def _overall_rows(report: Json) -> dict[str, Json]:
    counting = {key: report[key] for key in ("cs", "ncs")}
    return {
        "Species aside": report | dict.fromkeys(counting),
        "With species": report["with_species"] | counting,
    }


def _format_table(title: str, rows: Mapping[str, Json], columns: Mapping[str, str]) -> Iterator[str]:
    lines = [
        [title, *columns.values()],
        *([name, *(format_score(row[key]) for key in columns)] for name, row in rows.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *cells in lines:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


LINKED_BOXES_WARNING = (
    "Boxes with no track id were linked by overlap, and the tracking scores rest on those links"
)


def add_file_notes(file: ParsedFile, notes: Notes) -> None:
    """Pass on the warnings from reading a file, each under the file's name."""
    for line in file.notes.lines():
        notes.add(f"{file.source.name}: {line.removesuffix('.')}")


def note_scope(truth: Annotation, notes: Notes) -> None:
    text = "The truth marks only fish whose species is clear, so some false boxes may be real fish"
    notes.add(text, truth.scope == Scope.IDENTIFIABLE, "video")
    text = "The truth marks only some species, so boxes named as any other were left out"
    notes.add(text, truth.scope == Scope.LISTED, "video")


def note_scores(scores: RunScores, notes: Notes) -> None:
    for name in scores.untracked:
        text = f"There are no tracking scores where more than {MAX_TRACKS:,} tracks pass without a break"
        notes.add(text, scores.videos[name].true > 0, "video", name)
    notes.add("The truth has no fish, so every score is 0", not scores.true)
    notes.add(
        "The run names no species, so its NCS is 0",
        scores.cs is not None and scores.given > 0 and not any(given for _, given, _ in scores.confusion),
    )
