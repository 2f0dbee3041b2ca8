"""What one person sees and does while they measure a video. Annotators work blind: they see only their own
fish and lengths. Experts see the best ground truth's fish, and everybody's lengths.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import dist
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q

from annotator.best.access import may_judge
from annotator.best.selectors import current_version
from annotator.best.store import read_version_tracks
from annotator.core.annotation import Floats, Track
from annotator.core.errors import InputError
from annotator.core.lengths import MIN_CLICKS_APART, FishLength, LengthMethod, Point
from annotator.core.same_fish import SAME_FISH_OVERLAP
from annotator.core.stereo.rig import Rig
from annotator.core.stereo.sync import PairedRun
from annotator.lengths.merging import Measured, fit_to_marks
from annotator.lengths.models import Measurement
from annotator.lengths.rigs.selectors import StereoFootage, rig_for, stereo_footage, stereo_pair
from annotator.lengths.selectors import measurements_in, merge_by_video, own_fish, work_out
from annotator.projects.models import User
from annotator.projects.taxa import still_listed, taxon_ids
from annotator.videos.files import frame_sizes
from annotator.videos.models import Video

MAX_KEY = 64
MAX_MEASUREMENTS = 5000  # by one person on one video


class OtherView(NamedTuple):
    video: Video
    frame: int


class ShownMeasurement(NamedTuple):
    row: Measurement
    measured: Measured
    length: FishLength  # of its fish, which others may have measured too


@dataclass(frozen=True)
class Bench:
    """One person at one video."""

    user: User
    video: Video

    @cached_property
    def is_judge(self) -> bool:
        return may_judge(self.user, self.video)

    @cached_property
    def stereo(self) -> StereoFootage | None:
        """None unless this video is of one of a pair's cameras."""
        pair = stereo_pair(self.video.deployment_id)
        is_paired = pair and self.video.recording.camera_id in (pair.left_id, pair.right_id)
        return stereo_footage(pair) if pair and is_paired else None

    @property
    def is_left(self) -> bool:
        return not self.stereo or self.video.recording.camera_id == self.stereo.pair.left_id

    @cached_property
    def runs(self) -> list[PairedRun]:
        if not self.stereo:
            return []
        return (self.stereo.sync if self.is_left else self.stereo.sync.reversed()).runs(self.video.pk)

    def other_view(self, frame: int) -> OtherView | None:
        if not self.stereo or not (both := self.stereo.frames_with(self.video, frame)):
            return None
        return (
            OtherView(both.right, both.right_frame) if self.is_left else OtherView(both.left, both.left_frame)
        )

    def rig(self, frame: int, other: OtherView) -> Rig:
        """With this video's camera first, whichever side it is on."""
        if not self.stereo or not (calibration := self.stereo.pair.calibration):
            raise InputError("These cameras have no calibration yet.")
        if self.is_left:
            return rig_for(calibration, self.video, frame, *other)
        return rig_for(calibration, *other, self.video, frame).reversed()

    def fish_on(self, frame: int) -> Sequence[Track]:
        """The marked fish of one frame, each with a single row."""
        best = current_version(self.video) if self.is_judge else None
        if best and (fish := read_version_tracks(best, frame, frame + 1)):
            return fish
        return own_fish(self.video, self.user.pk, [frame]).get(frame, [])

    def measurements(self) -> list[ShownMeasurement]:
        video = self.video
        listed = measurements_in(video.project_id).filter(Q(video=video) | Q(other_video=video))
        if not self.is_judge:
            listed = listed.filter(author=self.user)
        rows = {row.pk: row for row in listed.select_related("author")}
        measured = work_out(video.project_id, list(rows.values())).get(video, [])
        merged = merge_by_video(video.project_id, {video: measured}, on_own_fish=not self.is_judge)
        lengths = {pk: length for length in merged for pk in length.measurements}
        return [ShownMeasurement(rows[each.id], each, lengths[each.id]) for each in measured]


def check_points(video: Video, frame: int, points: Sequence[Point]) -> None:
    if frame >= video.frame_count:
        raise InputError(f"{video.name} has no frame {frame}.")
    width, height = frame_sizes(video).at(frame)
    if not all(0 <= x <= width and 0 <= y <= height for x, y in points):
        raise InputError("Put every point inside the picture.")
    if len(points) == 2 and dist(*points) < MIN_CLICKS_APART:
        raise InputError("Put the two ends on different points.")


def inside_picture(video: Video, frame: int, points: Floats) -> list[Point]:
    """An outline, or a proposed point, may lie just past the edge."""
    return [(x, y) for x, y in np.clip(points, 0, frame_sizes(video).at(frame)).round(2).tolist()]


