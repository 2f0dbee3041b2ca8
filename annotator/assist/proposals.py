"""Offers the detector's tracks to an annotator, and stores which ones they reject.

Accepting a proposal is an ordinary edit of the ground truth, so it is not handled here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from annotator.assist import queueing, selectors
from annotator.assist.access import may_see_proposals
from annotator.assist.models import Rejection
from annotator.core.errors import InputError
from annotator.core.vision.detection import DEFAULT_CERTAINTY
from annotator.groundtruth.access import ground_truths_of
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.projects.models import User

MAX_STORED_REJECTIONS = 100_000


@dataclass
class Offer:
    allowed: bool
    ground_truth: int | None = None
    default_certainty: float = DEFAULT_CERTAINTY
    names_species: bool = False
    warnings: list[str] = field(default_factory=list)
    coverage: list[list[int]] = field(default_factory=list)
    job: Job | None = None
    rejected: list[str] = field(default_factory=list)


def offer(user: User, ground_truth: GroundTruth) -> Offer:
    if not may_see_proposals(user, ground_truth):
        return Offer(allowed=False)
    video = ground_truth.video
    # The job is read before the run. Otherwise a job that ends in between would seem to have found nothing.
    result = Offer(allowed=True, job=queueing.unfinished_job(video))
    result.rejected = list(ground_truth.rejections.order_by("pk").values_list("lineage", flat=True))
    run = selectors.latest_run(video)
    if run and ground_truths_of(user, video).filter(pk=run.pk).exists():
        result.ground_truth, result.coverage = run.pk, run.coverage
        found = selectors.findings_of(run)
        result.warnings, result.names_species = found.warnings, found.species is not None
    return result


@transaction.atomic
def judge(ground_truth: GroundTruth, reject: Sequence[str] = (), restore: Sequence[str] = ()) -> None:
    """Reject and restore proposals by lineage.

    The ground truth's revision does not change, because a rejection says nothing about where fish are.
    """
    if set(reject) & set(restore):
        raise InputError("A proposal cannot be both rejected and restored.")
    ground_truth.rejections.filter(lineage__in=restore).delete()
    rows = [Rejection(ground_truth=ground_truth, lineage=lineage) for lineage in reject]
    Rejection.objects.bulk_create(rows, ignore_conflicts=True)
    if ground_truth.rejections.count() > MAX_STORED_REJECTIONS:
        raise InputError(f"A ground truth may hold {MAX_STORED_REJECTIONS:,} rejections.")
