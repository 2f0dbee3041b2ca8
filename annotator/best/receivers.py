"""Everything that calls for a best ground truth to be rebuilt."""

from collections.abc import Sequence

from annotator.best import inputs, selectors, services
from annotator.best.access import REVIEW_ROLE
from annotator.best.models import BestGroundTruth
from annotator.best.review import gold
from annotator.best.review.selectors import open_dispute_counts
from annotator.core.consensus import FUSION_METHOD
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.signals import ground_truth_submitted, ground_truth_withdrawn, submissions_changed
from annotator.jobs.signals import worker_started, worker_sweeping
from annotator.projects.signals import context_changed
from annotator.videos.figures import FiguresRequest
from annotator.videos.models import Video
from annotator.videos.signals import figures_wanted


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


@figures_wanted.connect
def report_fish_and_disputes(request: FiguresRequest) -> None:
    if request.role < REVIEW_ROLE:
        return
    versions = BestGroundTruth.objects.current().filter(video__in=request.videos, people__gt=0).order_by()
    versions = versions.exclude(video__in=blind_tasks(request.user).values("video"))
    disputes = open_dispute_counts(versions)
    for video, tracks in versions.values_list("video", "track_count"):
        request.figures[video].marked_fish = tracks
        request.figures[video].disputes = disputes.get(video, 0)
