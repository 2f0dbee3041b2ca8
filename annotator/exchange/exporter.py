"""Writes a project's annotations, and their frames if asked, into a folder. It also exports a survey's
results, from the best ground truth, a release, the detector or one person.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from annotator.behaviours.events import clip_events
from annotator.best import services as consolidation
from annotator.best.releases import selectors as releases
from annotator.best.selectors import stale_video_ids
from annotator.core import formats
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.export import EVENTS_FILE_NAME, EventTable
from annotator.core.formats.interface import ExportClip, FileFormat
from annotator.core.formats.notes import Notes, format_count
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.survey.samples import SurveySample
from annotator.exchange.reports import ExportReport
from annotator.exchange.selectors import BEST_SOURCE, DETECTOR_SOURCE, STALE_WARNING, find_work_source
from annotator.groundtruth.access import require_no_blind_task
from annotator.projects.models import Project, User
from annotator.surveys import exporter, selectors
from annotator.surveys.exporter import SURVEY_FORMATS, SurveyFormat, load_frozen_survey, release_samples
from annotator.videos import files
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import clip_fields, export_folders

EXPORT_FORMATS: dict[str, FileFormat | SurveyFormat] = {**formats.WRITABLE, **SURVEY_FORMATS}


@dataclass(frozen=True)
class ExportOptions:
    format: str
    source: str = BEST_SOURCE  # or "detector", or a username
    videos: list[int] = field(default_factory=list)  # all, unless given
    images: bool = False
    release: int | None = None  # a release's id, in place of `source`


@dataclass(frozen=True)
class ExportContents:
    videos: list[tuple[Video, Callable[[], ExportClip | None]]]  # each is read only when its turn comes
    species: list[str]
    when_empty: str


def require_may_export(user: User, project: Project, options: ExportOptions) -> None:
    """Refuse the export if the user has a blind task on one of its videos, unless it is their own work."""
    videos = project.videos.filter(pk__in=options.videos) if options.videos else project.videos.all()
    if options.release:
        require_no_blind_task(user, videos.filter(released__release=options.release))
    elif options.source in (BEST_SOURCE, DETECTOR_SOURCE) or options.source.lower() != user.username.lower():
        require_no_blind_task(user, videos)


def _current_contents(
    project: Project, options: ExportOptions, notes: Notes, table: EventTable
) -> ExportContents:
    work = find_work_source(project, options.source)
    every = list(project.videos.select_related("deployment", "project"))
    folders, wanted = export_folders(every), set(options.videos)
    videos = [video for video in every if not wanted or video.pk in wanted]

    def read(video: Video) -> ExportClip | None:
        annotation, events = work.read(video, notes), clip_events(video, work.events(video))
        fields = clip_fields(video, folders[video])
        clip = ExportClip(
            annotation=with_ordered_attributes(annotation or Annotation()), events=events, **fields
        )
        table.add(clip)
        if annotation is None:
            notes.add(
                f"Events on videos with no {work.title} are only in {EVENTS_FILE_NAME}", len(events), "event"
            )
            notes.add(f"Videos with no {work.title} were left out", 1, "video")
            return None
        return clip

    subject = videos[0].name if len(wanted) == len(videos) == 1 else project.name
    return ExportContents(
        [(video, partial(read, video)) for video in videos],
        list(project.taxa.values_list("name", flat=True)),
        f"{subject} has no {work.title} yet. {work.advice}",
    )


def _release_contents(project: Project, options: ExportOptions) -> ExportContents:
    release, wanted = project.releases.get(pk=options.release or 0), set(options.videos)
    rows = [row for row in releases.released_videos(release) if not wanted or row.video_id in wanted]
    return ExportContents(
        [(row.video, partial(releases.read_released_clip, row)) for row in rows],
        release.species,
        f"The release '{release.title}' has none of those videos.",
    )


def export_project(
    project: Project, options: ExportOptions, folder: Path, progress: Progress = no_progress
) -> ExportReport:
    chosen = formats.find_format(options.format, EXPORT_FORMATS)
    if options.source == BEST_SOURCE and not options.release and consolidation.has_pending_changes(project):
        with suppress(InputError):  # a video that cannot be merged stays out of date, and the report says so
            consolidation.consolidate_project(project, sub_progress(progress, 0, 0.5))
        progress = sub_progress(progress, 0.5, 1)
    if isinstance(chosen, SurveyFormat):
        report = export_survey_results(
            project, chosen.name, options.source, options.release, options.videos, folder, progress
        )
        report["warnings"] += [f"No frames come with the {chosen.title}."] * options.images
        return report
    assert chosen.write
    notes, table = Notes(), EventTable()
    totals: Counter[str] = Counter()
    contents = (
        _release_contents(project, options)
        if options.release
        else _current_contents(project, options, notes, table)
    )

    def clips() -> Iterator[ExportClip]:
        for n, (video, read) in enumerate(contents.videos):
            step = sub_progress(
                progress, n / len(contents.videos), (n + 1) / len(contents.videos), video.name
            )
            step(0)
            if (clip := read()) is None:
                continue
            if chosen.needs_frames and not clip.width:
                notes.add(
                    f"{chosen.title} needs the frame size, so videos without one were left out", 1, "video"
                )
                totals["sizeless"] += 1
                continue
            totals.update(video=1, object=clip.annotation.object_count)
            yield clip
            if options.images:
                totals["frame"] += _extract_frames(video, clip, chosen, folder, notes, step)

    remaining = clips()
    first = next(remaining, None)
    if first is None and totals["sizeless"]:
        raise InputError(
            f"{chosen.title} needs the frame size, which is unknown. Add the videos' files first."
        )
    if first is None:
        raise InputError(contents.when_empty)
    folder.mkdir(parents=True, exist_ok=True)
    files = list(chosen.write(chain([first], remaining), contents.species, folder, notes))
    if chosen.needs_frames and not options.images:
        notes.add("Training needs the pictures too: export again with the frames (--images)")
    if table.rows:
        table.write(folder)
    notes.add("Some events have fish that no exported track follows", table.untracked, "event")
    events = f" {EVENTS_FILE_NAME} holds {format_count(len(table.rows), 'event')}." if table.rows else ""
    pictures = f" and {format_count(totals['frame'], 'frame')}" if options.images else ""
    return ExportReport(
        summary=f"Exported {format_count(totals['object'], 'object')} "
        f"on {format_count(totals['video'], 'video')}: "
        f"{format_count(len(files), f'{chosen.title} {chosen.unit}')}{pictures}.{events}",
        warnings=notes.lines(),
    )


def _extract_frames(
    video: Video, clip: ExportClip, chosen: FileFormat, folder: Path, notes: Notes, progress: Progress
) -> int:
    if video.state != VideoState.READY:
        notes.add("Videos without footage have no frames to extract", 1, "video")
        return 0
    wanted = clip.frames().tolist()
    files.write_jpegs(video, wanted, lambda frame: folder / chosen.image_path(clip, frame), progress)
    return len(wanted)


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
    frozen = None
    if release:
        row = project.releases.get(pk=release)
        frozen = load_frozen_survey(row)
        samples = release_samples(row, frozen)
    elif source == BEST_SOURCE:
        samples, behind = selectors.best_samples(project), stale_video_ids(project)
        notes.add(STALE_WARNING, len(behind.intersection(only) if only else behind), "video")
    else:
        stretches = {} if source == DETECTOR_SOURCE else selectors.done_stretches(project, source)
        samples = exporter.samples_from_annotations(project, read(), stretches)
    if only:
        samples = [one for each in samples for one in each.by_video() if one.parts[0].placed.file.id in only]
    if not any(each.surveyed or each.unsettled for each in samples):
        raise InputError(f"There is no {work.title} in a period of a counted camera yet. {work.advice}")
    summary = exporter.write_survey(
        project, name, samples, folder, notes, by_machine=source == DETECTOR_SOURCE, frozen=frozen
    )
    return ExportReport(summary=summary, warnings=notes.lines())


def _sort_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _sort_keys(value[name]) for name in sorted(value)}
    return [_sort_keys(each) for each in value] if isinstance(value, list) else value


def with_ordered_attributes(annotation: Annotation) -> Annotation:
    """Sort attributes by name. PostgreSQL reorders JSON keys and SQLite does not, and exports must match."""
    tracks = (
        replace(
            track,
            attributes=_sort_keys(track.attributes),
            object_attributes=tuple(each and _sort_keys(each) for each in track.object_attributes),
        )
        for track in annotation.tracks
    )
    return replace(annotation, tracks=tuple(tracks))
