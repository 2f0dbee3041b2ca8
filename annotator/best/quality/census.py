"""Counting a version's frames once, for the dashboard."""

from annotator.best import store
from annotator.best.models import BestGroundTruth
from annotator.best.quality.models import Census
from annotator.core.annotation import Annotation
from annotator.core.metrics.census import frames_by_coverage, frames_by_objects, peaks
from annotator.projects.models import Project
from annotator.videos.models import Video

MOST_POINTS = 120  # on a video's timeline


def _size(video: Video) -> list[int]:
    return [video.width, video.height, video.frame_count]


def take(best: BestGroundTruth, annotation: Annotation) -> None:
    """Count the version's frames once, so that the dashboard never has to count objects."""
    width, height, frame_count = size = _size(best.video)
    stop = frame_count or max((end for _, end in annotation.coverage.ranges), default=0)
    step = max(1, -(-stop // MOST_POINTS))
    figures = {
        "size": size,
        "by_objects": frames_by_objects(annotation),
        "by_coverage": frames_by_coverage(annotation, width, height) if width and height else [],
        "step": step,
        "peaks": peaks(annotation, step, stop),
    }
    Census.objects.update_or_create(best=best, defaults=figures)


def refresh(best: BestGroundTruth) -> None:
    """Count again if the video's size has changed since, as it does when its file arrives."""
    if Census.objects.filter(best=best).values_list("size", flat=True).first() != _size(best.video):
        take(best, store.read(best))


def out_of_date(project: Project) -> set[int]:
    """The ids of the videos whose size has changed since their current version was counted."""
    columns = ("video", "census__size", "video__width", "video__height", "video__frame_count")
    rows = BestGroundTruth.objects.current_in(project).order_by().values_list(*columns)
    return {video for video, counted, *size in rows if counted != size}
