"""Building best ground truths, now or as a job."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotator.best import inputs, selectors, store
from annotator.best.models import BestGroundTruth
from annotator.best.quality import census, priors
from annotator.best.review import applying
from annotator.best.review.store import write_disputes
from annotator.core.consensus import disputes
from annotator.core.errors import InputError
from annotator.core.progress import Progress, share, silent
from annotator.groundtruth.models import GroundTruth, Submission
from annotator.jobs.models import Job, JobState
from annotator.jobs.registry import announce
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.ancestry import ids_with_higher_taxa
from annotator.projects.models import Project, User
from annotator.videos.models import Video

JOB_KIND = "best.consolidate"
KEPT_VERSIONS = 2  # the current and the previous, besides frozen ones
ABANDONED_AFTER = timedelta(hours=6)  # a hidden version this old was left by a worker that died

preparations: list[Callable[[Project, Progress], list[str]]] = []
"""Higher apps' steps that bring a project's inputs up to date first. Each returns its refusals."""


def consolidate(
    video: Video, progress: Progress = silent, known: priors.Knowledge | None = None
) -> BestGroundTruth | None:
    """Bring the video's best ground truth up to date and return it, or None if nobody has submitted.

    Only with `known` does a change in people's records or in the species list call for a new version.
    """
    ground_truths, review, last = inputs.of(video), inputs.review_of(video), selectors.current(video)
    moved = known and last and known.has_moved(last, ground_truths)
    if moved or inputs.is_stale(last, ground_truths, review):
        try:
            _build(video, ground_truths, review, known, progress)
        except Submission.DoesNotExist:
            if inputs.of(video) == ground_truths:
                raise
            return consolidate(video, progress, known)  # the players' was replaced, or one was deleted
        _prune(video)
        announce("best.built", video)  # a higher app keeps a table of each version
    elif last:
        census.refresh(last)
    return selectors.current(video)


def _build(
    video: Video,
    ground_truths: Sequence[GroundTruth],
    review: inputs.Review,
    known: priors.Knowledge | None,
    progress: Progress,
) -> None:
    progress(0, "Reading submissions")
    opinions, matching = inputs.opinions(ground_truths), share(progress, 0.05, 0.5, "Matching tracks")
    consensus, used = priors.consult(video, ground_truths, opinions, known, matching)
    progress(0.5, "Applying rulings and finding disputes")
    reviewed = applying.apply(video, consensus, review)
    found, kept = disputes.find(consensus, opinions, reviewed, used["ancestry"]), reviewed.kept()
    result = as_ruled = replace(consensus.annotation, tracks=tuple(fused.track for fused, _ in kept))
    if "species" in review:  # gold is copied from `as_ruled`, since nobody vouched for these names
        kept = applying.with_species(video, reviewed, review, opinions)
        result = replace(result, tracks=tuple(fused.track for fused, _ in kept))
    tracks = (*result.tracks, *(dispute.fish for dispute in found))
    taxa = ids_with_higher_taxa(video.project, (track.taxon for track in tracks))
    best = store.write(
        video,
        result,
        kept,
        taxa,
        share(progress, 0.6, 1, "Saving"),
        inputs=inputs.describe(ground_truths),
        review=review,
        priors=used,
        people=len(set(map(inputs.person, ground_truths)))
        or int(bool(kept)),  # or only an expert's word is left
        agreement=consensus.agreement,
    )
    write_disputes(best, found, taxa, {str(row.pk): row.author_label for row in ground_truths})
    census.take(best, result)
    if applying.update_gold(video, as_ruled, review):
        priors.measure(video, ground_truths, opinions)
    if not _publish(best):
        store.discard(BestGroundTruth.with_hidden.filter(pk=best.pk))


@transaction.atomic
def _publish(best: BestGroundTruth) -> bool:
    """Give it the next version, unless a run beside this one has published the same or newer work."""
    video = Video.objects.select_for_update(no_key=True).get(pk=best.video_id)
    last, now = selectors.current(video), (inputs.of(video), inputs.review_of(video))
    if last and (
        (last.method, last.inputs, last.review, last.priors)
        == (best.method, best.inputs, best.review, best.priors)
        or (inputs.is_stale(best, *now) and not inputs.is_stale(last, *now))
    ):
        return False
    number = last.version if last and last.version else 0
    return bool(BestGroundTruth.with_hidden.filter(pk=best.pk).update(version=number + 1))


def _prune(video: Video) -> None:
    old = list(video.best_ground_truths.values_list("pk", flat=True)[KEPT_VERSIONS:])
    versions = BestGroundTruth.with_hidden.filter(video=video)
    store.discard(versions.filter(pk__in=old, frozen=False))
    store.discard(versions.filter(version=None, created_at__lt=timezone.now() - ABANDONED_AFTER))


def consolidate_project(project: Project, progress: Progress = silent) -> str:
    """Consolidate every video that needs it, and say what was done."""
    refusals = [each for prepare in preparations for each in prepare(project, share(progress, 0, 0.2))]
    videos = list(selectors.videos_with_work(project))
    known = priors.learn(project, videos, share(progress, 0.2, 0.3, "Measuring each person's work"))
    progress = share(progress, 0.3, 1)
    built = 0
    for done, video in enumerate(videos):
        step = share(progress, done / len(videos), (done + 1) / len(videos), video.name)
        step(0)
        before = selectors.current(video)
        try:
            built += consolidate(video, step, known) != before
        except InputError as error:  # one bad video must not hold up the rest
            refusals.append(f"{video.name}: {error}")
    if refusals:
        raise InputError(" ".join(refusals))
    if not videos:
        return "Nobody has submitted a ground truth yet."
    return f"{built} of {len(videos)} video{'s' * (len(videos) != 1)} got a new version."


def queue(subject: Video | Project, user: User | None = None) -> Job:
    """Consolidate one video, or a whole project, in the background."""
    if isinstance(subject, Video):
        project, title, what = subject.project, f"Consolidate {subject.name}", {"video": subject.pk}
    else:
        project, title, what = subject, "Consolidate every video", {}
    return enqueue(JOB_KIND, project, title=title, input=what, user=user, key=_job_key(subject))


def queue_if_stale(video: Video) -> None:
    if inputs.is_stale(selectors.current(video), inputs.of(video), inputs.review_of(video)):
        queue(video)


def last_job(subject: Video | Project) -> Job | None:
    return latest_job(JOB_KIND, _job_key(subject))


def busy_videos(project: Project) -> set[int | None]:
    """The ids of the videos that a job is about to consolidate. None stands for the whole project."""
    jobs = project.jobs.filter(kind=JOB_KIND, state__in=[JobState.QUEUED, JobState.RUNNING])
    return {what.get("video") for what in jobs.values_list("input", flat=True)}


def _job_key(subject: Video | Project) -> str:
    return f"best:{subject._meta.model_name}:{subject.pk}"
