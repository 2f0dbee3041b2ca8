"""Events marked in the editor. They are saved, submitted and forked with their ground truth."""

from django.db import transaction

from annotator.behaviours.events.models import Event, EventOrigin, EventState
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.jobs.registry import follow_up

MARKED_FIELDS = ("key", "start", "stop", "label", "fish")


def _belonging_to(ground_truth: GroundTruth) -> Json:
    return {
        "ground_truth": ground_truth,
        "video_id": ground_truth.video_id,
        "author_id": ground_truth.author_id,
        "origin": EventOrigin.MARKED,
        "state": EventState.CONFIRMED,
    }


@follow_up("groundtruth.events-edited")
def apply_edit(subject: tuple[GroundTruth, Json]) -> None:
    """Runs within the edit's transaction, and so exactly once."""
    ground_truth, edit = subject
    drafts = ground_truth.events.filter(submitted=False)
    drafts.filter(key__in=edit.get("remove_events", ())).delete()
    for event in edit.get("put_events", ()):
        drafts.update_or_create(key=event["key"], defaults=event | _belonging_to(ground_truth))


def _copy(source: GroundTruth, target: GroundTruth, *, submitted: bool) -> None:
    drafts = source.events.filter(submitted=False).values(*MARKED_FIELDS)
    Event.objects.bulk_create(Event(**each, **_belonging_to(target), submitted=submitted) for each in drafts)


@follow_up("groundtruth.submitted")
def keep_submitted(ground_truth: GroundTruth) -> None:
    if ground_truth.state != "submitted":
        return
    with transaction.atomic():
        ground_truth.events.filter(submitted=True).delete()
        _copy(ground_truth, ground_truth, submitted=True)


@follow_up("groundtruth.forked")
def copy_to_fork(fork: GroundTruth) -> None:
    if fork.derived_from:
        _copy(fork.derived_from, fork, submitted=False)