def _second_pair_fields(bench: Bench, given: dict[str, Any]) -> dict[str, Any]:
    """The fields for the same ends in the other camera's view, or for a known distance in this one."""
    frame, points = given["frame"], given["second_points"]
    blank: dict[str, Any] = {
        "calibration_id": None,
        "other_video_id": None,
        "other_frame": None,
        "other_points": [],
    }
    blank |= {"scale_points": [], "scale_mm": None, "out_of_sync": False}
    if given["scale_mm"] is not None:
        check_points(bench.video, frame, points)
        return blank | {"method": LengthMethod.SCALE, "scale_points": points, "scale_mm": given["scale_mm"]}
    video = bench.stereo.videos.get(given["other_video"]) if bench.stereo else None
    if not (bench.stereo and video) or video.recording.camera_id == bench.video.recording.camera_id:
        raise InputError("That video is not of the other camera of this stereo pair. Reload the page.")
    other = OtherView(video, given["other_frame"] or 0)
    check_points(*other, points)
    rig = bench.rig(frame, other)
    return blank | {
        "method": LengthMethod.STEREO,
        "calibration_id": bench.stereo.pair.calibration_id,
        "other_video_id": video.pk,
        "other_frame": other.frame,
        "other_points": points,
        "sizes": [list(camera.size or ()) for camera in (rig.left, rig.right)],
        "video_is_left": bench.is_left,
        "out_of_sync": bench.other_view(frame) != other,
    }


def _fish_fields(bench: Bench, key: str, given: dict[str, Any]) -> dict[str, Any]:
    """Which marked fish it is. On the marks' own frame, the points say so better than the person's aim."""
    frame, taxon, aim, taxa = given["frame"], given["taxon"], given["mark"], taxon_ids(bench.video.project_id)
    if taxon not in still_listed(bench.video.project_id, [taxon]):
        taxon = None
    if aim is not None and given["mark_frame"] not in (None, frame):
        return {"taxon_id": taxon, "mark": aim, "mark_frame": given["mark_frame"]}
    own = bench.video.measurements.filter(author=bench.user, removed=False, mark_frame=frame)
    taken = list(own.exclude(key=key).values_list("mark", flat=True))
    fits = []
    for fish in bench.fish_on(frame):
        box, named = fish.boxes[0].tolist(), taxa.get(fish.taxon or "")
        fit = float(fit_to_marks(given["points"], np.array([box]))[0])
        is_free = box == aim or box not in taken or fish.counts[0] > 1
        if fit >= SAME_FISH_OVERLAP and is_free and not (given["named"] and named not in (None, taxon)):
            fits.append((fit + (box == aim), box, named))
    if not fits:
        return {"taxon_id": taxon, "mark": None, "mark_frame": None}
    _, box, named = max(fits, key=lambda each: each[0])
    return {"taxon_id": named or taxon, "mark": box, "mark_frame": frame}


@transaction.atomic
def save_measurement(bench: Bench, key: str, revision: int, given: dict[str, Any] | None) -> None:
    """Add, change or, with nothing `given`, remove one. `revision` is the one that was edited, or 0.

    Sending the same again is harmless.
    """
    Video.objects.select_for_update(no_key=True).get(pk=bench.video.pk)
    row = bench.video.measurements.filter(key=key).first()
    if row and row.author_id != bench.user.pk:
        raise PermissionDenied(
            "Only the person who measured it can change a length. An expert can reject it."
        )
    fields: dict[str, Any] = {
        "removed": given is None,
        "taxon_id": None,
    }  # a removed one holds on to no species
    if given is not None:
        check_points(bench.video, given["frame"], given["points"])
        fields |= {name: given[name] for name in ("frame", "points", "number")}
        fields |= _second_pair_fields(bench, given) | _fish_fields(bench, key, given)
    if row is None:
        if given is None:
            return
        if len(key) > MAX_KEY:
            raise InputError(f"A key can have up to {MAX_KEY} characters.")
        if bench.video.measurements.filter(author=bench.user).exclude(key="").count() >= MAX_MEASUREMENTS:
            raise InputError(f"One person can measure up to {MAX_MEASUREMENTS:,} fish in a video.")
        row = Measurement(video=bench.video, author=bench.user, key=key, revision=revision)
    elif row.revision != revision and any(getattr(row, name) != value for name, value in fields.items()):
        raise InputError("This length has been changed in another tab, and that version is shown.")
    for name, value in fields.items():
        setattr(row, name, value)
    row.revision = max(row.revision, revision + 1)
    row.save()


def set_rejected(measurement: Measurement, expert: User | None) -> None:
    Measurement.objects.filter(pk=measurement.pk).update(rejected_by=expert)
