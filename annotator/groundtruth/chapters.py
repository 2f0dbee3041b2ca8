"""One person's work across the files of a deployment: a recording's chapters, and the rest of the sample."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import F, Q
from django.db.models.functions import Abs
from django.urls import reverse

from annotator.core.annotation import Coverage, Ints
from annotator.core.keyframes import Keyframes
from annotator.core.survey.maxn import find_maxn, track_counts
from annotator.core.survey.placing import TOUCHING
from annotator.core.survey.timeline import WHOLE_DEPLOYMENT, AnalysedPeriod
from annotator.groundtruth import access
from annotator.groundtruth.models import GroundTruth, GroundTruthKind, Object, Track
from annotator.groundtruth.rows import TRACK_COLUMNS, read_tracks
from annotator.groundtruth.selectors import ceded_frames_by_id
from annotator.projects.models import User
from annotator.projects.taxa import taxon_names
from annotator.videos.models import IMAGE_SETS, IN_SAMPLES, Video, VideoState
from annotator.videos.selectors import periods_by_deployment

MOST_CHAPTERS = 40  # the editor loads the work on all of them, and a fixed camera may film for weeks
MOST_OTHER_WORK = 100  # ground truths read for the rest of a sample: the nearest in time

TrackCounts = list[tuple[str | None, Ints, Ints]]


def chapters_of(video: Video) -> list[Video]:
    """The playable files that the camera filmed without stopping, in order, this one among them.

    Some cameras' names do not show which files belong together, so files that touch on the clock count too.
    """
    if video.deployment.is_unsorted or not video.frames_are_linked:
        return [video]
    filmed = Video.objects.filter(recording__camera=video.recording.camera_id).exclude(IMAGE_SETS)
    runs: list[list[int]] = []
    last_recording, last_end = None, 0.0
    places = filmed.order_by("offset", "name", "pk").values_list("pk", "recording", "offset", "span")
    for pk, recording, offset, span in places:
        follows = recording == last_recording or abs(offset - last_end) <= TOUCHING
        if not runs or not follows or len(runs[-1]) == MOST_CHAPTERS:
            runs.append([])
        runs[-1].append(pk)
        last_recording, last_end = recording, offset + span
    run = next(run for run in runs if video.pk in run)
    playable = filmed.filter(state=VideoState.READY).select_related("deployment", "recording__camera")
    found = {**playable.in_bulk(run), video.pk: video}
    return [found[pk] for pk in run if pk in found]


def work_by_chapter(user: User, opened: GroundTruth) -> list[tuple[Video, GroundTruth | None]]:
    """The chapters that the editor shows with a ground truth, each with its author's like work there.

    None is a chapter that the user has not started. A task, and gold, keep to their own video.
    """
    if opened.stretch or opened.gold:
        return [(opened.video, opened)]
    work = [
        (video, opened if video == opened.video else _like_work(user, opened, video))
        for video in chapters_of(opened.video)
    ]
    return [(video, found) for video, found in work if found or access.may_edit(user, opened)]


def _like_work(user: User, opened: GroundTruth, video: Video) -> GroundTruth | None:
    """The author's latest free work of the same kind on a video. Failing that, what they drew there."""
    free = access.visible_ground_truths(user, video).filter(author=opened.author, gold=False, task_start=None)
    latest = {each.kind: each for each in free.order_by("updated_at")}
    return latest.get(opened.kind) or latest.get(GroundTruthKind.DRAWN)


def rest_of_samples(user: User, opened: GroundTruth) -> list[dict[str, Any]]:
    """For each sample of the deployment, what the user has counted beyond the chapters in the editor.

    That is in the counted camera's other recordings, and in their tasks. Nobody else's counts are in it.
    """
    deployment = opened.video.deployment
    videos = deployment.videos.filter(IN_SAMPLES).order_by("offset", "pk")
    is_counting = access.may_edit(user, opened) and not opened.gold and not deployment.is_unsorted
    if not is_counting or not videos.filter(pk=opened.video_id).exists():
        return []
    in_editor = [video.pk for video, _ in work_by_chapter(user, opened)]
    others = GroundTruth.objects.filter(
        author=user, video__in=videos, gold=False, kind__in=[GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED]
    ).exclude(Q(pk=opened.pk) if opened.stretch else Q(video__in=in_editor, task_start=None))
    periods = periods_by_deployment(deployment)[deployment.pk] or [WHOLE_DEPLOYMENT]
    nearest = others.select_related("video").order_by(Abs(F("video__offset") - opened.video.offset), "pk")
    in_order = sorted(nearest[:MOST_OTHER_WORK], key=lambda each: (each.video.offset, each.task_start or 0))
    beyond = list(videos.exclude(pk__in=in_editor))
    return [
        {"peaks": peaks, "all_seen": _has_seen_all(in_order, beyond, period)}
        for period, peaks in zip(periods, _highest_peaks(in_order, periods), strict=True)
    ]


def _has_seen_all(work: Iterable[GroundTruth], videos: Iterable[Video], period: AnalysedPeriod) -> bool:
    seen: dict[int, Coverage] = {}
    for each in work:
        seen[each.video_id] = seen.get(each.video_id, Coverage()) | Coverage.of(each.coverage)
    return not any(
        Coverage.of(period.window(video.offset, video.clock).clip([(0, video.frame_count)]))
        - seen.get(video.pk, Coverage())
        for video in videos
    )


def _track_counts_by_work(work: list[GroundTruth], names: dict[int, str]) -> dict[int, TrackCounts]:
    """What each counts on the frames that it speaks for, in a fixed number of queries."""
    ceded = ceded_frames_by_id(work)
    speaks_for = {each.pk: Coverage.whole(each.video.frame_count) - ceded[each.pk] for each in work}
    counts: dict[int, TrackCounts] = {each.pk: [] for each in work}
    rows = Track.objects.filter(ground_truth__in=work).values_list(*TRACK_COLUMNS, "ground_truth", named=True)
    keyframes = Object.objects.filter(ground_truth__in=work)
    for row, track, outside in read_tracks(rows, keyframes, names, "certainty", "outside"):
        dense = Keyframes(track, np.array(outside)).dense()
        counts[row.ground_truth] += track_counts([dense.clip(speaks_for[row.ground_truth])])
    return counts


def _highest_peaks(work: list[GroundTruth], periods: list[AnalysedPeriod]) -> list[list[dict[str, Any]]]:
    """For each period, each taxon's highest count, and of equal ones the first."""
    highest: list[dict[str | None, dict[str, Any]]] = [{} for _ in periods]
    names = taxon_names(work[0].video.project_id) if work else {}
    ids, counted = {name: pk for pk, name in names.items()}, _track_counts_by_work(work, names)
    for each in work:
        video, counts = each.video, counted[each.pk]
        for period, known in zip(periods, highest, strict=True):
            peaks = find_maxn(counts, period.window(video.offset, video.clock))
            for taxon, (maxn, frame, _) in peaks.items():
                if taxon not in known or maxn > known[taxon]["maxn"]:
                    known[taxon] = {
                        "taxon": ids[taxon] if taxon else None,
                        "maxn": maxn,
                        "frame": frame,
                        "seconds": video.offset + video.clock.seconds(frame),
                        "video_name": video.name,
                        "url": f"{reverse('groundtruth:edit', args=[each.pk])}?frame={frame}",
                        "thumbnail": reverse("videos:api-frame-thumbnail", args=[video.pk, frame]),
                    }
    return [list(known.values()) for known in highest]
