"""Follows changes to ground truths.

Events marked in the editor are saved, submitted and forked with their ground truth. Each best version and
each detector's run gets the table that behaviour rules read.
"""

from django.db import transaction

from annotator.assist.signals import detector_run_stored
from annotator.behaviours import search
from annotator.behaviours.marked_events import apply_event_edit, copy_events
from annotator.behaviours.models import TrackSource
from annotator.best.models import BestGroundTruth
from annotator.best.signals import version_built
from annotator.core.annotation import Annotation
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.signals import edit_applied, ground_truth_forked, ground_truth_submitted

edit_applied.connect(apply_event_edit)


@ground_truth_submitted.connect
def keep_submitted_events(ground_truth: GroundTruth) -> None:
    if ground_truth.state != "submitted":
        return
    with transaction.atomic():
        ground_truth.events.filter(submitted=True).delete()
        copy_events(ground_truth, ground_truth, submitted=True)


@ground_truth_forked.connect
def copy_events_to_fork(fork: GroundTruth) -> None:
    if fork.derived_from:
        copy_events(fork.derived_from, fork, submitted=False)


@version_built.connect
def store_table_of_version(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    if best.video.frames_are_linked:
        search.store_best_table(best.pk, annotation.tracks, taxa)


@detector_run_stored.connect
def store_table_of_run(run: GroundTruth) -> None:
    if run.video.frames_are_linked:
        search.prepare_table(TrackSource.DETECTOR, run.pk)
