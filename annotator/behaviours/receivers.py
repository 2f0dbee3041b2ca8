"""Follows changes to ground truths.

Events marked in the editor are saved, submitted and forked with their ground truth. Each best version and
each detector's run gets the table that behaviour rules read.
"""

from django.db import transaction

from annotator.assist.signals import detector_run_stored
from annotator.behaviours import search
from annotator.behaviours.models import Event, EventOrigin, EventState, TrackSource
from annotator.best.models import BestGroundTruth
from annotator.best.signals import version_built
from annotator.core.annotation import Annotation
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.signals import events_edited, ground_truth_forked, ground_truth_submitted

MARKED_FIELDS = ("key", "start", "stop", "label", "fish")


def _marked_event_fields(ground_truth: GroundTruth) -> Json:
    return {
        "ground_truth": ground_truth,
        "video_id": ground_truth.video_id,
        "author_id": ground_truth.author_id,
        "origin": EventOrigin.MARKED,
        "state": EventState.CONFIRMED,
    }


@events_edited.connect
def apply_event_edit(ground_truth: GroundTruth, edit: Json) -> None:
    drafts = ground_truth.events.filter(submitted=False)
    drafts.filter(key__in=edit.get("remove_events", ())).delete()
    for event in edit.get("put_events", ()):
        drafts.update_or_create(key=event["key"], defaults=event | _marked_event_fields(ground_truth))


def _copy_events(source: GroundTruth, target: GroundTruth, *, submitted: bool) -> None:
    drafts = source.events.filter(submitted=False).values(*MARKED_FIELDS)
    Event.objects.bulk_create(
        Event(**each, **_marked_event_fields(target), submitted=submitted) for each in drafts
    )


@ground_truth_submitted.connect
def keep_submitted_events(ground_truth: GroundTruth) -> None:
    if ground_truth.state != "submitted":
        return
    with transaction.atomic():
        ground_truth.events.filter(submitted=True).delete()
        _copy_events(ground_truth, ground_truth, submitted=True)


@ground_truth_forked.connect
def copy_events_to_fork(fork: GroundTruth) -> None:
    if fork.derived_from:
        _copy_events(fork.derived_from, fork, submitted=False)


@version_built.connect
def store_table_of_version(best: BestGroundTruth, annotation: Annotation, taxa: dict[str, int]) -> None:
    if best.video.frames_are_linked:
        search.store_best_table(best.pk, annotation.tracks, taxa)


@detector_run_stored.connect
def store_table_of_run(run: GroundTruth) -> None:
    if run.video.frames_are_linked:
        search.prepare_table(TrackSource.DETECTOR, run.pk)
