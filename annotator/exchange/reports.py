"""What an import or an export tells its user. Pages, commands and the API all show these."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict

from annotator.core.annotation import Annotation, Marking
from annotator.core.consensus.marks import MarkingPattern
from annotator.core.species_names import NameMatch, ResolvedName
from annotator.core.survey.sample_lengths import length_unit
from annotator.core.wording import format_count
from annotator.exchange.planner import ImportPlan
from annotator.groundtruth.models import GroundTruth
from annotator.videos.models import SPLITS, Video

DETECTOR_AUTHOR = "a detector"
MATCH_LABELS = {
    NameMatch.MISSPELLING: "misspelling",
    NameMatch.NEW: "added to the species list",
    NameMatch.SYNONYM: "synonym or common name",
    NameMatch.NO_SPECIES: "no species",
    NameMatch.CASE: "capitals, spacing or hyphens",
    NameMatch.EXACT: "as listed",
}


class ImportedVideoLine(TypedDict):
    id: int | None  # a preview has none for a video that is yet to be added
    name: str
    kind: str  # "video", "image sequence" or "image set"
    pictures: int  # that the import adds to it
    file: str
    format: str
    author: str
    worked: str  # how the marks look to have been made, where that is not every fish on every frame
    ground_truth: int | None
    objects: int
    tracks: int
    linked: bool  # whether some tracks were made from boxes with no track id
    skipped: int
    frames_covered: int
    is_new: bool  # false when the same work was there already


class ImportedNameLine(TypedDict):
    label: str
    name: str | None
    match: str
    verdict: str
    objects: int


class ImportReport(TypedDict):
    summary: str
    videos: list[ImportedVideoLine]
    names: list[ImportedNameLine]
    attributes: list[str]  # those that the import adds to the project
    warnings: list[str]


class ExportReport(TypedDict):
    summary: str
    warnings: list[str]


def build_import_report(
    plan: ImportPlan, author: str, outcomes: Sequence[tuple[GroundTruth | None, bool]], *, stored: bool
) -> ImportReport:
    videos = [
        ImportedVideoLine(
            id=item.video.pk,
            name=item.video.name,
            kind=item.video.footage_kind.label,
            pictures=len(item.change.pictures) if item.change else 0,
            file=item.file.label,
            format=item.file.format,
            author=DETECTOR_AUTHOR if plan.options.proposals else item.author or author,
            worked=_describe_marking(item.annotation) if not plan.options.proposals else "",
            ground_truth=ground_truth.pk if ground_truth else None,
            objects=item.annotation.object_count,
            tracks=len(item.annotation.tracks),
            linked=bool(item.reading.rows.untracked) and item.video.frames_are_linked,
            skipped=len(item.reading.rows) - item.annotation.object_count,
            frames_covered=len(item.annotation.coverage),
            is_new=is_new,
        )
        for item, (ground_truth, is_new) in zip(plan.items, outcomes, strict=True)
    ]
    names = [
        ImportedNameLine(
            label=label,
            name=each.name,
            match=match.value,
            verdict=_describe_match(each),
            objects=plan.label_counts[label],
        )
        for match in MATCH_LABELS
        for label, each in sorted(plan.names.items())
        if each.match is match
    ]
    warnings = [
        f"{file.label}: {line if stored else _in_future_tense(line)}"
        for file in plan.files
        for line in file.notes.lines()
    ]
    return ImportReport(
        summary=" ".join([*_describe_pictures(plan, stored), _import_summary(plan, videos, stored)]),
        videos=videos,
        names=names,
        attributes=plan.new_attributes,
        warnings=warnings,
    )


def _describe_marking(annotation: Annotation) -> str:
    if annotation.marking == Marking.ADDITIONS:
        return "Adds to other people's marks"
    if annotation.marking == Marking.PICTURES:
        return ""
    footprint = MarkingPattern.from_annotation(annotation)
    return "" if footprint.follows else f"Counts on {format_count(len(footprint.marked), 'frame')}"


def _in_future_tense(warning: str) -> str:
    """Reword a warning for a preview, since the formats word their warnings for a finished import."""
    return re.sub(r" (was|were) ", " will be ", warning)


def _describe_match(found: ResolvedName) -> str:
    return MATCH_LABELS[found.match] + (f"; kept apart from {found.lookalike}" if found.lookalike else "")


def _describe_pictures(plan: ImportPlan, stored: bool) -> Iterator[str]:
    for item in plan.items:
        if item.change and (pictures := item.change.pictures):
            is_whole = len(pictures) == item.video.frame_count
            sides = Counter(picture.split for picture in pictures)
            split = ", ".join(f"{sides[side]:,} {side}" for side in SPLITS if sides[side])
            yield (
                f"{'Added' if stored else 'It will add'} {format_count(len(pictures), 'picture')}"
                f"{split and f' ({split})'} {'as' if is_whole else 'to'} "
                f"the {item.video.footage_kind.label} '{item.video.name}'. {item.change.reason}"
            ).rstrip()


def _import_summary(plan: ImportPlan, videos: list[ImportedVideoLine], stored: bool) -> str:
    gold = plan.options.gold
    new, same = ([video for video in videos if video["is_new"] is wanted] for wanted in (True, False))
    lines = list(zip(plan.items, videos, strict=True))
    changed, unchanged = (
        _count_footage(item.video for item, line in lines if line["is_new"] is wanted)
        for wanted in (True, False)
    )
    sentences = []
    if new:
        objects, tracks = sum(video["objects"] for video in new), sum(video["tracks"] for video in new)
        whose = f"{_describe_authors(new)}'s {'gold ' if gold else ''}work"
        if _describe_authors(new) == DETECTOR_AUTHOR:
            whose = "a detector's proposals, in place of any earlier ones"
        sentences.append(
            f"{'Imported' if stored else 'Ready to import'} {format_count(objects, 'object')} "
            f"in {format_count(tracks, 'track')} on {changed}, as {whose}."
        )
    if skipped := sum(video["skipped"] for video in new):
        verb = "Skipped" if stored else "It will skip"
        sentences.append(f"{verb} {format_count(skipped, 'object')} past a video's end.")
    measured = Counter(length_unit(each.figures) for item in plan.items for each in item.lengths)
    if same:
        nothing = "No marks were" if measured or plan.sheets else "Nothing was"
        done = "It now counts as gold" if gold else f"{nothing} added there"
        planned = "It will count as gold" if gold else _in_future_tense(f"{nothing} added there")
        sentences.append(
            f"{_describe_authors(same)} already had exactly this work on {unchanged}. "
            f"{done if stored else planned}."
        )
    if measured:
        counts = " and ".join(format_count(measured[unit], unit) for unit in sorted(measured, reverse=True))
        sentences.append(f"{'Imported' if stored else 'It will import'} {counts}.")
    if described := {entry.name for sheet in plan.sheets for entry in sheet.entries if entry.name}:
        sentences.append(f"The Metadata file describes {format_count(len(described), 'deployment')}.")
    return " ".join(sentences)


def _describe_authors(lines: list[ImportedVideoLine]) -> str:
    authors = {line["author"] for line in lines}
    return f"{len(authors):,} people" if len(authors) > 1 else authors.pop()


def _count_footage(videos: Iterable[Video]) -> str:
    """Videos that are yet to be added have no id, and those of different deployments may share a name."""
    kinds = Counter(video.footage_kind.label for video in {id(video): video for video in videos}.values())
    return " and ".join(format_count(count, kind) for kind, count in kinds.items())


def import_report_lines(report: ImportReport) -> Iterator[str]:
    """The report as a terminal shows it."""
    for line in report["names"]:
        if line["match"] == NameMatch.EXACT:
            continue
        prefix = "Warning: " if line["match"] == NameMatch.NEW else ""
        read_as = f" read as {line['name']!r}" if line["name"] not in (None, line["label"]) else ""
        objects = format_count(line["objects"], "object")
        yield f"{prefix}{line['label']!r}{read_as}: {line['verdict']} ({objects})."
    yield from report_lines(report)


def report_lines(report: ImportReport | ExportReport) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in report["warnings"])
    yield report["summary"]
