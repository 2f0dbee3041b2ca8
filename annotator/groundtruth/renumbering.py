"""Keeps people's marks on their pictures when a video's frames get new numbers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from django.db.models import F

from annotator.core.annotation import Annotation, Coverage, Ints
from annotator.core.keyframes import Keyframes
from annotator.core.renumbering import Renumbering
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Object, Submission, Track
from annotator.groundtruth.rows import Json, insert_rows, keyframe_rows, read_keyframes
from annotator.groundtruth.signals import submissions_changed
from annotator.videos.models import Video


def renumber_ground_truths(video: Video, renumbering: Renumbering) -> None:
    """Move every kind of ground truth, and its submission. Call it in a transaction."""
    for row in GroundTruth.with_hidden.filter(video=video).select_for_update():
        row.coverage = renumbering.ranges(row.coverage).as_lists()
        if row.stretch:
            row.task_start, row.task_stop = renumbering.span(*row.stretch)
        # New revisions put whatever was made from it out of date. A submitted one stays submitted.
        row.revision += 1
        if row.submitted_revision is not None:
            row.submitted_revision += 1
        row.save(update_fields=["coverage", "task_start", "task_stop", "revision", "submitted_revision"])
        tracks = {track.key: track for track in row.tracks.all()}
        for keyframes in list(read_keyframes(tracks.values(), row.keyframes.all(), {})):
            _replace_keyframes(tracks[keyframes.track.key], renumbering.keyframes(keyframes))
        for former in row.former_tracks.all():
            former.remains["keyframes"] = _move_keyframes(former.remains["keyframes"], renumbering)
            former.save(update_fields=["remains"])
        for submission in Submission.objects.filter(ground_truth=row):
            moved = renumbering.annotation(unpack_annotation(submission.packed))
            # Saving the row would also change its date, which says whose work is the newest.
            Submission.objects.filter(pk=submission.pk).update(**_submission_fields(moved))


def move_ground_truth(row: GroundTruth, move: Callable[[Ints], Ints], *, fill: bool = False) -> None:
    """Put each frame's marks on another. Call it in a transaction.

    Where neighbouring frames move apart, those between count as not looked at, unless `fill` is set.
    """
    moved = _move_annotation(store.read_ground_truth(row), move, fill)
    tracks = {track.key: track for track in row.tracks.all()}
    for track in moved.tracks:
        _replace_keyframes(tracks[track.key], Keyframes.of(track))
    GroundTruth.with_hidden.filter(pk=row.pk).update(
        coverage=moved.coverage.as_lists(),
        revision=F("revision") + 1,
        submitted_revision=F("submitted_revision") + 1,
    )
    submissions = Submission.objects.filter(ground_truth=row)
    for packed in submissions.values_list("packed", flat=True):
        moved = _move_annotation(unpack_annotation(packed), move, fill)
        submissions.update(**_submission_fields(moved))
        submissions_changed.send([row.video_id])


def _submission_fields(moved: Annotation) -> Json:
    return {
        "packed": pack_annotation(moved),
        "coverage": moved.coverage.as_lists(),
        "object_count": moved.object_count,
        "revision": F("revision") + 1,
    }


def _move_annotation(annotation: Annotation, move: Callable[[Ints], Ints], fill: bool) -> Annotation:
    if fill:
        ends = [stop for _, stop in annotation.coverage.ranges] + [
            each.frames[-1] + 1 for each in annotation.tracks
        ]
        numbers = move(np.arange(max(ends, default=1)))
        spread = Renumbering(numbers, int(numbers[-1]) + 1)
        filled = tuple(spread.keyframes(Keyframes.of(track)).dense() for track in annotation.tracks)
        return replace(annotation, tracks=filled, coverage=spread.ranges(annotation.coverage.ranges))
    tracks = []
    for track in annotation.tracks:
        frames = move(track.frames)
        tracks.append(replace(track, frames=frames).take(np.unique(frames, return_index=True)[1]))
    return replace(
        annotation, tracks=tuple(tracks), coverage=Coverage.of_frames(move(annotation.coverage.frames()))
    )


def _replace_keyframes(track: Track, keyframes: Keyframes) -> None:
    track.keyframes.all().delete()
    insert_rows(Object, list(keyframe_rows(track.ground_truth_id, {track.pk: keyframes})))
    track.first_frame, track.last_frame = keyframes.track.frames[[0, -1]].tolist()
    track.keyframe_count, track.object_count = len(keyframes), int(keyframes.spans().sum())
    track.save(update_fields=["first_frame", "last_frame", "keyframe_count", "object_count"])


def _move_keyframes(keyframes: list[Json], renumbering: Renumbering) -> list[Json]:
    ordered = sorted(keyframes, key=lambda each: each["frame"])
    places = renumbering.keyframe_places((each["frame"], each.get("outside", False)) for each in ordered)
    return [ordered[row] | {"frame": frame} for row, frame in places.items()]


def renumber_edit(edit: Json, renumbering: Renumbering) -> Json:
    """An edit from a page that was opened before the frames got their new numbers."""
    tracks = [
        change
        | {
            "put": _move_keyframes(change.get("put", []), renumbering),
            "remove": [renumbering.frame(frame) for frame in change.get("remove", ())],
        }
        for change in edit.get("tracks", ())
    ]
    ranges = {
        name: renumbering.ranges(edit.get(name, ())).as_lists() for name in ("cover", "uncover", "watched")
    }
    events = {
        name: [
            event | renumber_event(event["start"], event["stop"], event.get("fish", []), renumbering)
            for event in edit[name]
        ]
        for name in ("put_events", "events_before")
        if name in edit
    }
    moved = edit | {"tracks": tracks} | ranges | events
    if period := edit.get("period"):
        moved["period"] = period | {
            side: period[side] | {"frame": renumbering.frame(period[side]["frame"])}
            for side in ("before", "after")
            if "frame" in (period[side] or ())
        }
    return moved


def renumber_event(start: int, stop: int, fish: list[Json], renumbering: Renumbering) -> Json:
    """The fields of a behaviour event that name frames."""
    start, stop = renumbering.span(start, stop)
    anchors = []
    for anchor in fish:
        boxes = dict(zip(map(renumbering.frame, anchor["frames"]), anchor["boxes"], strict=True))
        anchors.append(anchor | {"frames": list(boxes), "boxes": list(boxes.values())})
    return {"start": start, "stop": stop, "fish": anchors}
