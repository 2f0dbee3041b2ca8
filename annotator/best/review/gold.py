"""Making gold: from a reviewed stretch of the best ground truth, or from somebody's ground truth."""

from collections.abc import Sequence

from django.db import transaction

from annotator.best import inputs, store
from annotator.best.models import BestGroundTruth, Dispute, GoldStretch
from annotator.best.review import build_steps, selectors
from annotator.best.review.store import pack_with_taxon_ids
from annotator.best.selectors import current_version
from annotator.best.services import queue_rebuild
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.store import discard_ground_truths, publish_ground_truths, read_submission
from annotator.projects.models import User
from annotator.projects.taxa import taxon_ids
from annotator.videos.models import Video


class OpenDisputesError(InputError):
    def __init__(self, disputes: Sequence[Dispute]) -> None:
        count = "1 dispute is" if len(disputes) == 1 else f"{len(disputes)} disputes are"
        super().__init__(f"{count} still open in this stretch. Settle them first, or let the vote stand.")
        self.disputes = disputes


def create_gold_stretch(
    video: Video, expert: User, start: int, stop: int, *, despite_disputes: bool = False
) -> GoldStretch:
    """Copy frames [start, stop) of the current version as gold.

    Rulings that the current version does not hold yet reach the gold with the next version.
    """
    best = current_version(video)
    frames = Coverage.of(best.coverage if best else ()) & Coverage.span(start, stop)
    if best is None or not frames:
        raise InputError(
            "Nobody has marked every fish on any frame from start to stop, so there is nothing to make gold."
        )
    start, stop = frames.ranges[0][0], frames.ranges[-1][1]
    if existing := _existing_stretch(video, start, stop):
        return existing
    held = best.review.get("rulings", [])
    if video.rulings.filter(pk__in=held).exclude(withdrawn_at=None).exists():
        raise InputError("The best ground truth is being rebuilt without a ruling. Try again in a moment.")
    undecided = selectors.current_disputes(video, settled=False).filter(start__lt=stop, stop__gt=start)
    inside = [dispute for dispute in undecided if Coverage.of(dispute.spans) & frames]
    if inside and not despite_disputes:
        raise OpenDisputesError(inside)

    annotation = build_steps.as_gold(store.read_version(best).clip(Coverage.span(start, stop)))
    written = build_steps.write_gold(video, annotation, expert)
    try:
        with transaction.atomic():
            Video.objects.select_for_update(no_key=True).get(pk=video.pk)
            stretch = _existing_stretch(video, start, stop) or video.gold_stretches.create(
                ground_truth=written,
                expert=expert,
                start=start,
                stop=stop,
                packed=pack_with_taxon_ids(annotation, taxon_ids(video.project_id)),
                last_ruling=max(held, default=0),
                made_from=sorted({expert.pk, *_contributors(best, frames)}),
            )
            publish_ground_truths([stretch.ground_truth])
    finally:
        discard_ground_truths(GroundTruth.with_hidden.filter(pk=written.pk, hidden=True))
    queue_rebuild(video, expert)
    return stretch


def _existing_stretch(video: Video, start: int, stop: int) -> GoldStretch | None:
    """The gold stretch with exactly these frames, if there is one. Any other overlap is refused."""
    other = video.gold_stretches.filter(start__lt=stop, stop__gt=start).first()
    if other and (other.start, other.stop) != (start, stop):
        raise InputError(
            f"Frames {other.start} to {other.stop - 1} are gold already. Choose others, or take that back."
        )
    return other


def _contributors(best: BestGroundTruth, frames: Coverage) -> set[int]:
    used = {each["ground_truth"] for each in best.inputs}
    rows = (row for row in inputs.video_submissions(best.video) if row.pk in used and row.author_id)
    # Somebody who has edited on since submitting may have uncovered frames that still count.
    return {row.author_id or 0 for row in rows if row.state == "draft" or Coverage.of(row.coverage) & frames}


@transaction.atomic
def adopt_gold_edits(ground_truth: GroundTruth) -> None:
    """If an expert has corrected a gold stretch's copy in the editor, make that the stretch's content."""
    for stretch in GoldStretch.objects.filter(ground_truth=ground_truth):
        annotation, video = read_submission(ground_truth), ground_truth.video
        stretch.delete()  # saving it under a new id puts the best ground truth out of date
        vouched = annotation.clip(Coverage.span(stretch.start, stretch.stop))
        stretch.packed = pack_with_taxon_ids(vouched, taxon_ids(video.project_id))
        stretch.last_ruling, stretch.followed = max([stretch.last_ruling, *stretch.followed]), []
        stretch.save()


def set_gold(ground_truth: GroundTruth, gold: bool) -> None:
    """Mark or unmark a ground truth as gold.

    A reviewed stretch's copy is nobody's own work, so it is deleted when it stops being gold.
    """
    if gold == ground_truth.gold:
        return
    if gold and (
        ground_truth.kind in (GroundTruthKind.DETECTED, GroundTruthKind.CROWD)
        or ground_truth.submitted_revision is None
    ):
        raise InputError("Only a person's submitted ground truth can be gold.")
    if GoldStretch.objects.filter(ground_truth=ground_truth).exists():
        discard_ground_truths([ground_truth])
    else:
        ground_truth.gold, ground_truth.shared = gold, False  # annotators are measured against it
        ground_truth.save(update_fields=["gold", "shared"])
    queue_rebuild(ground_truth.video)
