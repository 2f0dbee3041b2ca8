"""Lays out a project's videos as samples, and counts each version of the best ground truth once."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter

from django.db.models import QuerySet, Sum
from numpy.typing import ArrayLike

from annotator.best.models import BestGroundTruth
from annotator.best.releases.selectors import current_releasable_versions
from annotator.best.selectors import unsettled_maxn_bounds
from annotator.core.annotation import Annotation, Scope
from annotator.core.survey.maxn import AnalysedWindow, MaxNPeak, find_maxn
from annotator.core.survey.samples import SampleDeployment, SamplePart, SurveySample, VideoCount
from annotator.core.survey.timeline import AnalysedPeriod, lay_out_files
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.surveys.models import Tally
from annotator.videos.models import Deployment
from annotator.videos.selectors import analysed_period, analysed_window, files_by_deployment


def lay_out_samples(project: Project, only: Deployment | None = None) -> list[SurveySample]:
    """One sample for each deployment that has videos, and one for each unsorted video. Nothing is counted."""
    files = files_by_deployment(only or project)
    samples = []
    for each in [only] if only else project.deployments.all():
        place = SampleDeployment(each.pk, each.name, each.site, each.latitude, each.longitude, each.depth)
        if (period := analysed_period(each)) is None:
            samples += [
                SurveySample(place, [SamplePart(lay_out_files([file], AnalysedPeriod())[0])])
                for file in files[each.pk]
            ]
        elif placed := lay_out_files(files[each.pk], period, each.started_at):
            samples.append(SurveySample(place, [SamplePart(one) for one in placed], period))
    return sorted(samples, key=lambda sample: _natural_order(sample.name))


def _natural_order(name: str) -> list[str | int]:
    """A sort key that puts "Drop 2" before "Drop 10"."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


FishByTaxon = Iterable[tuple[int | None, ArrayLike, ArrayLike]]


def _stored_fish(best: BestGroundTruth) -> FishByTaxon:
    rows = (
        best.best_objects.values_list("track__taxon", "frame").annotate(Sum("count")).order_by("track__taxon")
    )
    for taxon, own in groupby(rows.iterator(), itemgetter(0)):
        _, frames, fish = zip(*own, strict=True)
        yield taxon, frames, fish


def _compute_tally(best: BestGroundTruth, window: AnalysedWindow, seen: FishByTaxon | None = None) -> Tally:
    found = find_maxn(_stored_fish(best) if seen is None else seen, window)
    return Tally(
        best=best,
        start=window.start,
        stop=window.stop,
        frames=window.frames_among(best.watched.ranges),
        peaks=[[taxon, *peak] for taxon, peak in found.items()],
    )


def _save_tally(tally: Tally) -> None:
    fields = ["start", "stop", "frames", "peaks"]
    Tally.objects.bulk_create([tally], update_conflicts=True, unique_fields=["best"], update_fields=fields)


def count_new_version(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    seen = ((taxa.get(each.taxon or ""), each.frames, each.counts) for each in annotation.tracks)
    _save_tally(_compute_tally(best, analysed_window(best.video), seen))


def _current_versions(project: Project, deployment: Deployment | None) -> QuerySet[BestGroundTruth]:
    versions = current_releasable_versions(project).order_by()
    return versions.filter(video__deployment=deployment) if deployment else versions


def _windows_by_video(samples: Iterable[SurveySample]) -> dict[int, AnalysedWindow]:
    return {placed.file.id: placed.window for sample in samples for placed, _, _ in sample.parts}


def refresh_stale_tallies(project: Project, deployment: Deployment | None = None) -> None:
    """Count each current version again if its analysed frames have changed."""
    windows = _windows_by_video(lay_out_samples(project, deployment))
    rows = _current_versions(project, deployment).values_list("pk", "video", "tally__start", "tally__stop")
    stale = [pk for pk, video, start, stop in rows if video in windows and (start, stop) != windows[video]]
    for best in BestGroundTruth.objects.in_bulk(stale).values():
        _save_tally(_compute_tally(best, windows[best.video_id]))


def counts_by_video(
    project: Project, samples: Iterable[SurveySample], deployment: Deployment | None
) -> dict[int, VideoCount]:
    """Each video's count from its tally, by video id.

    If a tally is of other frames, as after a change of frame rate, the objects are counted instead.
    """
    windows, names = _windows_by_video(samples), taxon_names(project.pk)
    lists = ("scope_taxa", "tally__peaks", "unsettled")
    columns = ("pk", "video", "scope", "tally__start", "tally__stop", "tally__frames")

    @cache
    def sought(scope: str, *listed: int) -> tuple[Scope, set[str]]:
        return Scope(scope), {names[each] for each in listed if each in names}

    found, rows = {}, _current_versions(project, deployment).values_list(*columns, *lists)
    for pk, video, scope, start, stop, frames, listed, seen, unsettled in rows:
        if video not in windows:
            continue
        if (start, stop) != windows[video]:
            tally = _compute_tally(BestGroundTruth.with_hidden.get(pk=pk), windows[video])
            frames, seen = tally.frames, tally.peaks
        named = {names.get(taxon): MaxNPeak(maxn, frame, first) for taxon, maxn, frame, first in seen}
        found[video] = VideoCount(
            frames, named, *sought(scope, *listed), unsettled_maxn_bounds(unsettled, names)
        )
    return found
