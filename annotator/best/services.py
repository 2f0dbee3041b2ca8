"""Building best ground truths, now or as a job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotator.best import inputs, memos, pending, selectors, store
from annotator.best.models import BestGroundTruth, PendingProject, PendingVideo
from annotator.best.quality import census, priors
from annotator.best.review import applying
from annotator.best.review.store import carry_disputes_over, stored_disputes, write_disputes
from annotator.best.signals import consolidation_starting, version_built
from annotator.core.consensus import METHOD, disputes
from annotator.core.consensus.fusion import Fusion
from annotator.core.errors import InputError
from annotator.core.progress import Progress, share, silent
from annotator.core.survey.maxn import WHOLE, Window
from annotator.groundtruth.models import GroundTruth, Submission
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.ancestry import ids_with_higher_taxa
from annotator.projects.models import Project, User
from annotator.videos.models import Video

JOB_KIND = "best.consolidate"
BACKGROUND = -2  # the priority of a project that nobody asked for: behind submissions, rulings and plays
KEPT_VERSIONS = 2  # the current and the previous, besides frozen ones
ABANDONED_AFTER = timedelta(hours=6)  # a hidden version this old was left by a worker that died


def consolidate_project(
    project: Project, progress: Progress = silent, between_videos: Callable[[], None] = lambda: None
) -> str:
    """Consolidate every video that needs it, and say what was done. `between_videos` may raise, to pause."""
    refusals = list(chain(*consolidation_starting.send(project, share(progress, 0, 0.2))))
    videos, built = list(selectors.videos_with_work(project)), 0
    priors.learn(videos, share(progress, 0.2, 0.3, "Measuring each person's work"))
    with pending.clearing(project):
        known = priors.Knowledge(project)
        due = selectors.in_need_of_consolidating(project, videos, known)
        pending.mark_videos((video.pk for video in due), queued=True)
    progress = share(progress, 0.3, 1)
    for done, video in enumerate(due):
        step = share(progress, done / len(due), (done + 1) / len(due), video.name)
        step(0)
        before = selectors.current(video)
        try:
            built += consolidate(video, step, known) != before
        except InputError as error:  # one bad video must not hold up the rest
            refusals.append(f"{video.name}: {error}")
        if done + 1 < len(due):
            between_videos()
    if refusals:
        raise InputError(" ".join(refusals))
    if not videos:
        return "Nobody has submitted a ground truth yet."
    return f"{built} of {len(videos)} video{'s' * (len(videos) != 1)} got a new version."


def consolidate(
    video: Video, progress: Progress = silent, known: priors.Knowledge | None = None
) -> BestGroundTruth | None:
    """Bring the video's best ground truth up to date and return it, or None if nobody has submitted."""
    with pending.clearing(video):
        while not _catch_up(video, known or priors.Knowledge(video.project, video), progress):
            pass
    return selectors.current(video)


def _catch_up(video: Video, known: priors.Knowledge, progress: Progress) -> bool:
    """Build a version if one is needed. Returns False if another change came first, so it must try again."""
    ground_truths, review, last = inputs.of(video), inputs.review_of(video), selectors.current(video)
    if last and not inputs.is_stale(last, ground_truths, review) and not known.has_moved(last):
        census.refresh(last)
        return True
    if last is None and not ground_truths:
        return True
    try:
        return _build(video, ground_truths, review, last, known, progress)
    except Submission.DoesNotExist:
        if inputs.of(video) == ground_truths:
            raise
        return False  # the players' was replaced, or one was deleted


