"""Writes a project's annotations, and their frames if asked, into a folder. It also exports a survey's
results, from the best ground truth, a release, the detector or one person.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotator.assist.provenance import join_names, project_makers
from annotator.behaviours.events import clip_events
from annotator.best import services as consolidation
from annotator.best.models import Release, ReleasedVideo
from annotator.best.releases import selectors as releases
from annotator.best.selectors import stale_video_ids
from annotator.core import formats
from annotator.core.annotation import Annotation
from annotator.core.attribute_exchange import attribute_clip_fields, with_names_in_files
from annotator.core.errors import InputError
from annotator.core.formats.export import EVENTS_FILE_NAME, EventTable
from annotator.core.formats.export_frames import FlatPictureNames, FrameTable, without_excess_empty_frames
from annotator.core.formats.export_split import (
    GAP,
    KEEP,
    SIDE_NAMES,
    SIDE_TITLES,
    SplitChoice,
    SplitSource,
    choose_sides,
    with_sides,
)
from annotator.core.formats.interface import ExportClip, FileFormat
from annotator.core.formats.notes import Notes
from annotator.core.lengths import FishLengths
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.splits import recording_from_name
from annotator.core.stills import FootageKind
from annotator.core.survey.samples import SurveySample
from annotator.core.wording import format_count
from annotator.exchange.export_pictures import (
    move_stale_pictures,
    refuse_folder_of_originals,
    with_pictures,
    write_pictures,
)
from annotator.exchange.lengths import UNMARKED_NOTE, with_lengths
from annotator.exchange.reports import ExportReport
from annotator.exchange.selectors import BEST_SOURCE, DETECTOR_SOURCE, STALE_WARNING, find_work_source
from annotator.groundtruth.access import require_no_blind_task
from annotator.lengths.selectors import fish_lengths, released_lengths
from annotator.passage import exporter as passage
from annotator.projects.attributes import attribute_definitions
from annotator.projects.models import Project, User
from annotator.surveys import exporter, selectors
from annotator.surveys.exporter import SURVEY_FORMATS, SurveyFormat, load_frozen_survey, release_samples
from annotator.videos.models import Video, VideoState
from annotator.videos.recordings import recording_numbers
from annotator.videos.selectors import clip_fields, export_folders

MAX_HELD_OBJECTS = 1_000_000  # a new split sees every video before it writes one; any more are read twice
EXPORT_FORMATS: dict[str, FileFormat | SurveyFormat] = {
    **formats.WRITABLE,
    **SURVEY_FORMATS,
    passage.CROSSINGS_FORMAT.name: passage.CROSSINGS_FORMAT,
}


@dataclass(frozen=True)
class ExportOptions:
    format: str
    source: str = BEST_SOURCE  # or "detector", or a username
    videos: list[int] = field(default_factory=list)  # all, unless given
    images: bool = False
    release: int | None = None  # a release's id, in place of `source`
    split: str = KEEP  # see `SplitChoice`


class ExportVideo(NamedTuple):
    video: Video
    read: Callable[[Notes], ExportClip | None]  # it is read only when its turn comes


@dataclass(frozen=True)
class ExportContents:
    videos: list[ExportVideo]
    species: list[str]
    when_empty: str
    # Each video's recording and its start on that clock, by id.
    recordings: Callable[[], Mapping[int, tuple[Hashable, float]]]


def require_may_export(user: User, project: Project, options: ExportOptions) -> None:
    """Refuse the export if the user has a blind task on one of its videos, unless it is their own work."""
    videos = project.videos.filter(pk__in=options.videos) if options.videos else project.videos.all()
    if options.release:
        require_no_blind_task(user, videos.filter(released__release=options.release))
    elif options.source in (BEST_SOURCE, DETECTOR_SOURCE) or options.source.lower() != user.username.lower():
        require_no_blind_task(user, videos)


def _current_contents(project: Project, options: ExportOptions, table: EventTable) -> ExportContents:
    work = find_work_source(project, options.source)
    every = list(project.videos.select_related("deployment", "project"))
    folders, wanted = export_folders(every), set(options.videos)
    attributes = attribute_clip_fields(attribute_definitions(project.pk))
    videos = [video for video in every if not wanted or video.pk in wanted]

    def read(video: Video, notes: Notes) -> ExportClip | None:
        annotation, events = work.read(video, notes), clip_events(video, work.events(video))
        fields = {**clip_fields(video, folders[video]), **attributes}
        clip = ExportClip(
            annotation=with_ordered_attributes(annotation or Annotation()), events=events, **fields
        )
        if annotation is None:
            table.add(clip)
            notes.add(
                f"Events on videos with no {work.title} are only in {EVENTS_FILE_NAME}", len(events), "event"
            )
            notes.add(f"Videos with no {work.title} were left out", 1, "video")
            return None
        return clip

    def recordings() -> dict[int, tuple[Hashable, float]]:
        numbers = recording_numbers(project)
        return {video.pk: (numbers[video.pk], video.offset) for video in videos}

    subject = videos[0].name if len(wanted) == len(videos) == 1 else project.name
    return ExportContents(
        [ExportVideo(video, partial(read, video)) for video in videos],
        list(project.taxa.values_list("name", flat=True)),
        f"{subject} has no {work.title} yet. {work.advice}",
        recordings,
    )


def _release_contents(project: Project, options: ExportOptions) -> ExportContents:
    release, wanted = project.releases.get(pk=options.release or 0), set(options.videos)
    rows = [row for row in releases.released_videos(release) if not wanted or row.video_id in wanted]

    def read(row: ReleasedVideo, notes: Notes) -> ExportClip:
        return releases.read_released_clip(row)

    def recordings() -> dict[int, tuple[Hashable, float]]:
        """Only what was frozen counts, so that moving a video never changes a release's split."""
        places: dict[int, tuple[Hashable, float]] = {}
        ends: defaultdict[Hashable, float] = defaultdict(float)
        for row in rows:
            recording = recording_from_name(row.clip["name"]) or row.video_id
            places[row.video_id] = recording, ends[recording]
            ends[recording] += row.clip["frame_count"] / row.clip["rate"]
        return places

    return ExportContents(
        [ExportVideo(row.video, partial(read, row)) for row in rows],
        release.species,
        f"The release '{release.title}' has none of those videos.",
        recordings,
    )


