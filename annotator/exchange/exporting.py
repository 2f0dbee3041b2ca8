"""Writes a project's annotations, and their frames if asked, into a folder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.base import Clip, image_name
from annotator.core.formats.notes import Notes, counted
from annotator.core.progress import Progress, share, silent
from annotator.exchange.finding import VideoFinder
from annotator.exchange.reports import ExportReport
from annotator.exchange.sources import BEST, work_named
from annotator.projects.models import Project
from annotator.videos import frames
from annotator.videos.models import Video, VideoState


@dataclass(frozen=True)
class ExportOptions:
    format: str
    source: str = BEST  # or "detector", or a username
    videos: list[int] = field(default_factory=list)  # all, unless given
    images: bool = False


def export(
    project: Project, options: ExportOptions, folder: Path, progress: Progress = silent
) -> ExportReport:
    chosen = formats.named(options.format, formats.WRITABLE)
    assert chosen.write
    work = work_named(project, options.source)
    finder = VideoFinder(project)
    wanted = set(options.videos)
    videos = [video for video in finder.videos if not wanted or video.pk in wanted]
    notes = Notes()
    totals: Counter[str] = Counter()

    def clips() -> Iterator[Clip]:
        for n, video in enumerate(videos):
            step = share(progress, n / len(videos), (n + 1) / len(videos), video.name)
            step(0)
            annotation = work.read(video, notes)
            if annotation is None:
                notes.add(f"Videos with no {work.title} were left out", 1, "video")
                continue
            clip = Clip(
                video.name,
                annotation,
                video.width,
                video.height,
                video.frame_count,
                rate=video.frame_rate,
                metadata={"site": video.deployment.site, "camera": video.deployment.camera},
                folder=video.deployment.name if finder.is_ambiguous(video) else "",
            )
            totals.update(video=1, object=annotation.object_count)
            yield clip
            if options.images:
                totals["frame"] += _extract(video, clip, folder, notes, step)

    remaining = clips()
    first = next(remaining, None)
    if first is None:
        subject = videos[0].name if len(wanted) == len(videos) == 1 else project.name
        raise InputError(f"{subject} has no {work.title} yet. {work.advice}")
    folder.mkdir(parents=True, exist_ok=True)
    species = list(project.taxa.values_list("name", flat=True))
    files = list(chosen.write(chain([first], remaining), species, folder, notes))
    pictures = f" and {counted(totals['frame'], 'frame')}" if options.images else ""
    return ExportReport(
        summary=f"Exported {counted(totals['object'], 'object')} on {counted(totals['video'], 'video')}: "
        f"{counted(len(files), f'{chosen.title} file')}{pictures}.",
        warnings=notes.lines(),
    )


def _extract(video: Video, clip: Clip, folder: Path, notes: Notes, progress: Progress) -> int:
    if video.state != VideoState.READY:
        notes.add("Videos without footage have no frames to extract", 1, "video")
        return 0
    wanted = clip.frames().tolist()
    pictures = folder / clip.image_folder()
    frames.write_jpegs(video, wanted, lambda frame: pictures / image_name(frame), progress)
    return len(wanted)
