"""Changes tracks, and keeps both versions where two clients changed one without knowing of each other.

A conflict has two sides, each a list of keys: the tracks as the first client left them, and as the second
did. A side has several tracks once a split or a merge is involved. Both sides hold the same stretches of the
same fish, so that whichever a person keeps, nothing is missing and nothing is there twice.
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import msgspec
import numpy as np
from django.db.models import F, IntegerField, QuerySet
from django.db.models.functions import Coalesce

from annotator.core.errors import InputError
from annotator.core.stills.labels import ONE_PICTURE_ONLY
from annotator.groundtruth.models import FormerTrack, GroundTruth, Object, Track
from annotator.groundtruth.rows import OBJECT_DEFAULTS, Json, count_objects, object_from_json, tracks_json
from annotator.projects.taxa import taxon_names

TRACK_FIELDS = {
    "taxon": "taxon_id",
    "attributes": "attributes",
    "lineage": "lineage",
    "conflict_of": "conflict_of",
    "sides": "sides",
}
UNMARKED = {"conflict_of": "", "sides": None}


def rival_key(key: str, client: str, base_revision: int) -> str:
    """The key of a client's own version of a track or an event, until it has heard of the conflict."""
    return hashlib.blake2b(f"{base_revision} {len(key)} {key}{client}".encode(), digest_size=16).hexdigest()


def _stand_in_key(key: str, revision: int, conflict: int = 0) -> str:
    """The key of the copy that a conflict's opposite side gets of a fish that is merged into one side."""
    return rival_key(key, f"stand-in {conflict}", revision)


def conflict_sides(track: Track) -> tuple[list[str], list[str]]:
    """The two sides of the conflict that a track with a `conflict_of` is in."""
    if track.sides:
        return track.sides[0], track.sides[1]
    return [track.conflict_of], [] if track.conflict_of == track.key else [track.key]