def export_project(
    project: Project, options: ExportOptions, folder: Path, progress: Progress = no_progress
) -> ExportReport:
    chosen = formats.find_format(options.format, EXPORT_FORMATS)
    split = parse_split(options)
    if options.source == BEST_SOURCE and not options.release and consolidation.has_pending_changes(project):
        with suppress(InputError):  # a video that cannot be merged stays out of date, and the report says so
            consolidation.consolidate_project(project, sub_progress(progress, 0, 0.5))
        progress = sub_progress(progress, 0.5, 1)
    if isinstance(chosen, SurveyFormat):
        if chosen is passage.CROSSINGS_FORMAT:
            report = export_crossings(project, options, folder)
        else:
            report = export_survey_results(
                project, chosen.name, options.source, options.release, options.videos, folder, progress
            )
        report["warnings"] += [f"No frames come with the {chosen.title}."] * options.images
        return report
    events = EventTable()
    contents = (
        _release_contents(project, options)
        if options.release
        else _current_contents(project, options, events)
    )
    lengths = FishLengths()
    if chosen.holds_lengths:
        release = project.releases.get(pk=options.release) if options.release else None
        lengths = lengths_to_export(project, options.source, release, options.videos)
    return _AnnotationExport(contents, chosen, split, options.images, events, folder, lengths).run(progress)


