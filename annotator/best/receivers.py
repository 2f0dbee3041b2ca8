"""Everything that calls for a best ground truth to be rebuilt."""

from collections.abc import Sequence

from annotator.best import inputs, selectors, services
from annotator.best.models import BestGroundTruth
from annotator.best.review import gold
from annotator.core.consensus import FUSION_METHOD
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.signals import ground_truth_submitted, ground_truth_withdrawn, submissions_changed
from annotator.jobs.signals import worker_started, worker_sweeping
from annotator.projects.signals import context_changed
from annotator.videos.models import Video


@submissions_changed.connect
def mark_changed_videos(video_ids: Sequence[int]) -> None:
    videos = list(Video.objects.filter(pk__in=video_ids))
    inputs.mark_videos_pending(video.pk for video in selectors.videos_with_new_inputs(videos))


@ground_truth_submitted.connect
def rebuild_after_submission(ground_truth: GroundTruth) -> None:
    gold.adopt_gold_edits(ground_truth)
    services.queue_rebuild(ground_truth.video)


@ground_truth_withdrawn.connect
def rebuild_after_withdrawal(video: Video) -> None:
    services.queue_if_stale(video)


@context_changed.connect
def mark_project_if_windowed(project_id: int) -> None:
    if BestGroundTruth.objects.filter(video__project=project_id, priors__has_key="window").exists():
        inputs.mark_project_pending(project_id)


@worker_started.connect
def mark_projects_built_by_older_method() -> None:
    older = BestGroundTruth.objects.current().exclude(method=FUSION_METHOD).order_by()
    for project_id in older.values_list("video__project", flat=True).distinct():
        inputs.mark_project_pending(project_id)


@worker_sweeping.connect
def queue_marked_projects() -> None:
    services.queue_pending_projects()
