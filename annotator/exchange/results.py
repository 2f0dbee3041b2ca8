"""Exports of a survey's results, from the best ground truth, a release, the detector or one person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.best.selectors import out_of_date
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress
from annotator.core.survey.samples import Sample
from annotator.exchange.reports import ExportReport
from annotator.exchange.sources import BEST, DETECTOR, STALE, work_named
from annotator.projects.models import Project
from annotator.surveys import exporting, selectors
from annotator.surveys.releases import samples_of, survey_of
from annotator.videos.models import Video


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
    frozen = None
    if release:
        row = project.releases.get(pk=release)
        frozen = survey_of(row)
        samples = samples_of(row, frozen)
    elif source == BEST:
        samples, behind = selectors.best_samples(project), out_of_date(project)
        notes.add(STALE, len(behind.intersection(only) if only else behind), "video")
    else:
        stretches = {} if source == DETECTOR else selectors.done_stretches(project, source)
        samples = exporting.samples_from(project, read(), stretches)
    if only:
        samples = [one for each in samples for one in each.by_video() if one.parts[0].placed.file.id in only]
    if not any(each.surveyed or each.unsettled for each in samples):
        raise InputError(f"There is no {work.title} within an analysed period yet. {work.advice}")
    summary = exporting.write(
        project, name, samples, folder, notes, by_machine=source == DETECTOR, frozen=frozen
    )
    return ExportReport(summary=summary, warnings=notes.lines())
