"""Exports of a survey's results, from the best ground truth, a release, the detector or one person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.best.releases import selectors as releases
from annotator.best.selectors import statuses, videos_with_work
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress
from annotator.core.survey.samples import Sample
from annotator.exchange.reports import ExportReport
from annotator.exchange.sources import BEST, DETECTOR, STALE, work_named
from annotator.projects.models import Project
from annotator.surveys import exporting, selectors
from annotator.videos.models import Video

BATCH = 500


def export_results(
    project: Project,
    name: str,
    source: str,
    release: int | None,
    only: Sequence[int],
    folder: Path,
    progress: Progress,
) -> ExportReport:
    notes, work = Notes(), work_named(project, BEST if release else source)
    videos = project.videos.filter(pk__in=only) if only else project.videos.all()

    def read() -> Iterator[tuple[Video, Annotation | None]]:
        for done, video in enumerate(videos):
            progress(done / len(videos), video.name)
            yield video, work.read(video, notes)

    samples: Sequence[Sample]
    if release:
        frozen = releases.annotations(project.releases.get(pk=release))
        samples = exporting.samples_from(project, frozen, selectors.done_stretches(project))
        notes.add("A release freezes the fish alone. Periods, dates and places are as they now stand")
    elif source == BEST:
        samples, worked = selectors.best_samples(project), list(videos_with_work(project) & videos)
        for at in range(0, len(worked), BATCH):
            progress(at / len(worked))
            notes.add(STALE, sum(each.stale for each in statuses(worked[at : at + BATCH])), "video")
    else:
        stretches = {} if source == DETECTOR else selectors.done_stretches(project, source)
        samples = exporting.samples_from(project, read(), stretches)
    if only:
        samples = [one for each in samples for one in each.by_video() if one.parts[0].placed.file.id in only]
    if not any(each.surveyed for each in samples):
        raise InputError(f"There is no {work.title} within an analysed period yet. {work.advice}")
    summary = exporting.write(project, name, samples, folder, notes, by_machine=source == DETECTOR)
    return ExportReport(summary=summary, warnings=notes.lines())
