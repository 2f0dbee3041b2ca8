"""Records what a person answers outside the editor, as in the gallery, in their own ground truth.

An answer counts at once. It is an ordinary edit, so an open editor hears of it as of another tab's. It is
also copied into the submission, without anything else that the person has drawn and not yet submitted.
"""

from dataclasses import replace

from django.db import transaction

from annotator.core import annotation as core
from annotator.core.annotation import Annotation, Coverage, Marking
from annotator.core.consensus.marks import MarkingPattern
from annotator.core.keyframes import Keyframes
from annotator.groundtruth import store
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json, certainties_or_none
from annotator.groundtruth.signals import ground_truth_submitted, ground_truth_withdrawn


def whole_track_change(track: core.Track, taxon_id: int | None) -> Json:
    """The entry of an edit's `tracks` that makes the fish with this track's key into this track."""
    keyframes = Keyframes.of(track)
    rows = keyframes.track
    columns = {
        "frame": rows.frames.tolist(),
        "box": rows.boxes.tolist(),
        "contour": [None if ring is None else ring.ravel().tolist() for ring in rows.contours],
        "origin": rows.origins.tolist(),
        "outside": keyframes.outside.tolist(),
        "occluded": rows.occluded.tolist(),
        "certainty": certainties_or_none(rows),
        "count": rows.counts.tolist(),
        "attributes": rows.object_attributes,
    }
    put = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return {"key": track.key, "whole": True, "taxon": taxon_id, "lineage": track.lineage, "put": put}


@transaction.atomic
def record_answer(ground_truth: GroundTruth, edit: Json, client: str) -> None:
    """Apply an edit's `tracks`, `cover`, `uncover`, `reject` and `restore`, and make them count.

    What counts from then on is each fish that the edit names, and every fish on the frames that it covers.
    Get the ground truth from `start_ground_truth`. Doing so in the same transaction keeps other requests out
    between reading it and answering. `client` names the screen.
    """
    ground_truth.refresh_from_db(from_queryset=GroundTruth.with_hidden.select_for_update())
    had_draft_work = _has_draft_work(ground_truth)
    was_level = ground_truth.revision == (ground_truth.submitted_revision or 0) and not had_draft_work
    last_sequence = ground_truth.clients.filter(name=client).values_list("sequence", flat=True).first() or 0
    numbering = {"sequence": last_sequence + 1, "base_revision": ground_truth.revision}
    apply_edits(ground_truth, client, [edit | numbering])
    ground_truth.refresh_from_db()
    counting = _submission_with_answer(ground_truth, edit)
    if not (counting.tracks or counting.watched or counting.rejected):
        if ground_truth.submitted_revision is None:
            return
        store.withdraw_submission(ground_truth)
        if not had_draft_work:  # it is as if nothing had ever been drawn
            ground_truth.passive_revisions = ground_truth.revision
            ground_truth.save(update_fields=["passive_revisions"])
        ground_truth_withdrawn.send(ground_truth.video)
        return
    store.replace_submission(ground_truth, counting)
    if not was_level:  # the draft stays ahead of the submission, as it was
        ground_truth.revision += 1
        ground_truth.passive_revisions = 0 if had_draft_work else 1
        ground_truth.save(update_fields=["revision", "passive_revisions"])
    ground_truth_submitted.send(ground_truth)


def _has_draft_work(ground_truth: GroundTruth) -> bool:
    if ground_truth.submitted_revision is None:
        return ground_truth.tracks.exists() or ground_truth.changed_since(0)
    return ground_truth.state == "draft"


def _submission_with_answer(ground_truth: GroundTruth, edit: Json) -> Annotation:
    if ground_truth.submitted_revision is None:
        before = Annotation(marking=Marking.EVERY_FISH)  # an answer covers only frames that are done in full
    else:
        before = store.read_submission(ground_truth)
        before = _with_stated_marking(before) if ground_truth.video.frames_are_linked else before
    covered, uncovered = Coverage.of(edit.get("cover", ())), Coverage.of(edit.get("uncover", ()))
    named = {change["key"] for change in edit.get("tracks", ())}
    on_covered: set[str] = set()
    for start, stop in covered.ranges:
        present = ground_truth.tracks.filter(first_frame__lt=stop, last_frame__gte=start, conflict_of="")
        on_covered.update(present.values_list("key", flat=True))

    tracks = {track.key: track.clip(~covered) for track in before.tracks if track.key not in named}
    for track in store.read_ground_truth(ground_truth, sorted(named | on_covered)).tracks:
        if track.key in named:
            tracks[track.key] = track
        elif len(part := track.clip(covered)):
            tracks[track.key] = part.with_rows_of(tracks[track.key]) if track.key in tracks else part
    coverage = (before.coverage - uncovered) | covered
    rejected = before.rejected.difference(edit.get("restore", ())).union(edit.get("reject", ()))
    return replace(before, tracks=tuple(filter(len, tracks.values())), coverage=coverage, rejected=rejected)


def _with_stated_marking(work: Annotation) -> Annotation:
    """Somebody who dotted a few frames must not seem to follow every fish once they confirm tracks."""
    if work.marking == Marking.UNSTATED and MarkingPattern.from_annotation(work).counts_peaks:
        return replace(work, marking=Marking.PEAKS)
    return work