def _build(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    review: inputs.Review,
    last: BestGroundTruth | None,
    known: priors.Knowledge,
    progress: Progress,
) -> bool:
    progress(0, "Reading submissions")
    opinions, memo = inputs.opinions(ground_truths), memos.load(video)
    fusion = Fusion(opinions, share(progress, 0.05, 0.3, "Matching tracks"), memo)
    used = known.priors(video, ground_truths, opinions, review)
    earlier = last.priors if last and last.method == METHOD else {}
    consensus, used = priors.fuse_with(fusion, used, earlier, share(progress, 0.3, 0.5, "Merging shapes"))
    memos.save(video, fusion.memo, memo)

    progress(0.5, "Applying rulings and finding disputes")
    reviewed = applying.apply(video, consensus, review)
    priors.measure(video, ground_truths, review, fusion, consensus, reviewed)
    kept = as_ruled = reviewed.kept()
    if "species" in review:  # gold is copied from `as_ruled`, since nobody vouched for these names
        kept = applying.with_species(video, reviewed, review, opinions)
    window = Window(*used.get("window", WHOLE))
    found, unsettled = disputes.find(
        consensus, opinions, reviewed, used["ancestry"], final=kept, window=window
    )
    result = replace(consensus.survey, tracks=tuple(fused.track for fused in kept))
    shown = (*result.tracks, *(dispute.fish for dispute in found))
    taxa = ids_with_higher_taxa(video.project, {track.taxon for track in shown} | unsettled.keys())

    summary = store.summary(result, consensus, unsettled, taxa)
    tracks, dispute_ids = store.stored_tracks(last, kept, taxa), stored_disputes(last, found)
    if (
        last
        and not inputs.is_stale(last, ground_truths, review)
        and store.holds(last, summary, tracks)
        and None not in dispute_ids
        and len(dispute_ids) == last.disputes.count()
    ):  # the priors have moved, but not far enough to change anything
        BestGroundTruth.objects.filter(pk=last.pk).update(priors=used)
        return True

    made_from: dict[str, Any] = {"inputs": inputs.describe(ground_truths), "review": review, "priors": used}
    # When nobody's work is left, fish that an expert added may remain. The expert then counts as one.
    people = len(set(map(inputs.person, ground_truths))) or int(bool(kept))
    best = BestGroundTruth.with_hidden.create(
        video=video, method=METHOD, people=people, agreement=consensus.agreement, **made_from, **summary
    )
    published = False
    try:
        if store.write(best, last, tracks, taxa, share(progress, 0.6, 1, "Saving")):
            authors = {str(row.pk): row.author_label for row in ground_truths}
            write_disputes(
                best, (each for each, pk in zip(found, dispute_ids, strict=True) if pk is None), taxa, authors
            )
            census.take(best, result)
            vouched = replace(result, tracks=tuple(fused.track for fused in as_ruled))
            if applying.update_gold(video, vouched, review):
                priors.measure(video, ground_truths, review, fusion, consensus, reviewed)
            published = _publish(best, last, [pk for pk in dispute_ids if pk])
    finally:
        if not published:
            store.discard(BestGroundTruth.with_hidden.filter(pk=best.pk))
    if published:
        _prune(video)
        version_built.send(best, result, taxa)
    return published


@transaction.atomic
def _publish(best: BestGroundTruth, last: BestGroundTruth | None, unchanged_disputes: Sequence[int]) -> bool:
    """Give `best` the next version number, unless another run has published a version since `last`."""
    video = Video.objects.select_for_update(no_key=True).get(pk=best.video_id)
    if selectors.current(video) != last:
        return False
    carry_disputes_over(unchanged_disputes, best)
    best.version = (last.version or 0) + 1 if last else 1
    return bool(BestGroundTruth.with_hidden.filter(pk=best.pk).update(version=best.version))


def _prune(video: Video) -> None:
    old = list(video.best_ground_truths.values_list("pk", flat=True)[KEPT_VERSIONS:])
    versions = BestGroundTruth.with_hidden.filter(video=video)
    store.discard(versions.filter(pk__in=old, frozen=False))
    store.discard(versions.filter(version=None, created_at__lt=timezone.now() - ABANDONED_AFTER))


def is_behind(project: Project) -> bool:
    return pending.marks_on(project).exists() or PendingVideo.objects.filter(video__project=project).exists()


def queue(subject: Video | Project, user: User | None = None, priority: int = 0) -> Job:
    """Consolidate one video, or a whole project, in the background."""
    if isinstance(subject, Video):
        project, title, what = subject.project, f"Consolidate {subject.name}", {"video": subject.pk}
    else:
        project, title, what = subject, "Consolidate every video", {}
    pending.marks_on(subject).update(queued=True)
    job = enqueue(
        JOB_KIND, project, title=title, input=what, user=user, key=_job_key(subject), priority=priority
    )
    if job.priority < priority:
        Job.objects.filter(pk=job.pk).update(priority=priority)
    return job


def rebuild(video: Video, user: User | None = None) -> Job:
    """Mark a video as pending after one of its inputs has changed, and queue its consolidation."""
    pending.mark_videos([video.pk])
    return queue(video, user)


def queue_pending() -> None:
    """Queue a consolidation of every project that has a change that no job knows of."""
    videos = PendingVideo.objects.filter(queued=False, video__project__deleted=False)
    projects = PendingProject.objects.filter(queued=False, project__deleted=False)
    ids = {*videos.values_list("video__project", flat=True), *projects.values_list("project", flat=True)}
    for project in Project.objects.filter(pk__in=ids) if ids else ():
        with transaction.atomic():
            videos.filter(video__project=project).update(queued=True)
            queue(project, priority=BACKGROUND)


def queue_if_stale(video: Video) -> None:
    if inputs.is_stale(selectors.current(video), inputs.of(video), inputs.review_of(video)):
        rebuild(video)


def last_job(subject: Video | Project) -> Job | None:
    return latest_job(JOB_KIND, _job_key(subject))


def busy_videos(project: Project) -> set[int | None]:
    """The ids of the videos that a job is about to consolidate. None stands for the whole project."""
    jobs = project.jobs.filter(kind=JOB_KIND, state__in=[JobState.QUEUED, JobState.RUNNING])
    return {what.get("video") for what in jobs.values_list("input", flat=True)}


def _job_key(subject: Video | Project) -> str:
    return f"best:{subject._meta.model_name}:{subject.pk}"