@dataclass
class TrackEditor:
    """Applies one edit's changes to tracks. The ground truth is locked, and has the edit's revision."""

    ground_truth: GroundTruth
    client: str
    base_revision: int
    frames_are_linked: bool

    def apply(self, changes: list[Json]) -> None:
        """Apply one change, or the several that make up a split or a merge."""
        keys = [self._own_key(change["key"]) for change in changes]
        contested = [key for key in keys if self._is_contested(key)]
        stand_ins = {key: stand_in for key in contested if (stand_in := self._stand_in(key))}
        if len(stand_ins) == len(contested):
            keys = [stand_ins.get(key, key) for key in keys]
        else:
            if len(changes) == 1 and self._agrees(keys[0], changes[0]):
                return
            self._copy_for_client(contested)
            keys = [self._own_key(key) for key in keys]
        conflicts = self._widen_conflicts(keys) if len(changes) > 1 else []
        for first, second in conflicts:
            self._mark_conflict(first, second)
        if len(changes) > 1:
            self._keep_former_versions(keys)
        for key, change in zip(keys, changes, strict=True):
            if key != change["key"]:  # what it says of conflicts is of the other client's version
                change = {name: change[name] for name in change.keys() - {*UNMARKED, "number"}}
            self._write(key, change)
        for first, second in conflicts:  # again, for a track that was split off
            self._mark_conflict(first, second)
        for key, change in zip(keys, changes, strict=True):
            if self._is_behind and (change.get("delete") or change.get("remove")):
                self._mark_if_deleted_by_client(key)

    def _latest(self, key: str) -> Track | FormerTrack | None:
        return (
            self.ground_truth.tracks.filter(key=key).first()
            or self.ground_truth.former_tracks.filter(key=key).defer("remains").order_by("pk").last()
        )

    @property
    def _is_behind(self) -> bool:
        return self.base_revision < self.ground_truth.revision - 1

    def _own_key(self, key: str) -> str:
        """Edits from one base were made on top of each other, so all go to the copy that the first got."""
        while self._is_behind and self._latest(copy := rival_key(key, self.client, self.base_revision)):
            key = copy
        return key

    def _is_contested(self, key: str) -> bool:
        last = self._latest(key) if self._is_behind else None
        return bool(last and last.revision > self.base_revision and last.client != self.client)

    def _unseen_versions(self) -> QuerySet[FormerTrack]:
        """What others have deleted, split or merged since the client last looked, oldest first."""
        since = self.ground_truth.former_tracks.filter(revision__gt=self.base_revision)
        return since.exclude(client=self.client).order_by("pk")

    def _stand_in(self, key: str) -> str | None:
        """The copy that this fish already has in a conflict, unless another client has changed that too."""
        merged = self._unseen_versions().filter(key=key).defer("remains").first()
        copy = self._latest(_stand_in_key(key, merged.revision)) if merged else None
        return copy.key if copy and copy.client in ("", self.client) else None

    def _agrees(self, key: str, change: Json) -> bool:
        """Whether the other client did the same, as when both accept one proposal."""
        if self._unseen_versions().filter(key=key, kin__isnull=False).exists():
            return False
        track = self.ground_truth.tracks.filter(key=key).first()
        if track is None or change.get("delete"):
            return track is None and bool(change.get("delete"))
        written = _version_of(track)
        theirs = {each["frame"]: _in_full(each) for each in written["keyframes"]}
        removed = theirs.keys() if change.get("whole") else set(change.get("remove", ()))
        ours = {frame: each for frame, each in theirs.items() if frame not in removed}
        ours |= {each["frame"]: _in_full(each) for each in change.get("put", ())}
        if ours != theirs or any(change[name] != written[name] for name in TRACK_FIELDS.keys() & change):
            return False
        if change.get("whole"):  # the client knows all of it, so its next edits are no conflict either
            self._change_track(track, {})
        return True

    def _copy_for_client(self, contested: list[str]) -> None:
        """Leave these tracks alone, with those that they were split into or merged with, and copy them."""
        versions = list(self._unseen_versions().defer("remains"))
        family = _family_of(contested, versions)
        earliest = {version.key: version for version in reversed(versions)}
        known = set(contested) | (family - _split_off(versions))
        first, second = sorted(family), []
        for key in sorted(known):
            copy = rival_key(key, self.client, self.base_revision)
            second.append(copy)
            if not self._latest(copy) and (source := earliest.get(key) or self._latest(key)):
                self._copy_track(_version_of(source) | {"conflict_of": key}, copy, self.client)
        for other_first, other_second in self._open_conflicts():
            if set(other_second) & set(second):
                first, second = _joined(other_first, first), _joined(other_second, second)
        self._mark_conflict(first, second)

    def _open_conflicts(self) -> list[tuple[list[str], list[str]]]:
        marked = self.ground_truth.tracks.filter(conflict_of__gt="").order_by("pk")
        return list({repr(sides): sides for sides in map(conflict_sides, marked) if sides[1]}.values())

    def _widen_conflicts(self, keys: list[str]) -> list[tuple[list[str], list[str]]]:
        """The new sides of each conflict in which one side is split, or merged with another fish.

        That fish joins the side, and the opposite side gets a copy of it as it is now.
        """
        touched: list[tuple[list[str], list[str], bool]] = []  # its side, the opposite, and if its is first
        for first, second in self._open_conflicts():
            in_first, in_second = (not set(keys).isdisjoint(side) for side in (first, second))
            if in_first == in_second:
                continue
            own, opposite = (first, second) if in_first else (second, first)
            if touched and set(touched[0][0]).isdisjoint(own):  # merging two fish makes their conflicts one
                self.ground_truth.tracks.filter(key__in=second).update(
                    conflict_of="", sides=None, revision=self.ground_truth.revision
                )
                touched[0][0].extend(own)
                touched[0][1].extend(opposite)
            else:
                touched.append((own, opposite, in_first))
        widened = []
        for place, (own, opposite, in_first) in enumerate(touched):
            outsiders = self.ground_truth.tracks.filter(key__in=keys).exclude(key__in=own + opposite)
            copies = [_stand_in_key(each.key, self.ground_truth.revision, place) for each in outsiders]
            for outsider, copy in zip(outsiders, copies, strict=True):
                self._copy_track(_version_of(outsider) | UNMARKED, copy, "")
            own, opposite = _joined(own, keys), _joined(opposite, copies)
            widened.append((own, opposite) if in_first else (opposite, own))
        return widened

    def _mark_conflict(self, first: list[str], second: list[str]) -> None:
        marked = self.ground_truth.tracks.filter(key__in=second)
        marked.filter(conflict_of="").update(conflict_of=first[0])
        marked.update(sides=[first, second], revision=self.ground_truth.revision)

    def _mark_if_deleted_by_client(self, key: str) -> None:
        """With none of the client's side left, the other side's tracks are in conflict with a deletion."""
        last = self._latest(key)
        if not isinstance(last, FormerTrack) or not last.remains.get("sides"):
            return
        first, second = last.remains["sides"]
        tracks = self.ground_truth.tracks
        # A client that has heard of the conflict has a later base, and settles it by this deletion.
        is_unaware = any(rival_key(each, self.client, self.base_revision) in second for each in first)
        if is_unaware and not tracks.filter(key__in=second).exists():
            survivors = tracks.filter(key__in=first, conflict_of="")
            survivors.update(conflict_of=F("key"), revision=self.ground_truth.revision)

    def _copy_track(self, version: Json, key: str, client: str) -> None:
        if version["taxon"] not in taxon_names(self.ground_truth.video.project_id):
            version["taxon"] = None  # taken off the list since the track was deleted
        copy = Track(ground_truth=self.ground_truth, key=key, number=self._take_number())
        self._change_track(copy, {**version, "put": version["keyframes"]})
        self.ground_truth.tracks.filter(pk=copy.pk).update(client=client)

    def _take_number(self, wanted: int = 0) -> int:
        """No number is given twice, so a note that speaks of fish 7 never comes to mean another."""
        self.ground_truth.last_number = max(wanted, self.ground_truth.last_number + 1)
        return self.ground_truth.last_number

    def _write(self, key: str, change: Json) -> None:
        last = self._latest(key)
        if isinstance(last, Track):
            if change.get("whole"):
                change = change | {"remove": list(last.keyframes.values_list("frame", flat=True))}
            self._change_track(last, change)
        elif not change.get("delete"):
            if not change.get("put"):
                raise InputError(f"There is no track {key!r}. A new one needs a keyframe.")
            number = change.get("number", last.number if last else 0)
            if not (last and number and number == last.number):
                number = self._take_number(number)
            if last and last.remains.get("sides"):  # a fish that comes back is in the conflict that it was in
                change = {name: last.remains[name] for name in UNMARKED} | change
            self._change_track(Track(ground_truth=self.ground_truth, key=key, number=number), change)

    def _change_track(self, track: Track, change: Json) -> None:
        put = {keyframe["frame"]: keyframe for keyframe in change.get("put", ())}
        touched = put.keys() | change.get("remove", ())
        before = dict(_keyframes_around(track.pk, min(touched), max(touched))) if touched and track.pk else {}
        after = {frame: outside for frame, outside in before.items() if frame not in touched}
        after |= {frame: keyframe.get("outside", False) for frame, keyframe in put.items()}
        if change.get("delete") or (touched and not after):
            self._keep_former_version(track)
            track.delete()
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
        if not track.conflict_of:
            track.sides = None
        track.revision, track.client = self.ground_truth.revision, self.client
        track.save()
        if replaced := touched & before.keys():
            track.keyframes.filter(frame__in=replaced).delete()
        Object.objects.bulk_create(object_from_json(track, keyframe) for keyframe in put.values())

    def _keep_former_versions(self, kin: list[str]) -> None:
        for track in self.ground_truth.tracks.filter(key__in=kin):
            self._keep_former_version(track, kin)

    def _keep_former_version(self, track: Track, kin: list[str] | None = None) -> None:
        """Keep what a track holds, for any other client that has edited it meanwhile."""
        self.ground_truth.former_tracks.get_or_create(
            key=track.key,
            revision=self.ground_truth.revision,
            defaults={
                "number": track.number,
                "client": self.client,
                "remains": _version_of(track),
                "kin": kin,
            },
        )


