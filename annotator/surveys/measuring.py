"""Tells the measuring screen on which frames a deployment's MaxN values are."""

from annotator.best.access import REVIEW_ROLE
from annotator.core.annotation import Annotation, Coverage
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import Track
from annotator.lengths.selectors import own_ground_truths, tracks_by_ground_truth
from annotator.lengths.signals import MaxNFrame
from annotator.projects.access import role_in_project
from annotator.projects.models import User
from annotator.surveys.exporter import samples_from_annotations
from annotator.surveys.selectors import best_samples
from annotator.videos.models import Video


def maxn_frames(user: User, video: Video) -> list[MaxNFrame]:
    """By the best ground truth if the user may see it and it has any, and otherwise by their own work."""
    project, deployment = video.project, video.deployment
    videos = Video.objects.filter(
        **{"pk": video.pk} if deployment.is_unsorted else {"deployment": deployment}
    )
    is_blind = blind_tasks(user).filter(video__in=videos).exists()
    may_see = (role_in_project(user, project.pk) or 0) >= REVIEW_ROLE and not is_blind
    samples = best_samples(project, deployment) if may_see else []
    if not any(each.results for each in samples):
        latest = {each.video: each for each in own_ground_truths(user.pk).filter(video__in=videos).reverse()}
        tracks = tracks_by_ground_truth(project.pk, Track.objects.filter(ground_truth__in=latest.values()))
        work = (
            (filmed, Annotation(tuple(filter(len, tracks.get(each.pk, ()))), Coverage.of(each.coverage)))
            for filmed, each in latest.items()
        )
        samples = samples_from_annotations(project, work, None)
    return [
        MaxNFrame(sample.period_name, taxon, peak.maxn, peak.placed.file.id, peak.frame)
        for sample in samples
        for taxon, peak in sorted(sample.results.items(), key=lambda each: each[0] or "")
        if not sample.is_video or peak.placed.file.id == video.pk
    ]