def parse_split(options: ExportOptions) -> SplitChoice:
    chosen = formats.find_format(options.format, EXPORT_FORMATS)
    needed = isinstance(chosen, FileFormat) and chosen.needs_split
    split = SplitChoice.from_text(options.split, format_needs_split=needed)
    if isinstance(chosen, SurveyFormat) and split.makes:
        raise InputError(f"A survey's results are not split, so choose no split for the {chosen.title}.")
    return split


@dataclass
class _AnnotationExport:
    """One export of annotations: reads each video's, splits them, and hands them to the format's writer."""

    contents: ExportContents
    format: FileFormat
    split: SplitChoice
    with_images: bool
    events: EventTable
    folder: Path
    lengths: FishLengths
    notes: Notes = field(default_factory=Notes)
    frames: FrameTable = field(default_factory=FrameTable)
    totals: Counter[str] = field(default_factory=Counter)

    def run(self, progress: Progress) -> ExportReport:
        assert self.format.write
        clips = self._clips_to_write(progress)
        if (first := next(clips, None)) is None:
            raise InputError(
                f"{self.format.title} needs the frame size, which is unknown. Add the videos' files first."
                if self.totals["sizeless"]
                else self.contents.when_empty
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        files = list(self.format.write(chain([first], clips), self.contents.species, self.folder, self.notes))
        self.frames.write(self.folder)
        if self.events.rows:
            self.events.write(self.folder)
        if self.format.needs_frames and not self.with_images:
            self.notes.add("Training needs the pictures too: export again with the frames (--images)")
        self.notes.add("Some events have fish that no exported track follows", self.events.untracked, "event")
        return ExportReport(summary=self._summary(len(files)), warnings=self.notes.lines())

    def _clips_to_write(self, progress: Progress) -> Iterator[ExportClip]:
        is_reused = self.folder.is_dir() and any(self.folder.iterdir())
        if is_reused and (self.with_images or self.format.needs_split):
            refuse_folder_of_originals(self.folder)
        flat_names = FlatPictureNames(self.format, self.notes)
        videos = sorted(self.contents.videos, key=lambda each: not each.video.is_stills)
        if self.split.makes:
            videos = self._split_anew(videos, sub_progress(progress, 0, 0.2))
            progress = sub_progress(progress, 0.2, 1)
        for n, each in enumerate(videos):
            step = sub_progress(progress, n / len(videos), (n + 1) / len(videos), each.video.name)
            step(0)
            clip = each.read(self.notes) if self.split.makes else self._read(each, self.notes)
            if clip is None:
                self.notes.add(UNMARKED_NOTE, len(self.lengths.of_video(each.video.pk).kept), "length")
                continue
            if self.format.flat_pictures:
                clip = flat_names.apply(clip)
            clip = with_lengths(clip, self.lengths.of_video(each.video.pk), self.notes)
            self._record(clip)
            if is_reused and self.format.needs_split:
                move_stale_pictures(clip, self.format, self.folder)
            yield clip
            if self.with_images:
                self._write_pictures(each.video, clip, step)

    def _read(self, each: ExportVideo, notes: Notes) -> ExportClip | None:
        if (clip := each.read(notes)) is None:
            return None
        if self.format.needs_frames and not clip.width:
            text = f"{self.format.title} needs the frame size, so videos without one were left out"
            notes.add(text, 1, "video")
            self.totals["sizeless"] += 1
            return None
        clip = replace(clip, annotation=with_names_in_files(clip.annotation, clip.renamed_attributes))
        if self.format.lists_pictures:
            text = (
                "Some frames hold confirmed fish and may hold others. Search them under Gallery, Missed fish"
            )
            notes.add(text, len(clip.partly_marked), "frame")
        if each.video.is_stills:
            clip = with_pictures(each.video, clip, with_split=self.split.keeps)
            if self.format.lists_pictures:
                unlabelled = len(clip.pictures) - len(clip.listed)
                notes.add("Pictures that nobody has labelled were left out", unlabelled, "picture")
        elif each.video.state == VideoState.NO_FILE and self.format.lists_pictures:
            clip = without_excess_empty_frames(clip, notes)
        return clip

    def _split_anew(self, videos: Sequence[ExportVideo], progress: Progress) -> list[ExportVideo]:
        """Read every video to choose the sides. Returns those to export, whose clips then come split."""
        recordings, held_objects = self.contents.recordings(), 0
        found: list[tuple[ExportVideo, ExportClip | None, SplitSource]] = []
        for n, each in enumerate(videos):
            progress(n / len(videos), "Choosing the split")
            if clip := self._read(each, self.notes):
                prints = (
                    list(each.video.pictures.values_list("fingerprint", flat=True)) if clip.pictures else []
                )
                source = SplitSource.from_clip(clip, *recordings[each.video.pk], prints)
                held_objects += clip.annotation.object_count
                found.append((each, clip if held_objects <= MAX_HELD_OBJECTS else None, source))
        if not found:
            return []

        def read(position: int, notes: Notes) -> ExportClip | None:
            each, held, source = found[position]
            clip = held or self._read(each, Notes())  # its warnings have been noted
            if clip is None or not np.array_equal(clip.frames(), source.frames):
                raise InputError(f"The work on {each.video.name} changed during the export. Export again.")
            return with_sides(clip, source.frames, sides[position], self.split.only)

        sides = choose_sides([source for _, _, source in found], self.split, self.notes)
        return [
            ExportVideo(each.video, partial(read, position))
            for position, (each, _, _) in enumerate(found)
            if not self.split.only or self.split.only in sides[position]
        ]

    def _record(self, clip: ExportClip) -> None:
        self.events.add(clip)
        if not self.format.lists_pictures:
            self.frames.add(clip)
        self.totals.update({FootageKind(clip.kind).label: 1, "object": clip.annotation.object_count})
        if clip.pictures or clip.parts:
            self.totals.update(map(clip.split_at, clip.frames().tolist()))

    def _write_pictures(self, video: Video, clip: ExportClip, progress: Progress) -> None:
        if video.state != VideoState.READY:
            self.notes.add("Videos without footage have no frames to extract", 1, "video")
            return
        # A program that numbers stills counts the files in their folder, so it needs them all.
        needs_all = clip.pictures and not self.format.lists_pictures and not self.split.only
        frames = range(len(clip.pictures)) if needs_all else clip.frames().tolist()
        write_pictures(video, frames, lambda n: self.folder / self.format.image_path(clip, n), progress)
        self.totals["picture" if clip.pictures else "frame"] += len(frames)

    def _summary(self, files: int) -> str:
        def counts(*units: str) -> list[str]:
            return [format_count(self.totals[unit], unit) for unit in units if self.totals[unit]]

        footage = counts(*(kind.label for kind in FootageKind))
        written = [format_count(files, f"{self.format.title} {self.format.unit}")]
        written += (counts("frame", "picture") or ["0 frames"]) * self.with_images
        text = f"Exported {format_count(self.totals['object'], 'object')} on {' and '.join(footage)}: "
        text += f"{' and '.join(written)}."
        sides = [
            f"{self.totals[SIDE_NAMES[side]]:,} {title}"
            for side, title in {**SIDE_TITLES, GAP: "set aside as a gap"}.items()
            if self.totals[SIDE_NAMES[side]]
        ]
        if sides:
            text += f" The split: {', '.join(sides)}."
        if self.events.rows:
            text += f" {EVENTS_FILE_NAME} holds {format_count(len(self.events.rows), 'event')}."
        return text


def lengths_to_export(
    project: Project, source: str, release: Release | None, only: Sequence[int]
) -> FishLengths:
    """The lengths that go with this work, on `only` some videos if any are given."""
    if release:
        held = released_lengths(release)
        return FishLengths.of(each for each in (*held.kept, *held.rejected) if not only or each.video in only)
    if source == DETECTOR_SOURCE:
        return FishLengths()
    return fish_lengths(project, only or None, username="" if source == BEST_SOURCE else source)


def export_survey_results(
    project: Project,
    name: str,
    source: str,
    release: int | None,
    only: Sequence[int],
    folder: Path,
    progress: Progress,
) -> ExportReport:
    notes, work = Notes(), find_work_source(project, BEST_SOURCE if release else source)
    videos = project.videos.filter(pk__in=only) if only else project.videos.all()

    def read() -> Iterator[tuple[Video, Annotation | None]]:
        for done, video in enumerate(videos):
            progress(done / len(videos), video.name)
            yield video, work.read(video, notes)

    samples: Sequence[SurveySample]
    frozen = row = None
    if release:
        row = project.releases.get(pk=release)
        frozen = load_frozen_survey(row)
        samples = release_samples(row, frozen)
    elif source == BEST_SOURCE:
        samples, behind = selectors.best_samples(project), stale_video_ids(project)
        notes.add(STALE_WARNING, len(behind.intersection(only) if only else behind), "video")
    else:
        samples = exporter.samples_from_annotations(
            project, read(), None if source == DETECTOR_SOURCE else source
        )
    if only:
        samples = [one for each in samples for one in each.by_video() if one.parts[0].placed.file.id in only]
    lengths = FishLengths()
    if name != exporter.MAXN_FORMAT.name:
        lengths = lengths_to_export(project, source, row, only)
    if not lengths.kept and not any(each.surveyed or each.unsettled for each in samples):
        raise InputError(f"There is no {work.title} in a period of a counted camera yet. {work.advice}")
    machine = ""
    if source == DETECTOR_SOURCE:
        machine = join_names(project_makers(project.pk, videos).values()) or "detector"
    summary = exporter.write_survey(
        project,
        name,
        samples,
        folder,
        notes,
        machine=machine,
        frozen=frozen,
        lengths=lengths,
        username="" if release or source == BEST_SOURCE else source,
        release=row,
    )
    return ExportReport(summary=summary, warnings=notes.lines())


def export_crossings(project: Project, options: ExportOptions, folder: Path) -> ExportReport:
    notes = Notes()
    if options.release:
        found = passage.released_passages(project.releases.get(pk=options.release))
    elif options.source == BEST_SOURCE:
        found = passage.checked_passages(project)
        lined = {video for each in found[0] for video in each.by_video}
        notes.add(STALE_WARNING, len(stale_video_ids(project) & lined), "video")
    elif options.source == DETECTOR_SOURCE:
        found = passage.detector_passages(project)
    else:
        work = find_work_source(project, options.source)
        found = passage.own_passages(project, options.source, lambda video: work.read(video, notes))
    summary = passage.write_crossings(*found, options.videos, folder, notes)
    return ExportReport(summary=summary, warnings=notes.lines())


def _sort_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _sort_keys(value[name]) for name in sorted(value)}
    return [_sort_keys(each) for each in value] if isinstance(value, list) else value


def _is_unordered(attributes: Mapping[str, Any] | None) -> bool:
    """Whether these may need sorting. Most objects have none, or only their support."""
    if not attributes:
        return False
    return len(attributes) > 1 or any(isinstance(value, dict | list) for value in attributes.values())


def with_ordered_attributes(annotation: Annotation) -> Annotation:
    """Sort attributes by name. PostgreSQL reorders JSON keys and SQLite does not, and exports must match."""
    tracks = (
        replace(
            track,
            attributes=_sort_keys(track.attributes),
            object_attributes=tuple(each and _sort_keys(each) for each in track.object_attributes),
        )
        if _is_unordered(track.attributes) or any(map(_is_unordered, track.object_attributes))
        else track
        for track in annotation.tracks
    )
    return replace(annotation, tracks=tuple(tracks))
