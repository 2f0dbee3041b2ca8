"""The `crossings` export, and a release's frozen copy of its crossings."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import msgspec

from annotator.assist.provenance import join_names, project_makers
from annotator.best.models import Release
from annotator.best.releases.selectors import pinned_versions
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.passage.hours import Passage
from annotator.core.passage.tables import write_passage_tables
from annotator.core.wording import format_count
from annotator.passage.models import ReleasedPassage
from annotator.passage.selectors import PassageReader, TrackedWork, best_work, lined_cameras
from annotator.projects.models import Project
from annotator.surveys.exporter import SurveyFormat
from annotator.videos.models import Video

CROSSINGS_FORMAT = SurveyFormat(
    "crossings", "Line crossings", "each fish that crossed a camera's line, and the counts by hour."
)
NO_LINE = "No camera has a line yet. Draw one from a video's page, under Passage."


def _reader(project: Project) -> PassageReader:
    if not (cameras := lined_cameras(project.videos.all())):
        raise InputError(NO_LINE)
    return PassageReader(project, cameras)


def checked_passages(project: Project) -> tuple[list[Passage], str]:
    return _reader(project).checked(), "checked"


def detector_passages(project: Project) -> tuple[list[Passage], str]:
    makers = join_names(project_makers(project.pk).values())
    return _reader(project).detected(), f"unchecked: {makers or 'detector'}"


def own_passages(
    project: Project, username: str, read: Callable[[Video], Annotation | None]
) -> tuple[list[Passage], str]:
    """From one person's tracks and log."""

    def as_work(own: Annotation) -> TrackedWork:
        return TrackedWork("", replace(own, tracks=()), lambda: own)

    reader = _reader(project)
    work = {video.pk: as_work(own) for video in reader.lines if (own := read(video)) is not None}
    return reader.checked(work, username), f"person: {username}"


def released_passages(release: Release) -> tuple[list[Passage], str]:
    if (row := ReleasedPassage.objects.filter(release=release).first()) is None:
        raise InputError(f"No video of the release '{release.title}' had a line when it was made.")
    return msgspec.json.decode(row.content, type=list[Passage]), "checked"


def _among(passages: list[Passage], videos: Collection[int]) -> list[Passage]:
    return [kept for each in passages if (kept := each.only(videos)).footage]


def _for_good(passage: Passage) -> Passage:
    """Without people's names, which must go if their accounts do, or what only a review shows."""
    kept = [replace(each, logged_by=("",) * len(each.logged_by), trail=()) for each in passage.crossings]
    return replace(passage, crossings=kept)


def freeze_passage(release: Release) -> None:
    if cameras := lined_cameras(release.project.videos.all()):
        reader = PassageReader(release.project, cameras)
        passages = reader.checked(best_work(pinned_versions(release), reader.names))
        if passages := _among(passages, set(release.videos.values_list("video", flat=True))):
            content = msgspec.json.encode(list(map(_for_good, passages))).decode()
            ReleasedPassage.objects.create(release=release, content=content)


def write_crossings(
    passages: list[Passage], source: str, only: Collection[int], folder: Path, notes: Notes
) -> str:
    """Returns a summary. With `only`, just those videos are written."""
    if only and not (passages := _among(passages, set(only))):
        raise InputError("None of those videos has a line. Draw one from a video's page, under Passage.")
    write_passage_tables(passages, source, folder)
    rejected = sum(len(each.crossings) - len(each.counted) for each in passages)
    notes.add("Crossings that an expert rejected were left out", rejected, "crossing")
    undated = sum(not each.is_dated for each in passages)
    notes.add("With no time of day, hours count from the start of the deployment's clock", undated, "camera")
    crossings = sum(len(each.counted) for each in passages)
    return f"{format_count(crossings, 'crossing')} of {format_count(len(passages), 'line')}"
