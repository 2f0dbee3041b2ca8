"""What the queue learns from finished tasks: where people disagree, and, in a job, what blind annotators and
the detector each missed.
"""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from annotator.assist.fair_truth import frames_learned_by_makers
from annotator.assist.selectors import latest_detector_run
from annotator.best import inputs
from annotator.best import selectors as best
from annotator.core.annotation import Coverage
from annotator.core.consensus import fuse
from annotator.core.progress import Progress, no_progress
from annotator.core.proposals import count_misses
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project
from annotator.videos.models import Video
from annotator.work import selectors
from annotator.work.coverage import times_watched
from annotator.work.models import Stretch, StretchMethod, Task


def update_disagreement(video: Video) -> None:
    """Store how far people disagree on each of the video's stretches, in the current best ground truth."""
    if (current := best.current_version(video)) is None:
        return
    merged = [each["ground_truth"] for each in current.inputs if "ground_truth" in each]
    tasks = Task.objects.filter(stretch__video=video, ground_truth__in=merged)
    video.stretches.filter(judged__gt=0).exclude(tasks__in=tasks).update(judged=0, disagreement=None)
    for stretch in video.stretches.filter(tasks__in=tasks).exclude(method=StretchMethod.GOLD).distinct():
        watched = map(Coverage.of, tasks.filter(stretch=stretch).values_list("watched", flat=True))
        stretch.judged = times_watched(stretch.start, stretch.stop, watched, linked=video.frames_are_linked)
        stretch.disagreement = best.stretch_disagreement(video, stretch.start, stretch.stop)
        stretch.save(update_fields=["judged", "disagreement"])


def stretches_done_blind(video: Video) -> QuerySet[Stretch]:
    blind = selectors.without_earlier_help(store.submitted_ground_truths(video))
    return video.stretches.filter(tasks__ground_truth__in=blind).distinct()


def measure_misses(video: Video, progress: Progress = no_progress) -> None:
    if (run := latest_detector_run(video)) is None:
        return
    proposals = at_least(store.read_ground_truth(run)).clip(~frames_learned_by_makers(video))
    stretches = list(stretches_done_blind(video))
    for done, stretch in enumerate(stretches):
        progress(done / len(stretches))
        work = store.submitted_ground_truths(video).filter(task__stretch=stretch)
        blind = fuse(inputs.read_opinions(list(selectors.without_earlier_help(work)))).annotation
        sighted = [store.read_submission(each) for each in work.filter(task__had_proposals=True)]
        proposed = proposals.clip(Coverage.span(stretch.start, stretch.stop))
        stretch.misses = asdict(count_misses(blind, proposed, sighted)) if proposed.coverage else None
        stretch.save(update_fields=["misses"])


MISS_COUNT_JOB = "work.misses"


def videos_with_tasks(project: Project, video_id: int | None) -> QuerySet[Video]:
    videos = project.videos.filter(stretches__tasks__isnull=False).distinct()
    return videos if video_id is None else videos.filter(pk=video_id)


def queue_miss_count(video: Video) -> None:
    if latest_detector_run(video) and stretches_done_blind(video).exists():
        title, key = f"Count what was missed in {video.name}", f"{MISS_COUNT_JOB}:{video.pk}"
        enqueue_job(MISS_COUNT_JOB, video.project, title=title, input={"video": video.pk}, key=key)


@job_kind(MISS_COUNT_JOB)
def run_miss_count(job: Job, progress: Progress) -> dict[str, Any]:
    for video in videos_with_tasks(job.project, job.input["video"]):
        measure_misses(video, progress)
    return {"summary": "The dashboard has the counts."}
