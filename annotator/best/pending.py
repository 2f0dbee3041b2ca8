"""Which best ground truths are known to lag behind their inputs.

Whatever changes an input leaves a mark here, and a rebuild takes it away. Pages read the marks to say that a
result is out of date, and the worker's sweep queues any that nobody has, such as those that a command left.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.db.models import F, QuerySet

from annotator.best.inputs import BATCH
from annotator.best.models import PendingProject, PendingVideo
from annotator.projects.models import Project
from annotator.videos.models import Video


def mark_videos(video_ids: Iterable[int], *, queued: bool = False) -> None:
    ids = iter(video_ids)
    while batch := list(islice(ids, BATCH)):
        PendingVideo.objects.bulk_create([PendingVideo(video_id=pk) for pk in batch], ignore_conflicts=True)
        PendingVideo.objects.filter(video__in=batch).update(changes=F("changes") + 1, queued=queued)


def mark_project(project_id: int) -> None:
    PendingProject.objects.bulk_create([PendingProject(project_id=project_id)], ignore_conflicts=True)
    PendingProject.objects.filter(project=project_id).update(changes=F("changes") + 1, queued=False)


def marks_on(subject: Video | Project) -> QuerySet[PendingVideo] | QuerySet[PendingProject]:
    if isinstance(subject, Video):
        return PendingVideo.objects.filter(video=subject)
    return PendingProject.objects.filter(project=subject)


def videos_in(project: Project) -> set[int]:
    return set(PendingVideo.objects.filter(video__project=project).values_list("video", flat=True))


@contextmanager
def clearing(subject: Video | Project) -> Iterator[None]:
    """Take the pending mark away when the rebuild inside this block ends.

    The mark stays if the rebuild fails, or if another change came in meanwhile.
    """
    seen = marks_on(subject).values_list("changes", flat=True).first()
    yield
    if seen is not None:
        marks_on(subject).filter(changes=seen).delete()