def _version_of(track: Track | FormerTrack) -> Json:
    if isinstance(track, FormerTrack):
        return dict(track.remains)
    return dict(msgspec.to_builtins(tracks_json([track])[0], enc_hook=np.ndarray.tolist))


def _in_full(keyframe: Json) -> Json:
    return {"contour": None, **OBJECT_DEFAULTS, **keyframe, "box": list(keyframe["box"])}


def _joined(keys: Iterable[str], more: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*keys, *more]))


def _family_of(keys: Iterable[str], versions: Collection[FormerTrack]) -> set[str]:
    """These keys, and all that a chain of splits and merges links to them."""
    family = set(keys)
    groups = [set(version.kin) for version in versions if version.kin]
    while linked := [group for group in groups if group & family and group - family]:
        family.update(*linked)
    return family


def _split_off(versions: Iterable[FormerTrack]) -> set[str]:
    """The keys that began as part of another track: those first named as kin, with no former version."""
    named: set[str] = set()
    born: set[str] = set()
    for _, together in groupby(versions, attrgetter("revision")):
        rows = list(together)
        named.update(row.key for row in rows)
        born.update(key for row in rows for key in row.kin or () if key not in named)
        named |= born
    return born


def _keyframes_around(track: int, first: int, last: int) -> QuerySet[Object, tuple[int, bool]]:
    """Whether each keyframe is outside, from the one before `first` to the one after `last`."""
    own = Object.objects.filter(track=track)
    before = own.filter(frame__lt=first).order_by("-frame").values("frame")[:1]
    after = own.filter(frame__gt=last).order_by("frame").values("frame")[:1]
    start, end = (
        Coalesce(near, at, output_field=IntegerField()) for near, at in ((before, first), (after, last))
    )
    return own.filter(frame__gte=start, frame__lte=end).values_list("frame", "outside")
