"""Applies the editor's edits, each exactly once, at a cost that does not grow with the ground truth.

docs/use/api.md describes the protocol.
"""

from django.db import transaction
from django.shortcuts import get_object_or_404

from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.renumbering import renumber_edit
from annotator.groundtruth.rows import Json
from annotator.groundtruth.signals import edit_applied
from annotator.groundtruth.track_edits import TrackEditor, conflict_sides
from annotator.projects.taxa import taxon_names
from annotator.videos.files import past_renumbering
from annotator.videos.models import Video

EDITABLE_FIELDS = ("coverage", "coverage_is_guess", "marking", "scope", "scope_taxa")
# An edit with none of these leaves submitted work submitted.
WORK_FIELDS = ("tracks", "cover", "uncover", "put_events", "remove_events", "marking", "scope")


def apply_edits(
    ground_truth: GroundTruth, client: str, edits: list[Json], skip_unlisted_taxa: bool = False
) -> Json:
    """Apply all of `edits` or none, skipping any that were applied before.

    `EditSerializer` must already have checked them.
    """
    with transaction.atomic():
        locked = get_object_or_404(
            GroundTruth.with_hidden.select_for_update(), pk=ground_truth.pk, hidden=False
        )
        # A renumbering of the video's frames takes this lock too, and moves the revision on.
        video = ground_truth.video if locked.revision == ground_truth.revision else locked.video
        locked.video = video
        edits = _in_present_numbers(video, edits)
        _check_frames(video, edits)
        if unlisted := _unlisted_taxa(video, edits):
            if not skip_unlisted_taxa:
                raise InputError(f"Species {min(unlisted)} is not in this project's list.")
            edits = [_without_taxa(edit, unlisted) for edit in edits]
        sender, _ = locked.clients.get_or_create(name=client)
        start = locked.revision
        for edit in edits:
            if edit["sequence"] > sender.sequence:
                sender.sequence = edit["sequence"]
                _apply_edit(locked, client, edit)
        if locked.revision > start:
            sender.save(update_fields=["sequence"])
            counters = ("revision", "passive_revisions", "last_number")
            locked.save(update_fields=["updated_at", *counters, *EDITABLE_FIELDS])
        conflicts = _conflicts_involving(locked, edits)
    return {
        "revision": locked.revision,
        "state": locked.state,
        "conflicts": conflicts,
        "unlisted_taxa": sorted(unlisted),
    }


def _track_changes(edits: list[Json]) -> list[Json]:
    return [change for edit in edits for change in edit.get("tracks", ())]


def _in_present_numbers(video: Video, edits: list[Json]) -> list[Json]:
    """Move the edits that were made before the video's check found some frames undecodable."""
    counts = {edit.get("frame_count", video.frame_count) for edit in edits}
    if counts <= {video.frame_count} or not (renumbering := past_renumbering(video)):
        return edits
    listed = len(renumbering.numbers)
    return [renumber_edit(edit, renumbering) if edit.get("frame_count") == listed else edit for edit in edits]


def _check_frames(video: Video, edits: list[Json]) -> None:
    frames = [keyframe["frame"] for change in _track_changes(edits) for keyframe in change.get("put", ())]
    for edit in edits:
        frames += [stop - 1 for _, stop in (*edit.get("cover", ()), *edit.get("watched", ()))]
        frames += [event["stop"] - 1 for event in edit.get("put_events", ())]
    if frames and max(frames) >= video.frame_count:
        raise InputError(
            f"There is no frame {max(frames)}: this video has {video.frame_count}, counted from 0."
        )


def _unlisted_taxa(video: Video, edits: list[Json]) -> set[int]:
    taxa = {change["taxon"] for change in _track_changes(edits) if change.get("taxon") is not None}
    taxa.update(pk for edit in edits for pk in edit.get("scope_taxa", ()))
    return taxa and taxa - taxon_names(video.project_id).keys()


def _without_taxa(edit: Json, taxa: set[int]) -> Json:
    """A new fish then has no species, and any other keeps the one it had."""
    tracks = [
        {name: value for name, value in change.items() if name != "taxon" or value not in taxa}
        for change in edit.get("tracks", ())
    ]
    scope = {"scope_taxa": list(set(edit["scope_taxa"]) - taxa)} if "scope_taxa" in edit else {}
    return edit | {"tracks": tracks} | scope


def _apply_edit(ground_truth: GroundTruth, client: str, edit: Json) -> None:
    # After a backup is restored, a base revision may be ahead of ours. It then counts as having seen nothing.
    base_revision = edit["base_revision"] if edit["base_revision"] <= ground_truth.revision else 0
    ground_truth.revision += 1
    changes_work = "scope_taxa" in edit or any(map(edit.get, WORK_FIELDS))
    ground_truth.passive_revisions = 0 if changes_work else ground_truth.passive_revisions + 1
    _change_coverage(ground_truth, edit)
    ground_truth.marking = edit.get("marking", ground_truth.marking)
    ground_truth.scope = edit.get("scope", ground_truth.scope)
    ground_truth.scope_taxa = sorted(set(edit.get("scope_taxa", ground_truth.scope_taxa)))
    editor = TrackEditor(ground_truth, client, base_revision, ground_truth.video.frames_are_linked)
    changes = list(edit.get("tracks", ()))
    for group in [changes] if edit.get("together") else [[change] for change in changes]:
        editor.apply(group)
    edit_applied.send(ground_truth, client, edit)


def _change_coverage(ground_truth: GroundTruth, edit: Json) -> None:
    added, removed = [*edit.get("cover", ()), *edit.get("watched", ())], edit.get("uncover", ())
    if added or removed:
        covered = (Coverage.of(ground_truth.coverage) - Coverage.of(removed)) | Coverage.of(added)
        if ground_truth.stretch:
            covered &= Coverage.of([ground_truth.stretch])
        ground_truth.coverage = covered.as_lists()
        ground_truth.coverage_is_guess &= not removed


def _conflicts_involving(ground_truth: GroundTruth, edits: list[Json]) -> list[Json]:
    """They are read from the database, so that a request that is sent again hears of them too."""
    keys = {change["key"] for change in _track_changes(edits)}
    return [
        {"key": track.key, "conflict_of": track.conflict_of}
        for track in ground_truth.tracks.filter(conflict_of__gt="").order_by("pk")
        if any(keys.intersection(side) for side in conflict_sides(track))
    ]
