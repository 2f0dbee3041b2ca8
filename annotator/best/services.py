"""Building best ground truths, now or as a job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotator.best import inputs, selectors, store
from annotator.best.models import BestGroundTruth, PendingProject, PendingVideo
from annotator.best.quality import dashboard, priors
from annotator.best.review import build_steps
from annotator.best.review.store import carry_disputes_over, match_stored_disputes, write_disputes
from annotator.best.signals import consolidation_starting, version_built
from annotator.core.consensus import FUSION_METHOD, disputes
from annotator.core.consensus.fusion import Fusion
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.groundtruth.models import GroundTruth, Submission
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.models import Project, User
from annotator.projects.taxa import ids_with_higher_taxa
from annotator.videos.models import Video

CONSOLIDATE_JOB = "best.consolidate"
# the priority of a project that nobody asked for: behind submissions, rulings and plays
BACKGROUND_PRIORITY = -2
KEPT_VERSIONS = 2  # the current and the previous, besides frozen ones
ABANDONED_AFTER = timedelta(hours=6)  # a hidden version this old was left by a worker that died


def consolidate_project(
    project: Project, progress: Progress = no_progress, between_videos: Callable[[], None] = lambda: None
) -> str:
    """Consolidate every video that needs it, and say what was done. `between_videos` may raise, to pause."""
    refusals = list(chain(*consolidation_starting.send(project, sub_progress(progress, 0, 0.2))))
    videos, built = list(selectors.videos_with_work(project)), 0
    priors.update_all_records(videos, sub_progress(progress, 0.2, 0.3, "Measuring each person's work"))
    with inputs.clear_pending_after(project):
        known = priors.ProjectPriors(project)
        due = selectors.videos_to_consolidate(project, videos, known)
        inputs.mark_videos_pending((video.pk for video in due), queued=True)
    progress = sub_progress(progress, 0.3, 1)
    for done, video in enumerate(due):
        step = sub_progress(progress, done / len(due), (done + 1) / len(due), video.name)
        step(0)
        before = selectors.current_version(video)
        try:
            built += consolidate_video(video, step, known) != before
        except InputError as error:  # one bad video must not hold up the rest
            refusals.append(f"{video.name}: {error}")
        if done + 1 < len(due):
            between_videos()
    if refusals:
        raise InputError(" ".join(refusals))
    if not videos:
        return "Nobody has submitted a ground truth yet."
    return f"{built} of {len(videos)} video{'s' * (len(videos) != 1)} got a new version."


def consolidate_video(
    video: Video, progress: Progress = no_progress, known: priors.ProjectPriors | None = None
) -> BestGroundTruth | None:
    """Bring the video's best ground truth up to date and return it, or None if nobody has submitted."""
    with inputs.clear_pending_after(video):
        while not _build_if_stale(video, known or priors.ProjectPriors(video.project, video), progress):
            pass
    return selectors.current_version(video)


def _build_if_stale(video: Video, known: priors.ProjectPriors, progress: Progress) -> bool:
    """Build a version if one is needed. Returns False if another change came first, so it must try again."""
    ground_truths, review, last = (
        inputs.video_submissions(video),
        inputs.review_inputs(video),
        selectors.current_version(video),
    )
    if last and not inputs.is_stale(last, ground_truths, review) and not known.has_moved(last):
        dashboard.refresh_census(last)
        return True
    if last is None and not ground_truths:
        return True
    try:
        return _build_version(video, ground_truths, review, last, known, progress)
    except Submission.DoesNotExist:
        if inputs.video_submissions(video) == ground_truths:
            raise
        return False  # the players' was replaced, or one was deleted


