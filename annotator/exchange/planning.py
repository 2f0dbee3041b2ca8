"""The second step of an import: what was read is matched to videos and species. Nothing is stored yet."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotator.core.annotation import Annotation, Marking, Scope, clip_tracks
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.formats.base import Reading
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.names import Resolution
from annotator.core.progress import Progress, silent
from annotator.exchange import people
from annotator.exchange.matching import ImportOptions, match_videos
from annotator.exchange.reading import ReadFile
from annotator.projects.models import Project
from annotator.projects.taxa import species_matcher
from annotator.videos.models import Video, VideoState

SCOPES = {Scope.ALL.value: "All fish", Scope.IDENTIFIABLE.value: "Only fish whose species is clear"}
MARKINGS = {
    Marking.EVERY_FISH.value: "Every fish, on all the frames looked at",
    Marking.PEAKS.value: "Only the frames with most fish, for MaxN",
    Marking.ADDITIONS.value: "Only fish that other people had left unmarked",
}
SAME_RATE = 0.002  # 29.97 and 30 frames a second are one rate, as people write them


@dataclass(frozen=True)
class Item:
    """One ground truth to be stored."""

    file: ReadFile
    reading: Reading
    video: Video  # unsaved, if it is to be added
    annotation: Annotation
    author: str = ""  # a username, where the file names one


@dataclass(frozen=True)
class Plan:
    project: Project
    options: ImportOptions
    files: Sequence[ReadFile]
    items: list[Item]
    names: dict[str, Resolution]  # by the label as written
    label_counts: Counter[str]


def parse_frames(text: str) -> Coverage | None:
    """Parse ranges such as `0-299, 600-899`, with both ends included. Empty text gives None."""
    ranges = []
    for part in filter(str.strip, text.split(",")):
        found = re.fullmatch(r"\s*([0-9]{1,8})\s*(?:[-–]\s*([0-9]{1,8})\s*)?", part)
        if not found or int(found[2] or found[1]) < int(found[1]):
            raise InputError(f"'{part.strip()[:40]}' is not a range of frames such as 0-299.")
        ranges.append((int(found[1]), int(found[2] or found[1]) + 1))
    return Coverage.of(ranges) if ranges else None


def plan_import(
    project: Project, files: Sequence[ReadFile], options: ImportOptions, progress: Progress = silent
) -> Plan:
    looked = parse_frames(options.frames)
    species = species_matcher(project)
    plan = Plan(project, options, files, [], {}, Counter())
    _check_maker(files, options)
    matches = match_videos(project, files, options)
    together = defaultdict(list)
    for file, reading, video in matches:
        together[file.settle, id(video)].append(reading)
    for (settle, _), readings in together.items():
        if settle:
            settle(readings)
    for done, (file, reading, video) in enumerate(matches):
        progress(done / len(matches), "Linking boxes into tracks")
        labels = reading.rows.labels()
        plan.label_counts.update(labels)
        for label in (*labels, *sorted(reading.scope_taxa)):
            plan.names[label] = plan.names.get(label) or species.resolve(label)
        annotation = _annotation(reading, video, plan.names, looked, file.notes)
        if options.scope:
            annotation = replace(annotation, scope=Scope(options.scope), scope_taxa=frozenset())
        if options.marking:
            annotation = replace(annotation, marking=Marking(options.marking), coverage_is_guess=False)
        author = reading.author and people.named_by_file(project, reading.author)
        plan.items.append(Item(file, reading, video, annotation, author))
    return plan


def _check_maker(files: Sequence[ReadFile], options: ImportOptions) -> None:
    if options.proposals and (options.gold or options.marking):
        raise InputError("A detector's run is nobody's work, so it cannot be gold or have a way of marking.")
    for file in files if options.proposals is None else ():
        uncertain = sum(each.rows.uncertain for each in file.readings)
        total = sum(len(each.rows) for each in file.readings)
        if 2 * uncertain > total:
            raise file.source.error(
                f"{uncertain:,} of its {total:,} objects have an uncertain score, as a detector's do. "
                "Say who made it, a detector or a person (in a command, --proposals or --no-proposals)"
            )


def _annotation(
    reading: Reading, video: Video, names: dict[str, Resolution], looked: Coverage | None, notes: Notes
) -> Annotation:
    _compare(reading, video, notes)
    frames, coverage = reading.rows.frames, reading.coverage
    if reading.annotation_rate and not math.isclose(
        reading.annotation_rate, video.frame_rate, rel_tol=SAME_RATE
    ):
        step = video.frame_rate / reading.annotation_rate
        notes.add(
            f"Frames counted at {reading.annotation_rate:g} a second "
            f"were moved to the video's {video.frame_rate:g}"
        )
        frames = np.minimum(np.rint(frames * step), MAX_FRAME).astype(np.int64)
        if coverage is not None:
            coverage = Coverage.of_frames(np.minimum(np.rint(coverage.frames() * step), MAX_FRAME))
        elif step > 1:  # its author saw only the frames that this rate picks
            last = max(video.frame_count - 1, int(frames.max(initial=0)))
            coverage = Coverage.of_frames(np.rint(np.arange(0, last + 0.5, step)))
    coverage = coverage if looked is None else looked

    length = video.frame_count
    if video.state == VideoState.NO_FILE:  # its length is only known from what people have marked
        ends = [stop for _, stop in (coverage or Coverage()).ranges]
        length = max(length, reading.frame_count or 0, int(frames.max(initial=-1)) + 1, *ends)
    if len(late := frames[frames >= length]):
        text = f"Objects past the end of {video.name}, whose last frame is {length - 1}, were skipped"
        notes.add(text, len(late), "object", f"frame {late.min()}")
    whole = Coverage.whole(length)
    tracks = reading.rows.tracks(notes, {label: found.name for label, found in names.items()}, frames)
    # Whoever marked a fish on a frame looked at that frame.
    seen = whole if coverage is None else (coverage | Coverage.of_frames(frames)) & whole
    # A file that names every frame has only given the video's length, unless that is an analysed period.
    named_all = reading.coverage is None or (seen == whole and reading.marking != Marking.PEAKS)
    return Annotation(
        clip_tracks(tracks, whole),
        seen,
        reading.scope,
        frozenset(filter(None, (names[label].name for label in reading.scope_taxa))),
        Marking.UNSTATED if named_all and reading.marking == Marking.PICTURES else reading.marking,
        coverage_is_guess=named_all and looked is None,
    )


def _compare(reading: Reading, video: Video, notes: Notes) -> None:
    if reading.size and video.width and reading.size != (video.width, video.height):
        notes.add(
            f"The file's frames are {reading.size[0]}×{reading.size[1]}, and those of {video.name} are "
            f"{video.width}×{video.height}. Nothing was rescaled"
        )
    rate = None if reading.annotation_rate else reading.video_rate
    if rate and not math.isclose(rate, video.frame_rate, rel_tol=SAME_RATE):
        notes.add(
            f"The file says {rate:g} frames a second, and {video.name} has {video.frame_rate:g}. "
            "Frame numbers were kept as given"
        )
