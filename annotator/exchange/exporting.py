"""Writes a project's annotations, and their frames if asked, into a folder."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from annotator.behaviours.events.clips import clip_events
from annotator.best import services as consolidation
from annotator.best.releases import selectors as releases
from annotator.core import formats
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.base import Clip, Format
from annotator.core.formats.events import FILE_NAME, EventTable
from annotator.core.formats.notes import Notes, counted
from annotator.core.progress import Progress, share, silent
from annotator.exchange.ordering import with_ordered_attributes
from annotator.exchange.reports import ExportReport
from annotator.exchange.results import export_results
from annotator.exchange.sources import BEST, DETECTOR, work_named
from annotator.groundtruth.access import require_sighted
from annotator.projects.models import Project, User
from annotator.surveys.exporting import SURVEY_FORMATS, SurveyFormat
from annotator.videos import frames
from annotator.videos.clips import clip_fields, shared_names
from annotator.videos.models import Video, VideoState

OFFERED: dict[str, Format | SurveyFormat] = {**formats.WRITABLE, **SURVEY_FORMATS}


@dataclass(frozen=True)
class ExportOptions:
    format: str
    source: str = BEST  # or "detector", or a username
    videos: list[int] = field(default_factory=list)  # all, unless given
    images: bool = False
    release: int | None = None  # a release's id, in place of `source`


@dataclass(frozen=True)
class Contents:
    videos: list[tuple[Video, Callable[[], Clip | None]]]  # each is read only when its turn comes
    species: list[str]
    when_empty: str


def require_open_to(user: User, project: Project, options: ExportOptions) -> None:
    """Refuse the export if the user has a blind task on one of its videos, unless it is their own work."""
    videos = project.videos.filter(pk__in=options.videos) if options.videos else project.videos.all()
    if options.release:
        require_sighted(user, videos.filter(released__release=options.release))
    elif options.source in (BEST, DETECTOR) or options.source.lower() != user.username.lower():
        require_sighted(user, videos)


def _living(project: Project, options: ExportOptions, notes: Notes, table: EventTable) -> Contents:
    work = work_named(project, options.source)
    every = list(project.videos.select_related("deployment", "project"))
    shared, wanted = shared_names(every), set(options.videos)
    videos = [video for video in every if not wanted or video.pk in wanted]

    def read(video: Video) -> Clip | None:
        annotation, events = work.read(video, notes), clip_events(video, work.events(video))
        fields = clip_fields(video, in_folder=video in shared)
        clip = Clip(annotation=with_ordered_attributes(annotation or Annotation()), events=events, **fields)
        table.add(clip)
        if annotation is None:
            notes.add(f"Events on videos with no {work.title} are only in {FILE_NAME}", len(events), "event")
            notes.add(f"Videos with no {work.title} were left out", 1, "video")
            return None
        return clip

    subject = videos[0].name if len(wanted) == len(videos) == 1 else project.name
    return Contents(
        [(video, partial(read, video)) for video in videos],
        list(project.taxa.values_list("name", flat=True)),
        f"{subject} has no {work.title} yet. {work.advice}",
    )


def _released(project: Project, options: ExportOptions) -> Contents:
    release, wanted = project.releases.get(pk=options.release or 0), set(options.videos)
    rows = [row for row in releases.videos_of(release) if not wanted or row.video_id in wanted]
    return Contents(
        [(row.video, partial(releases.clip_of, row)) for row in rows],
        release.species,
        f"The release '{release.title}' has none of those videos.",
    )


def export(
    project: Project, options: ExportOptions, folder: Path, progress: Progress = silent
) -> ExportReport:
    chosen = formats.named(options.format, OFFERED)
    if options.source == BEST and not options.release and consolidation.is_behind(project):
        with suppress(InputError):  # a video that cannot be merged stays out of date, and the report says so
            consolidation.consolidate_project(project, share(progress, 0, 0.5))
        progress = share(progress, 0.5, 1)
    if isinstance(chosen, SurveyFormat):
        report = export_results(
            project, chosen.name, options.source, options.release, options.videos, folder, progress
        )
        report["warnings"] += [f"No frames come with the {chosen.title}."] * options.images
        return report
    assert chosen.write
    notes, table = Notes(), EventTable()
    totals: Counter[str] = Counter()
    contents = _released(project, options) if options.release else _living(project, options, notes, table)

    def clips() -> Iterator[Clip]:
        for n, (video, read) in enumerate(contents.videos):
            step = share(progress, n / len(contents.videos), (n + 1) / len(contents.videos), video.name)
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
                totals["frame"] += _extract(video, clip, chosen, folder, notes, step)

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
    events = f" {FILE_NAME} holds {counted(len(table.rows), 'event')}." if table.rows else ""
    pictures = f" and {counted(totals['frame'], 'frame')}" if options.images else ""
    return ExportReport(
        summary=f"Exported {counted(totals['object'], 'object')} on {counted(totals['video'], 'video')}: "
        f"{counted(len(files), f'{chosen.title} {chosen.unit}')}{pictures}.{events}",
        warnings=notes.lines(),
    )


def _extract(video: Video, clip: Clip, chosen: Format, folder: Path, notes: Notes, progress: Progress) -> int:
    if video.state != VideoState.READY:
        notes.add("Videos without footage have no frames to extract", 1, "video")
        return 0
    wanted = clip.frames().tolist()
    frames.write_jpegs(video, wanted, lambda frame: folder / chosen.image_path(clip, frame), progress)
    return len(wanted)
