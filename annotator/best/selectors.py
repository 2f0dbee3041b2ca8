from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

from django.db.models import Q, QuerySet

from annotator.best import inputs, store
from annotator.best.models import BestGroundTruth, BestObject, BestTrack
from annotator.best.review import selectors as review
from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.core.packing import unpack_contour
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json, object_json
from annotator.projects.models import Project
from annotator.videos.models import Video


def current(video: Video) -> BestGroundTruth | None:
    return video.best_ground_truths.first()


def current_annotation(video: Video) -> Annotation | None:
    """The newest version, or None if it rests on nobody's work. `store.read` says where the votes are."""
    while (best := current(video)) and best.people:
        annotation = store.read(best)
        if annotation.object_count == best.object_count or video.best_ground_truths.contains(best):
            return annotation  # otherwise newer versions pushed it out while it was being read
    return None


def window(best: BestGroundTruth, start: int, stop: int) -> Json:
    """The objects on some frames, in the form that a ground truth's window has, with their votes."""
    objects = best.best_objects.filter(frame__gte=start, frame__lt=stop)
    rows = BestTrack.objects.filter(pk__in=objects.values("track")).select_related("taxon")
    tracks = {row.pk: row for row in rows}
    written = [
        {
            "key": track.key,
            "taxon": track.taxon.name if track.taxon else None,
            "objects": [_object_json(row, track) for row in group],
        }
        for track, group in groupby(objects.order_by("track_id", "frame"), lambda row: tracks[row.track_id])
    ]
    return {"start": start, "stop": stop, "tracks": written}


def _object_json(row: BestObject, track: BestTrack) -> Json:
    rest = row.origin, False, row.occluded, None, row.count, row.attributes
    return object_json(row.frame, [row.x, row.y, row.w, row.h], unpack_contour(row.contour), rest) | {
        "support": row.support,
        "looked": row.looked,
        "confidence": row.confidence,
        "ruled": row.ruled,
        "sources": [track.sources[position] for position in store.unpack_sources(row.sources)],
    }


def disagreement(video: Video, start: int, stop: int) -> float | None:
    """The share of a stretch's objects that are in an open dispute, voted-down ones included.

    Only objects that two people looked at count. It is None if no two looked at one frame of the stretch.
    """
    if (best := current(video)) is None:
        return None
    stretch, disputed, lost = Coverage.of([(start, stop)]), 0, 0
    for dispute in review.disputes(video, settled=False).filter(start__lt=stop, stop__gt=start):
        frames = len(Coverage.of(dispute.spans) & stretch)
        disputed, lost = disputed + frames, lost + frames * (not dispute.kept)
    objects = lost + best.best_objects.filter(frame__gte=start, frame__lt=stop, looked__gt=1).count()
    if objects or disputed:
        return disputed / max(objects, disputed)
    seen: defaultdict[int | None, Coverage] = defaultdict(Coverage)
    used = [each["ground_truth"] for each in best.inputs if not each.get("players")]
    for row in video.ground_truths.filter(pk__in=used):
        seen[row.author_id] |= Coverage.of(row.coverage) & stretch
    return 0.0 if any(one & other for one, other in combinations(seen.values(), 2)) else None


def videos_with_work(project: Project) -> QuerySet[Video]:
    submitted = GroundTruth.objects.filter(submitted_revision__isnull=False).values("video")
    return project.videos.filter(Q(pk__in=submitted) | Q(pk__in=BestGroundTruth.objects.values("video")))


@dataclass(frozen=True)
class Status:
    video: Video
    best: BestGroundTruth | None
    people: int  # who have submitted by now
    stale: bool
    disputes: int  # that are open


def statuses(videos: Sequence[Video]) -> list[Status]:
    """In the same few queries however many videos there are."""
    versions = BestGroundTruth.objects.filter(video__in=videos).select_related("video")
    newest = {best.video_id: best for best in versions.order_by("version")}
    submitted, reviews = inputs.by_video(videos), inputs.reviews(videos)
    disputes = review.open_counts(list(newest.values()))
    return [
        Status(
            video,
            newest.get(video.pk),
            len(set(map(inputs.person, submitted[video.pk]))),
            inputs.is_stale(newest.get(video.pk), submitted[video.pk], reviews[video.pk]),
            disputes.get(video.pk, 0),
        )
        for video in videos
    ]
