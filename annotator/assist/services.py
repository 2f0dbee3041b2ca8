"""Queues pre-annotation, with one job for each video, behind every other kind of work. Offers the detector's
tracks to an annotator as proposals, and stores which ones they reject.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.assist import selectors
from annotator.assist.access import may_see_proposals
from annotator.assist.models import Preferences, Rejection
from annotator.assist.provenance import run_makers
from annotator.best.models import BestGroundTruth
from annotator.core.errors import InputError
from annotator.core.vision.detection import DEFAULT_CERTAINTY, NO_MOTION_IN_SETS
from annotator.groundtruth.access import visible_ground_truths
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.videos.ingest import SCAN_JOB, latest_scan_job
from annotator.videos.models import Video

PREANNOTATE_JOB = "preannotate"
# The first priority is for a video that someone is waiting for, and the second for all others.
AWAITED_PRIORITY, BACKGROUND_PRIORITY = -1, -2


def queue_preannotation(
    video: Video, user: User | None, start: int = 0, stop: int | None = None, priority: int = AWAITED_PRIORITY
) -> Job:
    if not selectors.is_searchable(video):
        raise InputError(NO_MOTION_IN_SETS)
    stop = video.frame_count if stop is None else stop
    if not 0 <= start < stop <= video.frame_count:
        raise InputError(f"Choose a stretch that runs forward, within frames 0 to {video.frame_count - 1}.")
    stretch = "" if stop - start == video.frame_count else f", frames {start:,} to {stop - 1:,}"
    wanted = {"video": video.pk, "start": start, "stop": stop}
    active = _video_jobs(video).filter(state__in=[JobState.QUEUED, JobState.RUNNING])
    job = next((each for each in active if each.input == wanted), None) or enqueue_job(
        PREANNOTATE_JOB,
        video.project,
        title=f"Find fish in {video.name}{stretch}",
        input=wanted,
        user=user,
        key=_job_key(video),
        priority=priority,
    )
    Job.objects.filter(pk=job.pk, priority__lt=priority).update(priority=priority)
    return job


def queue_all_videos(project: Project, user: User, again: bool = False, by: str = "") -> int:
    """Queue each video that has not been analysed in full, and return how many there were.

    With `by`, only runs of the detector with that name count. With `again`, every ready video is queued.
    """
    done = set() if again else selectors.fully_analysed_ids(project, by)
    # Those that nobody has annotated go first, since that is where proposals help.
    annotated = Exists(BestGroundTruth.objects.filter(video=OuterRef("pk")))
    ready = selectors.searchable_videos(project).order_by(annotated.asc(), "name", "pk")
    left_out = done | awaiting_first_decode(project)
    videos = [video for video in ready if video.pk not in left_out]
    for video in videos:
        queue_preannotation(video, user, priority=BACKGROUND_PRIORITY)
    return len(videos)


def cancel_preannotation(project: Project) -> None:
    unfinished_jobs(project).update(state=JobState.CANCELLED, finished_at=timezone.now())


def _job_key(video: Video) -> str:
    return f"{PREANNOTATE_JOB}:{video.pk}"


def _video_jobs(video: Video) -> QuerySet[Job]:
    return Job.objects.filter(kind=PREANNOTATE_JOB, key=_job_key(video))


def unfinished_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind=PREANNOTATE_JOB, state__in=UNFINISHED)


def unfinished_job(video: Video) -> Job | None:
    """The running job that finds the video's fish, or else the one that will run next."""
    jobs = list(_video_jobs(video).filter(state__in=UNFINISHED).order_by("-priority", "pk"))
    if (scan := latest_scan_job(video)) and scan.active and is_due_for_proposals(video):
        jobs.append(scan)
    return min(jobs, key=lambda job: (job.state != JobState.RUNNING, not job.active), default=None)


def job_to_show(video: Video) -> Job | None:
    """The video's unfinished job, or else its latest one."""
    return unfinished_job(video) or _video_jobs(video).first()


def awaiting_first_decode(project: Project) -> set[int]:
    """The ids of the new videos that will be analysed by themselves, once the worker has come to them."""
    if not preannotates_new_videos(project):
        return set()
    scans = project.jobs.filter(kind=SCAN_JOB, state__in=[JobState.QUEUED, JobState.RUNNING])
    scanned = {each["video"] for each in scans.values_list("input", flat=True)}
    analysed = GroundTruth.objects.filter(video__project=project, kind=GroundTruthKind.DETECTED)
    new = selectors.searchable_videos(project).exclude(pk__in=analysed.values("video"))
    return scanned & set(new.values_list("pk", flat=True))


def is_due_for_proposals(video: Video) -> bool:
    """Whether the video is to be analysed with nobody asking."""
    return preannotates_new_videos(video.project) and selectors.lacks_proposals(video)


def preannotates_new_videos(project: Project) -> bool:
    return not Preferences.objects.filter(project=project, preannotate_new_videos=False).exists()


def set_auto_preannotation(project: Project, automatic: bool) -> None:
    Preferences.objects.update_or_create(project=project, defaults={"preannotate_new_videos": automatic})


# Accepting a proposal is an ordinary edit of the ground truth, so it is not handled here.


MAX_STORED_REJECTIONS = 100_000


@dataclass
class ProposalOffer:
    allowed: bool
    ground_truth: int | None = None
    default_certainty: float = DEFAULT_CERTAINTY
    made_by: str = ""
    names_species: bool = False
    warnings: list[str] = field(default_factory=list)
    coverage: list[list[int]] = field(default_factory=list)
    job: Job | None = None
    rejected: list[str] = field(default_factory=list)


def rejected_lineages(ground_truth: GroundTruth) -> list[str]:
    return list(ground_truth.rejections.order_by("pk").values_list("lineage", flat=True))


def offer_proposals(user: User, ground_truth: GroundTruth) -> ProposalOffer:
    if not may_see_proposals(user, ground_truth):
        return ProposalOffer(allowed=False)
    video = ground_truth.video
    # The job is read before the run. Otherwise a job that ends in between would seem to have found nothing.
    result = ProposalOffer(allowed=True, job=unfinished_job(video))
    result.rejected = rejected_lineages(ground_truth)
    run = selectors.latest_detector_run(video)
    if not (run or selectors.is_searchable(video)):
        return ProposalOffer(allowed=False)
    if run and visible_ground_truths(user, video).filter(pk=run.pk).exists():
        result.ground_truth, result.coverage, result.made_by = run.pk, run.coverage, run_makers(run)
        found = selectors.run_findings(run)
        result.warnings, result.names_species = found.warnings, found.species is not None
    return result


@transaction.atomic
def update_rejections(
    ground_truth: GroundTruth, reject: Sequence[str] = (), restore: Sequence[str] = ()
) -> None:
    """Reject and restore proposals by lineage."""
    if set(reject) & set(restore):
        raise InputError("A proposal cannot be both rejected and restored.")
    ground_truth.rejections.filter(lineage__in=restore).delete()
    rows = [Rejection(ground_truth=ground_truth, lineage=lineage) for lineage in reject]
    Rejection.objects.bulk_create(rows, ignore_conflicts=True)
    if ground_truth.rejections.count() > MAX_STORED_REJECTIONS:
        raise InputError(f"A ground truth may hold {MAX_STORED_REJECTIONS:,} rejections.")
