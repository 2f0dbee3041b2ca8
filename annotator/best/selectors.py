from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from django.db.models import Q, QuerySet

from annotator.best import inputs, store
from annotator.best.models import BestGroundTruth, BestObject, BestTrack
from annotator.best.quality import dashboard
from annotator.best.quality.priors import ProjectPriors
from annotator.best.review import selectors as review
from annotator.core.annotation import Annotation, Coverage
from annotator.core.consensus import FUSION_METHOD
from annotator.core.serialization import unpack_contour
from annotator.core.survey.maxn import AnalysedWindow, UnsettledRange
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json, object_json
from annotator.groundtruth.selectors import SUBMITTED_COVERAGE, window_track_json
from annotator.projects.models import Project
from annotator.videos.models import Video

MAX_VIDEOS_CHECKED = 500  # videos, for whether a change elsewhere in the project reaches them


def current_version(video: Video) -> BestGroundTruth | None:
    return video.best_ground_truths.first()


def current_annotation(video: Video) -> Annotation | None:
    """The newest version with its votes, as `read_version` gives it. None if it rests on nobody's work."""
    while (best := current_version(video)) and best.people:
        annotation = store.read_version(best)
        if annotation.object_count == best.object_count or video.best_ground_truths.contains(best):
            return annotation  # otherwise newer versions pushed it out while it was being read
    return None


def read_best_window(best: BestGroundTruth, start: int, stop: int) -> Json:
    """The objects on some frames, in the form that a ground truth's window has, with their votes."""
    rows = best.tracks.filter(start__lt=stop, stop__gt=start).select_related("taxon")
    tracks, found = {row.pk: row for row in rows}, defaultdict(list)
    for row in best.objects_on(start, stop).order_by("track_id", "frame"):
        found[row.track_id].append(_best_object_json(row, tracks[row.track_id]))
    written = [
        window_track_json(track.key, track.taxon.name if track.taxon else None, track.attributes, found[pk])
        for pk, track in tracks.items()
        if pk in found
    ]
    return {"start": start, "stop": stop, "tracks": written}


def _best_object_json(row: BestObject, track: BestTrack) -> Json:
    rest = row.origin, False, row.occluded, None, row.count, row.attributes
    return object_json(row.frame, [row.x, row.y, row.w, row.h], unpack_contour(row.contour), rest) | {
        "support": row.support,
        "looked": row.looked,
        "confidence": row.confidence,
        "ruled": row.ruled,
        "sources": [track.sources[position] for position in store.unpack_sources(row.sources)],
    }


def stretch_disagreement(video: Video, start: int, stop: int) -> float | None:
    """The share of a stretch's objects that are in an open dispute, voted-down ones included.

    Only objects that two people looked at count. It is None if no two looked at one frame of the stretch.
    """
    if (best := current_version(video)) is None:
        return None
    stretch, disputed, lost = Coverage.of([(start, stop)]), 0, 0
    for dispute in review.current_disputes(video, settled=False).filter(start__lt=stop, stop__gt=start):
        frames = len(Coverage.of(dispute.spans) & stretch)
        disputed, lost = disputed + frames, lost + frames * (not dispute.kept)
    objects = lost + best.objects_on(start, stop).filter(looked__gt=1).count()
    if objects or disputed:
        return disputed / max(objects, disputed)
    seen: defaultdict[int | None, Coverage] = defaultdict(Coverage)
    used = [each["ground_truth"] for each in best.inputs if not each.get("players")]
    for author, coverage in video.ground_truths.filter(pk__in=used).values_list("author", SUBMITTED_COVERAGE):
        seen[author] |= Coverage.of(coverage) & stretch
    return 0.0 if any(one & other for one, other in combinations(seen.values(), 2)) else None


def videos_with_work(project: Project) -> QuerySet[Video]:
    submitted = GroundTruth.objects.filter(submitted_revision__isnull=False).values("video")
    return project.videos.filter(Q(pk__in=submitted) | Q(pk__in=BestGroundTruth.objects.values("video")))


@dataclass(frozen=True)
class ConsolidationStatus:
    video: Video
    best: BestGroundTruth | None
    people: int  # who have submitted by now
    stale: bool
    disputes: int  # that are open


VideoInputs = tuple[Video, BestGroundTruth | None, list[GroundTruth], bool]


def _video_inputs(videos: Sequence[Video]) -> Iterator[VideoInputs]:
    """Each video with its current version, its submissions, and whether the version's inputs have changed."""
    for start in range(0, len(videos), inputs.VIDEOS_PER_BATCH):
        batch = videos[start : start + inputs.VIDEOS_PER_BATCH]
        versions = BestGroundTruth.objects.current().filter(video__in=batch).select_related("video")
        newest = {best.video_id: best for best in versions}
        submitted, reviews = inputs.submissions_by_video(batch), inputs.review_inputs_by_video(batch)
        for video in batch:
            best, rows = newest.get(video.pk), submitted[video.pk]
            yield video, best, rows, inputs.is_stale(best, rows, reviews[video.pk])


def videos_with_new_inputs(videos: Sequence[Video]) -> list[Video]:
    return [video for video, _, _, stale in _video_inputs(videos) if stale]


def videos_to_consolidate(project: Project, videos: Sequence[Video], known: ProjectPriors) -> list[Video]:
    marked = inputs.pending_video_ids(project) | dashboard.stale_census_video_ids(project)
    return [
        video
        for video, best, _, stale in _video_inputs(videos)
        if stale or video.pk in marked or (best and known.has_moved(best))
    ]


def _priors_if_changed(project: Project, only: Video | None = None) -> ProjectPriors | None:
    return ProjectPriors(project, only) if inputs.pending_marks(project).exists() else None


def consolidation_statuses(videos: Sequence[Video]) -> list[ConsolidationStatus]:
    """The status of each of these videos of one project, in a few queries however many there are."""
    found = list(_video_inputs(videos))
    known = _priors_if_changed(videos[0].project, None if videos[1:] else videos[0]) if videos else None
    disputes = review.open_dispute_counts([best for _, best, _, _ in found if best])
    return [
        ConsolidationStatus(
            video,
            best,
            len(set(map(inputs.voter_key, rows))),
            stale or bool(known and best and known.has_moved(best)),
            disputes.get(video.pk, 0),
        )
        for video, best, rows, stale in found
    ]


def stale_video_ids(project: Project) -> set[int]:
    """The ids of the videos whose result lags behind their inputs."""
    versions = BestGroundTruth.objects.current_in(project).order_by()
    found = inputs.pending_video_ids(project) | set(
        versions.exclude(method=FUSION_METHOD).values_list("video", flat=True)
    )
    if not inputs.pending_marks(project).exists():
        return found
    every = set(versions.values_list("video", flat=True))
    if len(every) > MAX_VIDEOS_CHECKED:
        return found | every  # until the job has worked out which
    known = ProjectPriors(project)
    return found | {
        best.video_id for best in versions.only("video", "priors", "inputs") if known.has_moved(best)
    }


def unsettled_maxn_bounds(
    unsettled: Sequence[Sequence[Any]], names: Mapping[int, str], window: AnalysedWindow
) -> dict[str | None, UnsettledRange]:
    """Turn a version's `unsettled` into the bounds of each disputed MaxN in a window, by the taxon's name."""
    return {
        names.get(taxon): UnsettledRange(low, high)
        for taxon, low, high, *where in unsettled
        if not where or tuple(where) == window
    }