def _build_version(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    review: inputs.ReviewInputs,
    last: BestGroundTruth | None,
    known: priors.ProjectPriors,
    progress: Progress,
) -> bool:
    progress(0, "Reading submissions")
    opinions, memo = inputs.read_opinions(ground_truths), store.load_memo(video)
    fusion = Fusion(opinions, sub_progress(progress, 0.05, 0.3, "Matching tracks"), memo)
    used = known.priors(video, ground_truths, opinions, review)
    earlier = last.priors if last and last.method == FUSION_METHOD else {}
    consensus, used = priors.fuse_with_priors(
        fusion, used, earlier, sub_progress(progress, 0.3, 0.5, "Merging shapes")
    )
    store.save_memo(video, fusion.memo, memo)

    progress(0.5, "Applying rulings and finding disputes")
    reviewed = build_steps.apply_review(video, consensus, review)
    priors.update_video_records(video, ground_truths, review, fusion, consensus, reviewed)
    kept = as_ruled = reviewed.kept()
    if "species" in review:  # gold is copied from `as_ruled`, since nobody vouched for these names
        kept = build_steps.apply_species_votes(video, reviewed, review, opinions)
    findings = disputes.find_disputes(
        consensus, opinions, reviewed, used["ancestry"], final=kept, windows=priors.windows_in(used)
    )
    found = findings.disputes
    result = replace(consensus.survey, tracks=tuple(fused.track for fused in kept))
    shown = (*result.tracks, *(dispute.fish for dispute in found))
    taxa = ids_with_higher_taxa(video.project, {track.taxon for track in shown} | findings.unsettled.keys())

    summary = store.version_summary(result, consensus, findings.unsettled_by_window, taxa)
    tracks, dispute_ids = store.match_stored_tracks(last, kept, taxa), match_stored_disputes(last, found)
    if (
        last
        and not inputs.is_stale(last, ground_truths, review)
        and store.has_same_result(last, summary, tracks)
        and None not in dispute_ids
        and len(dispute_ids) == last.disputes.count()
    ):  # the priors have moved, but not far enough to change anything
        BestGroundTruth.objects.filter(pk=last.pk).update(priors=used)
        return True

    made_from: dict[str, Any] = {
        "inputs": inputs.describe_inputs(ground_truths),
        "review": review,
        "priors": used,
    }
    # When nobody's work is left, fish that an expert added may remain. The expert then counts as one.
    people = len(set(map(inputs.voter_key, ground_truths))) or int(bool(kept))
    best = BestGroundTruth.with_hidden.create(
        video=video,
        method=FUSION_METHOD,
        people=people,
        agreement=consensus.agreement,
        **made_from,
        **summary,
    )
    published = False
    try:
        if store.write_version(best, last, tracks, taxa, sub_progress(progress, 0.6, 1, "Saving")):
            authors = {str(row.pk): row.author_label for row in ground_truths}
            write_disputes(
                best, (each for each, pk in zip(found, dispute_ids, strict=True) if pk is None), taxa, authors
            )
            dashboard.take_census(best, result)
            vouched = replace(result, tracks=tuple(fused.track for fused in as_ruled))
            if build_steps.update_gold_copies(video, vouched, review):
                priors.update_video_records(video, ground_truths, review, fusion, consensus, reviewed)
            published = _publish_version(best, last, [pk for pk in dispute_ids if pk])
    finally:
        if not published:
            store.discard_versions(BestGroundTruth.with_hidden.filter(pk=best.pk))
    if published:
        _prune_versions(video)
        version_built.send(best, result, taxa)
    return published


@transaction.atomic
def _publish_version(
    best: BestGroundTruth, last: BestGroundTruth | None, unchanged_disputes: Sequence[int]
) -> bool:
    """Give `best` the next version number, unless another run has published a version since `last`."""
    video = Video.objects.select_for_update(no_key=True).get(pk=best.video_id)
    if selectors.current_version(video) != last:
        return False
    carry_disputes_over(unchanged_disputes, best)
    best.version = (last.version or 0) + 1 if last else 1
    return bool(BestGroundTruth.with_hidden.filter(pk=best.pk).update(version=best.version))


def _prune_versions(video: Video) -> None:
    old = list(video.best_ground_truths.values_list("pk", flat=True)[KEPT_VERSIONS:])
    versions = BestGroundTruth.with_hidden.filter(video=video)
    store.discard_versions(versions.filter(pk__in=old, frozen=False))
    store.discard_versions(versions.filter(version=None, created_at__lt=timezone.now() - ABANDONED_AFTER))


def has_pending_changes(project: Project) -> bool:
    return (
        inputs.pending_marks(project).exists() or PendingVideo.objects.filter(video__project=project).exists()
    )


def queue_consolidation(subject: Video | Project, user: User | None = None, priority: int = 0) -> Job:
    """Consolidate one video, or a whole project, in the background."""
    if isinstance(subject, Video):
        project, title, what = subject.project, f"Consolidate {subject.name}", {"video": subject.pk}
    else:
        project, title, what = subject, "Consolidate every video", {}
    inputs.pending_marks(subject).update(queued=True)
    job = enqueue_job(
        CONSOLIDATE_JOB, project, title=title, input=what, user=user, key=_job_key(subject), priority=priority
    )
    if job.priority < priority:
        Job.objects.filter(pk=job.pk).update(priority=priority)
    return job


def queue_rebuild(video: Video, user: User | None = None) -> Job:
    """Mark a video as pending after one of its inputs has changed, and queue its consolidation."""
    inputs.mark_videos_pending([video.pk])
    return queue_consolidation(video, user)


def queue_pending_projects() -> None:
    """Queue a consolidation of every project that has a change that no job knows of."""
    videos = PendingVideo.objects.filter(queued=False, video__project__deleted=False)
    projects = PendingProject.objects.filter(queued=False, project__deleted=False)
    ids = {*videos.values_list("video__project", flat=True), *projects.values_list("project", flat=True)}
    for project in Project.objects.filter(pk__in=ids) if ids else ():
        with transaction.atomic():
            videos.filter(video__project=project).update(queued=True)
            queue_consolidation(project, priority=BACKGROUND_PRIORITY)


def queue_if_stale(video: Video) -> None:
    if inputs.is_stale(
        selectors.current_version(video), inputs.video_submissions(video), inputs.review_inputs(video)
    ):
        queue_rebuild(video)


def last_consolidation_job(subject: Video | Project) -> Job | None:
    return latest_job(CONSOLIDATE_JOB, _job_key(subject))


def consolidating_video_ids(project: Project) -> set[int | None]:
    """The ids of the videos that a job is about to consolidate. None stands for the whole project."""
    jobs = project.jobs.filter(kind=CONSOLIDATE_JOB, state__in=[JobState.QUEUED, JobState.RUNNING])
    return {what.get("video") for what in jobs.values_list("input", flat=True)}


def _job_key(subject: Video | Project) -> str:
    return f"best:{subject._meta.model_name}:{subject.pk}"
