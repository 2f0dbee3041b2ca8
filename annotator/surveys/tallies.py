"""Lays out a project's videos as samples, and counts each version of the best ground truth once."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet, Sum
from numpy.typing import ArrayLike

from annotator.best.models import BestGroundTruth
from annotator.best.releases.selectors import current_releasable_versions
from annotator.best.selectors import unsettled_maxn_bounds
from annotator.core.annotation import Annotation, Scope
from annotator.core.attributes import LifeStages
from annotator.core.camera_files import natural_key
from annotator.core.survey.dates import date_files, date_start
from annotator.core.survey.maxn import (
    NO_STAGE,
    WHOLE_VIDEO,
    AnalysedWindow,
    MaxNPeak,
    count_by_frame,
    peaks_within,
    stage_counts,
)
from annotator.core.survey.samples import (
    SampleDeployment,
    SamplePart,
    SurveySample,
    VideoCount,
    windows_by_video,
)
from annotator.core.survey.timeline import (
    WHOLE_DEPLOYMENT,
    AnalysedPeriod,
    DeploymentFile,
    PlacedFile,
    in_order_of_time,
)
from annotator.jobs.services import enqueue_job
from annotator.projects.attributes import life_stages
from annotator.projects.models import Project
from annotator.projects.taxa import taxon_names
from annotator.surveys.checking.selectors import checks_by_video
from annotator.surveys.models import Tally
from annotator.videos.models import IMAGE_SETS, Deployment
from annotator.videos.selectors import files_by_deployment, periods_by_deployment
from annotator.videos.windows import analysed_windows

RECOUNT_JOB = "surveys.recount"


def lay_out_samples(project: Project, only: Deployment | None = None) -> list[SurveySample]:
    """An uncounted sample for each period of each deployment with videos, and for each unsorted video."""
    files, periods = files_by_deployment(only or project), periods_by_deployment(only or project)
    samples = []
    for each in [only] if only else project.deployments.all():
        if each.is_unsorted:
            samples += [sample for file in files[each.pk] for sample in _samples_of(each, [file], [])]
        elif files[each.pk]:
            samples += _samples_of(each, files[each.pk], periods[each.pk])
    # The sort is stable, so a deployment's periods stay in order of time.
    return sorted(
        samples, key=lambda sample: natural_key(sample.name if sample.is_video else sample.place.name)
    )


def _place_of(deployment: Deployment) -> SampleDeployment:
    start, zone = "", deployment.time_zone
    if deployment.started_at and not deployment.is_unsorted:
        date = date_start(deployment.started_at, zone)
        assert date.when
        local = date.when if zone else date.when.replace(tzinfo=None)
        start = local.isoformat(timespec="seconds") if date.has_time else date.day
    return SampleDeployment(
        *(deployment.pk, deployment.name, deployment.site),
        *(deployment.latitude, deployment.longitude, deployment.depth),
        columns=deployment.columns,
        start=start,
    )


def image_set_places(project: Project) -> dict[int, SampleDeployment]:
    """The deployment of each image set, by its id. A set is in no sample, but its fish may have lengths."""
    sets = project.videos.filter(IMAGE_SETS).select_related("deployment")
    return {video.pk: _place_of(video.deployment) for video in sets}


def _samples_of(
    deployment: Deployment, files: Sequence[DeploymentFile], periods: Sequence[AnalysedPeriod]
) -> Iterator[SurveySample]:
    started_at, zone = None if deployment.is_unsorted else deployment.started_at, deployment.time_zone
    files = in_order_of_time(files)
    dates = date_files(files, started_at, zone)
    place = _place_of(deployment)._replace(
        several_periods=len(periods) > 1,
        has_exact_time=bool(zone) and dates[0].has_time,
        date_conflict=any(date.conflict for date in dates),
    )
    for period in periods or [WHOLE_DEPLOYMENT]:
        placed = (
            PlacedFile(file, file.offset, period.window(file.offset, file.clock), date.when)
            for file, date in zip(files, dates, strict=True)
        )
        parts = [SamplePart(each) for each in placed if not each.is_outside or period.may_hold(each.file)]
        yield SurveySample(place, parts, period, is_video=deployment.is_unsorted)


FishByTaxon = Iterable[tuple[int | None, ArrayLike, ArrayLike]]
FishByStage = Iterable[tuple[tuple[int | None, str], ArrayLike, ArrayLike]]
TalliedWindows = Sequence[Sequence[Any]]  # as `Tally.windows`
CountsByPart = dict[tuple[int, AnalysedWindow], VideoCount]  # by video id and window


def _stored_fish(best: BestGroundTruth) -> FishByTaxon:
    rows = (
        best.best_objects.values_list("track__taxon", "frame").annotate(Sum("count")).order_by("track__taxon")
    )
    for taxon, own in groupby(rows.iterator(), itemgetter(0)):
        _, frames, fish = zip(*own, strict=True)
        yield taxon, frames, fish


def _stored_fish_by_stage(best: BestGroundTruth, stages: LifeStages) -> FishByStage:
    if not stages:
        return []
    tracks = {pk: rest for pk, *rest in best.tracks.values_list("pk", "taxon", "attributes")}
    frames, fish = defaultdict(list), defaultdict(list)
    for track, frame, count, own in best.best_objects.values_list("track", "frame", "count", "attributes"):
        taxon, attributes = tracks[track]
        kind = taxon, stages.stage_of(attributes, own) or NO_STAGE
        frames[kind].append(frame)
        fish[kind].append(count)
    return [(kind, frames[kind], fish[kind]) for kind in frames]


def _tally_stored_fish(
    best: BestGroundTruth, windows: Collection[AnalysedWindow], stages: LifeStages
) -> TalliedWindows:
    return _tally_windows(best, windows, _stored_fish(best), _stored_fish_by_stage(best, stages))


def _tally_windows(
    best: BestGroundTruth, windows: Collection[AnalysedWindow], seen: FishByTaxon, staged: FishByStage
) -> TalliedWindows:
    fish, by_stage, watched = count_by_frame(seen), count_by_frame(staged), best.watched.ranges
    return [
        [
            *window,
            window.clip(watched),
            [[taxon, *peak] for taxon, peak in peaks_within(fish, window).items()],
            *([*kind, *peak] for kind, peak in peaks_within(by_stage, window).items()),
        ]
        for window in windows
    ]


def _lacks_any(tallied: TalliedWindows | None, windows: Iterable[AnalysedWindow]) -> bool:
    return not {(start, stop) for start, stop, *_ in tallied or ()}.issuperset(windows)


def describe_stages(stages: LifeStages) -> str:
    """All about the life stages that a tally depends on."""
    return json.dumps([stages.key, sorted(stages.labels.items())]) if stages else ""


def _save_tally(best: BestGroundTruth, tallied: TalliedWindows, stages: LifeStages) -> None:
    tally = Tally(best=best, windows=tallied, stages=describe_stages(stages))
    Tally.objects.bulk_create(
        [tally], update_conflicts=True, unique_fields=["best"], update_fields=["windows", "stages"]
    )


def count_new_version(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    seen = ((taxa.get(each.taxon or ""), each.frames, each.counts) for each in annotation.tracks)
    video, stages = best.video, life_stages(best.video.project_id)
    staged = (
        ((taxa.get(name or ""), stage), frames, fish)
        for (name, stage), frames, fish in stage_counts(annotation.tracks, stages)
    )
    windows = analysed_windows(video.project, video.deployment).get(video.pk, [WHOLE_VIDEO])
    _save_tally(best, _tally_windows(best, windows, seen, staged), stages)


def _current_versions(project: Project, deployment: Deployment | None) -> QuerySet[BestGroundTruth]:
    versions = current_releasable_versions(project).order_by()
    return versions.filter(video__deployment=deployment) if deployment else versions


def refresh_stale_tallies(project: Project, deployment: Deployment | None = None) -> None:
    """Count each current version again if its tally lacks a window that now counts, or has other stages."""
    columns, stages = ("pk", "video", "tally__windows", "tally__stages"), life_stages(project.pk)
    rows = list(_current_versions(project, deployment).values_list(*columns))
    limited = analysed_windows(project, deployment) if rows else {}
    stale = {
        pk: windows
        for pk, video, tallied, by_stages in rows
        if _lacks_any(tallied, windows := limited.get(video, [WHOLE_VIDEO]))
        or by_stages != describe_stages(stages)
    }
    for pk, best in BestGroundTruth.objects.in_bulk(stale).items():
        _save_tally(best, _tally_stored_fish(best, stale[pk], stages), stages)


def queue_recount(project: Project) -> None:
    enqueue_job(RECOUNT_JOB, project, title="Count fish again", input={}, key="survey")


def queue_recount_if_stages_differ(project: Project) -> None:
    now = describe_stages(life_stages(project.pk))
    if _current_versions(project, None).filter(tally__isnull=False).exclude(tally__stages=now).exists():
        queue_recount(project)


def tallied_counts(
    project: Project, samples: Iterable[SurveySample], deployment: Deployment | None
) -> CountsByPart:
    """The count of each part of these samples, from its video's tally.

    If a tally is of other frames or stages, as after a change of frame rate, the objects are counted instead.
    """
    windows, names = windows_by_video(samples), taxon_names(project.pk)
    columns = ("pk", "video", "scope", "scope_taxa", "tally__windows", "tally__stages", "unsettled")
    stages = life_stages(project.pk)
    checks, described = checks_by_video(project, names, stages, deployment), describe_stages(stages)

    @cache
    def sought(scope: str, *listed: int) -> tuple[Scope, set[str]]:
        return Scope(scope), {names[each] for each in listed if each in names}

    found, rows = {}, _current_versions(project, deployment).values_list(*columns)
    for pk, video, scope, listed, tallied, by_stages, unsettled in rows:
        if video not in windows:
            continue
        if _lacks_any(tallied, windows[video]) or by_stages != described:
            tallied = _tally_stored_fish(BestGroundTruth.with_hidden.get(pk=pk), windows[video], stages)
        for start, stop, watched, peaks, *staged in tallied:
            window = AnalysedWindow(start, stop)
            bounds = unsettled_maxn_bounds(unsettled, names, window) if unsettled else {}
            named = {names.get(taxon): MaxNPeak(maxn, frame, first) for taxon, maxn, frame, first in peaks}
            by_stage = {(names.get(taxon), stage): MaxNPeak(*peak) for taxon, stage, *peak in staged}
            found[video, window] = VideoCount(
                watched, named, *sought(scope, *listed), bounds, by_stage, checks.get(video, ())
            )
    return found
