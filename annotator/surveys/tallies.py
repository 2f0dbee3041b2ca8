"""Counting each version of the best ground truth once."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet, Sum
from numpy.typing import ArrayLike

from annotator.best.models import BestGroundTruth
from annotator.best.releases.selectors import current_versions
from annotator.best.selectors import named_bounds
from annotator.core.annotation import Annotation, Scope
from annotator.core.survey.maxn import Peak, Window, peaks
from annotator.core.survey.samples import Count, Sample
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.surveys.layout import lay_out_samples
from annotator.surveys.models import Tally
from annotator.videos.models import Deployment
from annotator.videos.timeline import window_of

Seen = Iterable[tuple[int | None, ArrayLike, ArrayLike]]


def _stored_fish(best: BestGroundTruth) -> Seen:
    rows = (
        best.best_objects.values_list("track__taxon", "frame").annotate(Sum("count")).order_by("track__taxon")
    )
    for taxon, own in groupby(rows.iterator(), itemgetter(0)):
        _, frames, fish = zip(*own, strict=True)
        yield taxon, frames, fish


def _take(best: BestGroundTruth, window: Window, seen: Seen | None = None) -> Tally:
    found = peaks(_stored_fish(best) if seen is None else seen, window)
    return Tally(
        best=best,
        start=window.start,
        stop=window.stop,
        frames=window.frames_among(best.watched.ranges),
        peaks=[[taxon, *peak] for taxon, peak in found.items()],
    )


def _keep(tally: Tally) -> None:
    fields = ["start", "stop", "frames", "peaks"]
    Tally.objects.bulk_create([tally], update_conflicts=True, unique_fields=["best"], update_fields=fields)


def count_new_version(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    seen = ((taxa.get(each.taxon or ""), each.frames, each.counts) for each in annotation.tracks)
    _keep(_take(best, window_of(best.video), seen))


def _versions(project: Project, deployment: Deployment | None) -> QuerySet[BestGroundTruth]:
    versions = current_versions(project).order_by()
    return versions.filter(video__deployment=deployment) if deployment else versions


def _windows(samples: Iterable[Sample]) -> dict[int, Window]:
    return {placed.file.id: placed.window for sample in samples for placed, _, _ in sample.parts}


def refresh(project: Project, deployment: Deployment | None = None) -> None:
    """Count each current version again if its analysed frames have changed."""
    windows = _windows(lay_out_samples(project, deployment))
    rows = _versions(project, deployment).values_list("pk", "video", "tally__start", "tally__stop")
    stale = [pk for pk, video, start, stop in rows if video in windows and (start, stop) != windows[video]]
    for best in BestGroundTruth.objects.in_bulk(stale).values():
        _keep(_take(best, windows[best.video_id]))


def counts(project: Project, samples: Iterable[Sample], deployment: Deployment | None) -> dict[int, Count]:
    """Each video's count from its tally, by video id.

    If a tally is of other frames, as after a change of frame rate, the objects are counted instead.
    """
    windows, names = _windows(samples), taxon_names(project.pk)
    lists = ("scope_taxa", "tally__peaks", "unsettled")
    columns = ("pk", "video", "scope", "tally__start", "tally__stop", "tally__frames")

    @cache
    def sought(scope: str, *listed: int) -> tuple[Scope, set[str]]:
        return Scope(scope), {names[each] for each in listed if each in names}

    found, rows = {}, _versions(project, deployment).values_list(*columns, *lists)
    for pk, video, scope, start, stop, frames, listed, seen, unsettled in rows:
        if video not in windows:
            continue
        if (start, stop) != windows[video]:
            tally = _take(BestGroundTruth.with_hidden.get(pk=pk), windows[video])
            frames, seen = tally.frames, tally.peaks
        named = {names.get(taxon): Peak(maxn, frame, first) for taxon, maxn, frame, first in seen}
        found[video] = Count(frames, named, *sought(scope, *listed), named_bounds(unsettled, names))
    return found
