"""Counting each version of the best ground truth once."""

from collections.abc import Iterable
from functools import cache

from django.db.models import QuerySet, Sum

from annotator.best.models import BestGroundTruth, BestObject
from annotator.best.releases.selectors import current_versions
from annotator.best.selectors import current
from annotator.best.services import preparations
from annotator.core.annotation import Scope
from annotator.core.progress import Progress
from annotator.core.survey.maxn import Peak, Window, peaks
from annotator.core.survey.samples import Count, Sample
from annotator.jobs.registry import follow_up
from annotator.projects.decoding import Decoded
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.surveys.layout import lay_out_samples
from annotator.surveys.models import Tally
from annotator.videos.models import Deployment, Video
from annotator.videos.timeline import window_of


def _take(best: BestGroundTruth, window: Window) -> Tally:
    seen = BestObject.objects.filter(best=best).values_list("track__taxon", "frame").annotate(Sum("count"))
    found: dict[int | None, Peak] = peaks(seen.iterator(), window)
    return Tally(
        best=best,
        start=window.start,
        stop=window.stop,
        frames=window.frames_among(best.coverage),
        peaks=[[taxon, *peak] for taxon, peak in found.items()],
    )


def _keep(best: BestGroundTruth, window: Window) -> None:
    fields = ["start", "stop", "frames", "peaks"]
    Tally.objects.bulk_create(
        [_take(best, window)], update_conflicts=True, unique_fields=["best"], update_fields=fields
    )


@follow_up("best.built")
def count_new_version(video: Video) -> None:
    if best := current(video):
        _keep(best, window_of(video))


def _versions(project: Project, deployment: Deployment | None) -> QuerySet[BestGroundTruth]:
    versions = current_versions(project).order_by()
    return versions.filter(video__deployment=deployment) if deployment else versions


def _windows(samples: Iterable[Sample]) -> dict[int, Window]:
    return {placed.file.id: placed.window for sample in samples for placed, _, _ in sample.parts}


def refresh(project: Project, deployment: Deployment | None = None) -> None:
    """Count again wherever the analysed frames have changed."""
    windows = _windows(lay_out_samples(project, deployment))
    rows = _versions(project, deployment).values_list("pk", "video", "tally__start", "tally__stop")
    stale = [pk for pk, video, start, stop in rows if video in windows and (start, stop) != windows[video]]
    for best in BestGroundTruth.objects.in_bulk(stale).values():
        _keep(best, windows[best.video_id])


def _prepare(project: Project, progress: Progress) -> list[str]:
    refresh(project)
    return []


preparations.append(_prepare)


def counts(project: Project, samples: Iterable[Sample], deployment: Deployment | None) -> dict[int, Count]:
    """By video. A tally of other frames, as after a change of frame rate, is passed over for the objects."""
    windows, names = _windows(samples), taxon_names(project.pk)
    lists = Decoded("scope_taxa"), Decoded("tally__peaks")
    columns = ("pk", "video", "scope", "tally__start", "tally__stop", "tally__frames")

    @cache
    def sought(scope: str, *listed: int) -> tuple[Scope, set[str]]:
        return Scope(scope), {names[each] for each in listed if each in names}

    found, rows = {}, _versions(project, deployment).values_list(*columns, *lists)
    for pk, video, scope, start, stop, frames, listed, seen in rows:
        if video not in windows:
            continue
        if (start, stop) != windows[video]:
            tally = _take(BestGroundTruth.with_hidden.get(pk=pk), windows[video])
            frames, seen = tally.frames, tally.peaks
        named = {names.get(taxon): Peak(maxn, frame, first) for taxon, maxn, frame, first in seen}
        found[video] = Count(frames, named, *sought(scope, *listed))
    return found
