"""What an import or an export tells its user. Pages, commands and the API all show these."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from annotator.core.formats.notes import counted
from annotator.core.names import Match, Resolution
from annotator.exchange.planning import Plan
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import User

VERDICTS = {
    Match.MISSPELLING: "misspelling",
    Match.NEW: "added to the species list",
    Match.SYNONYM: "synonym or common name",
    Match.NO_SPECIES: "no species",
    Match.CASE: "capitals, spacing or hyphens",
}


class VideoLine(TypedDict):
    id: int
    name: str
    file: str
    ground_truth: int
    objects: int
    tracks: int
    linked: bool  # whether some tracks were made from boxes with no track id
    skipped: int
    frames_covered: int
    is_new: bool  # false when the same work was there already


class NameLine(TypedDict):
    label: str
    name: str | None
    match: str
    verdict: str
    objects: int


class ImportReport(TypedDict):
    summary: str
    videos: list[VideoLine]
    names: list[NameLine]
    warnings: list[str]


class ExportReport(TypedDict):
    summary: str
    warnings: list[str]


def import_report(plan: Plan, author: User, outcomes: Sequence[tuple[GroundTruth, bool]]) -> ImportReport:
    videos = [
        VideoLine(
            id=item.video.pk,
            name=item.video.name,
            file=Path(item.file.source.name).name,
            ground_truth=ground_truth.pk,
            objects=item.annotation.object_count,
            tracks=len(item.annotation.tracks),
            linked=bool(item.reading.rows.untracked),
            skipped=len(item.reading.rows) - item.annotation.object_count,
            frames_covered=len(item.annotation.coverage),
            is_new=is_new,
        )
        for item, (ground_truth, is_new) in zip(plan.items, outcomes, strict=True)
    ]
    names = [
        NameLine(
            label=label,
            name=each.name,
            match=match.value,
            verdict=_verdict(each),
            objects=plan.label_counts[label],
        )
        for match in VERDICTS
        for label, each in sorted(plan.names.items())
        if each.match is match
    ]
    warnings = [
        f"{Path(file.source.name).name}: {line}" for file in plan.files for line in file.notes.lines()
    ]
    return ImportReport(
        summary=_summary(videos, author, plan.options.gold), videos=videos, names=names, warnings=warnings
    )


def _verdict(found: Resolution) -> str:
    return VERDICTS[found.match] + (f"; kept apart from {found.lookalike}" if found.lookalike else "")


def _summary(videos: list[VideoLine], author: User, gold: bool) -> str:
    new = [video for video in videos if video["is_new"]]
    sentences = []
    if new:
        objects, tracks = sum(video["objects"] for video in new), sum(video["tracks"] for video in new)
        sentences.append(
            f"Imported {counted(objects, 'object')} in {counted(tracks, 'track')} "
            f"on {counted(len(new), 'video')}, "
            f"as {author.label}'s {'gold ' if gold else ''}work."
        )
    if skipped := sum(video["skipped"] for video in new):
        sentences.append(f"Skipped {counted(skipped, 'object')} past a video's end.")
    if same := len(videos) - len(new):
        marked = "It now counts as gold" if gold else "Nothing was added there"
        sentences.append(
            f"{author.label} already had exactly this work on {counted(same, 'video')}. {marked}."
        )
    return " ".join(sentences)


def import_lines(report: ImportReport) -> Iterator[str]:
    """The report as a terminal shows it."""
    for line in report["names"]:
        prefix = "Warning: " if line["match"] == Match.NEW else ""
        read_as = f" read as {line['name']!r}" if line["name"] not in (None, line["label"]) else ""
        yield f"{prefix}{line['label']!r}{read_as}: {line['verdict']} ({counted(line['objects'], 'object')})."
    yield from report_lines(report)


def report_lines(report: ImportReport | ExportReport) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in report["warnings"])
    yield report["summary"]
