from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from annotator.best import inputs, store
from annotator.best.models import BestGroundTruth, BestObject, BestTrack
from annotator.core.annotation import Annotation
from annotator.core.packing import unpack_contour
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project
from annotator.videos.models import Video

WINDOW_OBJECTS = 5000  # about the most that one reply holds


def current(video: Video) -> BestGroundTruth | None:
    return video.best_ground_truths.first()


def current_annotation(video: Video) -> Annotation | None:
    """The newest version, or None if it rests on nobody's work. `store.read` says where the votes are."""
    while (best := current(video)) and best.people:
        annotation = store.read(best)
        if annotation.object_count == best.object_count or video.best_ground_truths.contains(best):
            return annotation  # otherwise newer versions pushed it out while it was being read
    return None


def window(best: BestGroundTruth, start: int, stop: int) -> dict[str, Any]:
    """The objects on some frames. If there are too many, `stop` comes back earlier; a frame is never cut."""
    objects = best.best_objects.filter(frame__gte=start).order_by("frame")
    for overflow in objects.filter(frame__lt=stop).values_list("frame", flat=True)[WINDOW_OBJECTS:][:1]:
        stop = max(overflow, start + 1)
    objects = objects.filter(frame__lt=stop)
    tracks = {track.pk: track for track in BestTrack.objects.filter(pk__in=objects.values("track"))}
    return {
        "start": start,
        "stop": stop,
        "objects": [_described(row, tracks[row.track_id]) for row in objects.order_by("frame", "pk")],
    }


def _described(row: BestObject, track: BestTrack) -> dict[str, Any]:
    contour = unpack_contour(row.contour)
    return {
        "track": track.key,
        "taxon": track.taxon_id,
        "frame": row.frame,
        "box": [row.x, row.y, row.w, row.h],
        "contour": None if contour is None else contour.tolist(),
        "occluded": row.occluded,
        "count": row.count,
        "support": row.support,
        "looked": row.looked,
        "confidence": row.confidence,
        "sources": [track.sources[position] for position in store.unpack_sources(row.sources)],
    }


def videos_with_work(project: Project) -> QuerySet[Video]:
    submitted = GroundTruth.objects.filter(submitted_revision__isnull=False).values("video")
    return project.videos.filter(Q(pk__in=submitted) | Q(pk__in=BestGroundTruth.objects.values("video")))


@dataclass(frozen=True)
class Status:
    video: Video
    best: BestGroundTruth | None
    people: int  # who have submitted by now
    stale: bool


def statuses(videos: Sequence[Video]) -> list[Status]:
    """In the same few queries however many videos there are."""
    versions = BestGroundTruth.objects.filter(video__in=videos).select_related("video")
    newest = {best.video_id: best for best in versions.order_by("version")}
    submitted = inputs.by_video(videos)
    return [
        Status(
            video,
            newest.get(video.pk),
            len(set(map(inputs.person, submitted[video.pk]))),
            inputs.is_stale(newest.get(video.pk), submitted[video.pk]),
        )
        for video in videos
    ]
