"""Applies the editor's edits, each exactly once, at a cost that does not grow with the ground truth.

docs/use/api.md describes the protocol.
"""

from dataclasses import dataclass
from uuid import uuid4

import msgspec
import numpy as np
from django.db import transaction
from django.db.models import IntegerField, QuerySet
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404

from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.core.stills.labels import ONE_PICTURE_ONLY
from annotator.groundtruth.models import DeletedTrack, GroundTruth, Object, Track
from annotator.groundtruth.renumbering import renumber_edit
from annotator.groundtruth.rows import Json, count_objects, object_from_json, tracks_json
from annotator.groundtruth.signals import events_edited
from annotator.projects.taxa import taxon_names
from annotator.videos.files import past_renumbering
from annotator.videos.models import Video

EDITABLE_FIELDS = ("coverage", "coverage_is_guess", "marking", "scope", "scope_taxa")
TRACK_FIELDS = {
    "taxon": "taxon_id",
    "attributes": "attributes",
    "lineage": "lineage",
    "conflict_of": "conflict_of",
}


def apply_edits(ground_truth: GroundTruth, client: str, edits: list[Json]) -> Json:
    """Apply all of `edits` or none, skipping any that were applied before.

    `EditSerializer` must already have checked them.
    """
    with transaction.atomic():
        locked = get_object_or_404(
            GroundTruth.with_hidden.select_for_update(), pk=ground_truth.pk, hidden=False
        )
        # A renumbering of the video's frames takes this lock too, and moves the revision on.
        video = ground_truth.video if locked.revision == ground_truth.revision else locked.video
        edits = _in_present_numbers(video, edits)
        _check_frames_and_taxa(video, edits)
        sender, _ = locked.clients.get_or_create(name=client)
        start = locked.revision
        for edit in edits:
            if edit["sequence"] > sender.sequence:
                sender.sequence = edit["sequence"]
                _apply_edit(video, locked, client, edit)
        if locked.revision > start:
            sender.save(update_fields=["sequence"])
            locked.save(update_fields=["revision", "updated_at", *EDITABLE_FIELDS])
        # Conflicts are read from the database, so that a request that is sent again hears of them too.
        keys = {change["key"] for edit in edits for change in edit.get("tracks", ())}
        copies = locked.tracks.filter(conflict_of__gt="").values("key", "conflict_of")
        conflicts = [each for each in copies if each["conflict_of"] in keys]
    return {"revision": locked.revision, "state": locked.state, "conflicts": conflicts}


def _in_present_numbers(video: Video, edits: list[Json]) -> list[Json]:
    """Move the edits that were made before the video's check found some frames undecodable."""
    counts = {edit.get("frame_count", video.frame_count) for edit in edits}
    if counts <= {video.frame_count} or not (renumbering := past_renumbering(video)):
        return edits
    listed = len(renumbering.numbers)
    return [renumber_edit(edit, renumbering) if edit.get("frame_count") == listed else edit for edit in edits]


def _check_frames_and_taxa(video: Video, edits: list[Json]) -> None:
    changes = [change for edit in edits for change in edit.get("tracks", ())]
    frames = [keyframe["frame"] for change in changes for keyframe in change.get("put", ())]
    frames += [stop - 1 for edit in edits for _, stop in edit.get("cover", ())]
    frames += [event["stop"] - 1 for edit in edits for event in edit.get("put_events", ())]
    if frames and max(frames) >= video.frame_count:
        raise InputError(
            f"There is no frame {max(frames)}: this video has {video.frame_count}, counted from 0."
        )
    taxa = {change.get("taxon") for change in changes} - {None}
    taxa.update(pk for edit in edits for pk in edit.get("scope_taxa", ()))
    if taxa and (unknown := taxa - taxon_names(video.project_id).keys()):
        raise InputError(f"Species {min(unknown)} is not in this project's list.")


def _apply_edit(video: Video, ground_truth: GroundTruth, client: str, edit: Json) -> None:
    # After a backup is restored, a base revision may be ahead of ours. It then counts as having seen nothing.
    base_revision = edit["base_revision"] if edit["base_revision"] <= ground_truth.revision else 0
    ground_truth.revision += 1
    if edit.get("cover") or edit.get("uncover"):
        kept = Coverage.of(ground_truth.coverage) - Coverage.of(edit.get("uncover", ()))
        covered = kept | Coverage.of(edit.get("cover", ()))
        if ground_truth.stretch:
            covered &= Coverage.of([ground_truth.stretch])
        ground_truth.coverage = covered.as_lists()
        ground_truth.coverage_is_guess &= not edit.get("uncover")
    ground_truth.marking = edit.get("marking", ground_truth.marking)
    ground_truth.scope = edit.get("scope", ground_truth.scope)
    ground_truth.scope_taxa = sorted(set(edit.get("scope_taxa", ground_truth.scope_taxa)))
    editor = _TrackEditor(ground_truth, client, base_revision, video.frames_are_linked)
    for change in edit.get("tracks", ()):
        editor.apply(change)
    if edit.get("put_events") or edit.get("remove_events"):
        events_edited.send(ground_truth, edit)


