"""Keeps the queue's figures in step with submissions, consolidation and the detector."""

from annotator.assist.selectors import latest_detector_run
from annotator.assist.signals import detection_job_finished
from annotator.best.signals import consolidation_job_finished
from annotator.core.annotation import Coverage
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.signals import ground_truth_submitted, ground_truth_withdrawn
from annotator.projects.models import Project, User
from annotator.projects.signals import access_reduced
from annotator.videos.models import Video
from annotator.work import services, tasks
from annotator.work.models import Stretch, Task
from annotator.work.tasks import queue_miss_count, videos_with_tasks


@ground_truth_submitted.connect
def record_finished_task(ground_truth: GroundTruth) -> None:
    if not ground_truth.stretch:
        return
    run = latest_detector_run(ground_truth.video)
    offered = run and run.shared and not Coverage.of([ground_truth.stretch]) - Coverage.of(run.coverage)
    Task.objects.filter(ground_truth=ground_truth).update(
        had_proposals=bool(offered) and not ground_truth.blind, watched=ground_truth.coverage
    )
    services.recount_watchers(Stretch.objects.filter(tasks__ground_truth=ground_truth))
    queue_miss_count(ground_truth.video)


@ground_truth_withdrawn.connect
def reopen_stretches(video: Video) -> None:
    services.recount_watchers(video.stretches.filter(done__gt=0))


@access_reduced.connect
def take_back_tasks(project_id: int, user: User) -> None:
    services.release_unfinished_tasks(Task.objects.filter(user=user, stretch__plan__project=project_id))


@consolidation_job_finished.connect
def update_stretch_disagreement(project: Project, video_id: int | None) -> None:
    for video in videos_with_tasks(project, video_id):
        tasks.update_disagreement(video)


@detection_job_finished.connect
def count_misses_again(project: Project, video_id: int | None) -> None:
    for video in videos_with_tasks(project, video_id):
        queue_miss_count(video)
