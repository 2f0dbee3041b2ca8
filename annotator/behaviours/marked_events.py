"""Events that are marked in the editor, which are saved, submitted and forked with their ground truth."""

from annotator.behaviours.models import Event, EventOrigin, EventState
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.groundtruth.track_edits import rival_key

# Two clients may each change a different part. Fish are given by frames, so they go with the stretch.
PARTS = (("label",), ("start", "stop", "fish"), ("conflict_of",))
CONTENT = ("label", "start", "stop", "fish")


def _marked_event_fields(ground_truth: GroundTruth) -> Json:
    return {
        "ground_truth": ground_truth,
        "video_id": ground_truth.video_id,
        "author_id": ground_truth.author_id,
        "origin": EventOrigin.MARKED,
        "state": EventState.CONFIRMED,
    }


def copy_events(source: GroundTruth, target: GroundTruth, *, submitted: bool) -> None:
    drafts = source.events.filter(submitted=False).values("key", *CONTENT)
    Event.objects.bulk_create(
        Event(**each, **_marked_event_fields(target), submitted=submitted) for each in drafts
    )


def apply_event_edit(ground_truth: GroundTruth, client: str, edit: Json) -> None:
    """Where another client has changed an event too, both changes are made if they can be, or both kept."""
    changes = dict.fromkeys(edit.get("remove_events", ())) | {
        event["key"]: {"conflict_of": ""} | event for event in edit.get("put_events", ())
    }
    known = {event["key"]: {"conflict_of": ""} | event for event in edit.get("events_before", ())}
    for asked, after in changes.items():
        drafts = ground_truth.events.filter(submitted=False)
        key = asked
        while drafts.filter(key=(copy := rival_key(key, client, edit["base_revision"]))).exists():
            key = copy
        stored = drafts.filter(key=key).values("conflict_of", *CONTENT).first()
        before = known.get(asked) if "events_before" in edit else stored
        if after is None:
            if stored and before and any(stored[name] != before[name] for name in CONTENT):
                drafts.filter(key=key, conflict_of="").update(conflict_of=key)
            else:
                drafts.filter(key=key).delete()
            continue
        if stored is None:
            fields = after | ({"conflict_of": key} if before else {})
        elif merged := _merge_changes(before or {}, after, stored):
            fields = merged
        else:
            key, fields = copy, after | {"conflict_of": key}
        drafts.update_or_create(key=key, defaults=fields | {"key": key} | _marked_event_fields(ground_truth))


def _merge_changes(before: Json, ours: Json, theirs: Json) -> Json | None:
    """The event with both clients' changes, or None if they changed one part differently."""
    merged = dict(theirs)
    for names in PARTS:
        old, our, their = ({name: each.get(name) for name in names} for each in (before, ours, theirs))
        if our != old:
            if their not in (old, our):
                return None
            merged |= our
    return merged