@dataclass
class _TrackEditor:
    """Applies one edit's changes to tracks, and keeps both versions where another client changed one too."""

    ground_truth: GroundTruth
    client: str
    base_revision: int
    frames_are_linked: bool

    def apply(self, change: Json) -> None:
        key = change["key"]
        track = self.ground_truth.tracks.filter(key=key).first()
        last = track or self.ground_truth.deleted_tracks.filter(key=key).defer("remains").first()
        if last and last.revision > self.base_revision and last.client != self.client:
            self._keep_both(last, change)
        elif track:
            self._change_track(track, change)
        elif not change.get("delete"):
            if not change.get("put"):
                raise InputError(f"There is no track {key!r}. A new one needs a keyframe.")
            if last:
                last.delete()
            self._change_track(Track(ground_truth=self.ground_truth, key=key), change)

    def _keep_both(self, theirs: Track | DeletedTrack, change: Json) -> None:
        """Leave the other client's version alone, and edit a copy of it."""
        # Further edits from the same base were made on top of the first, so they join its copy.
        copy = self.ground_truth.tracks.filter(
            conflict_of=theirs.key, client=self.client, revision__gt=self.base_revision
        ).first()
        if change.get("delete"):
            if copy:
                self._delete_track(copy)
            self.ground_truth.tracks.filter(key=theirs.key, conflict_of="").update(conflict_of=theirs.key)
            return
        if not copy:
            written = tracks_json([theirs])[0] if isinstance(theirs, Track) else theirs.remains
            if written["taxon"] not in taxon_names(self.ground_truth.video.project_id):
                written["taxon"] = None  # taken off the list since the track was deleted
            copy = Track(ground_truth=self.ground_truth, key=uuid4().hex)
            self._change_track(copy, {**written, "put": written["keyframes"]})
        self._change_track(copy, {**change, "conflict_of": theirs.key})

    def _change_track(self, track: Track, change: Json) -> None:
        put = {keyframe["frame"]: keyframe for keyframe in change.get("put", ())}
        touched = put.keys() | change.get("remove", ())
        before = dict(_keyframes_around(track.pk, min(touched), max(touched))) if touched and track.pk else {}
        after = {frame: outside for frame, outside in before.items() if frame not in touched}
        after |= {frame: keyframe.get("outside", False) for frame, keyframe in put.items()}
        if change.get("delete") or (touched and not after):
            self._delete_track(track)
            return
        if len(after) > 1 and not self.frames_are_linked:
            raise InputError(ONE_PICTURE_ONLY)

        if touched:
            if not before or min(before) == track.first_frame:
                track.first_frame = min(after)
            if not before or max(before) == track.last_frame:
                track.last_frame = max(after)
            track.keyframe_count += len(after) - len(before)
            track.object_count += count_objects(after.items()) - count_objects(before.items())
        for name in TRACK_FIELDS.keys() & change.keys():
            setattr(track, TRACK_FIELDS[name], change[name])
        track.revision, track.client = self.ground_truth.revision, self.client
        track.save()
        if replaced := touched & before.keys():
            track.keyframes.filter(frame__in=replaced).delete()
        Object.objects.bulk_create(object_from_json(track, keyframe) for keyframe in put.values())

    def _delete_track(self, track: Track) -> None:
        """Delete a track, and keep what it held for any other client that has edited it meanwhile."""
        self.ground_truth.deleted_tracks.create(
            key=track.key,
            revision=self.ground_truth.revision,
            client=self.client,
            remains=msgspec.to_builtins(tracks_json([track])[0], enc_hook=np.ndarray.tolist),
        )
        track.delete()


def _keyframes_around(track: int, first: int, last: int) -> QuerySet[Object, tuple[int, bool]]:
    """Whether each keyframe is outside, from the one before `first` to the one after `last`."""
    own = Object.objects.filter(track=track)
    before = own.filter(frame__lt=first).order_by("-frame").values("frame")[:1]
    after = own.filter(frame__gt=last).order_by("frame").values("frame")[:1]
    start, end = (
        Coalesce(near, at, output_field=IntegerField()) for near, at in ((before, first), (after, last))
    )
    return own.filter(frame__gte=start, frame__lte=end).values_list("frame", "outside")
