"""Every object in a window of frames, for pages that draw shapes and do not edit them.

A view checks its query with `WindowQuerySerializer`, and answers with `read_window` for a ground truth
or `window_of` for any core tracks, which `WindowSerializer` describes.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from rest_framework import serializers

from annotator.core import annotation as core
from annotator.core.coverage import Coverage
from annotator.groundtruth.edit_serializers import Attributes, KeyframeSerializer, whole_number
from annotator.groundtruth.models import GroundTruth, Object, Track
from annotator.groundtruth.rows import Json, certainties_or_none, object_json, read_keyframes
from annotator.projects.taxa import taxon_names

MAX_WINDOW = 1000
DECIMALS = 2  # finer than any screen shows, and half the size of an interpolated number in full


class WindowQuerySerializer(serializers.Serializer):
    start = whole_number(default=0)
    stop = whole_number(required=False, help_text=f"Not included. At most {MAX_WINDOW} frames after start.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        stop = attrs.get("stop", attrs["start"] + 100)
        if not 0 <= stop - attrs["start"] <= MAX_WINDOW:
            raise serializers.ValidationError(f"stop must be from 0 to {MAX_WINDOW} frames after start.")
        return {**attrs, "stop": stop}


class WindowTrackSerializer(serializers.Serializer):
    key = serializers.CharField()
    taxon = serializers.CharField(allow_null=True, help_text="The scientific name.")
    attributes = Attributes(required=False, help_text="Those of the whole fish, if it has any.")
    objects = KeyframeSerializer(many=True, help_text="One for each frame on which the fish is present.")


class WindowSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    stop = serializers.IntegerField()
    tracks = WindowTrackSerializer(many=True)


def window_of(tracks: Iterable[core.Track], start: int, stop: int) -> Json:
    """The objects of these tracks on frames [start, stop), as `WindowSerializer` describes them."""
    near = (t for t in tracks if len(t) and t.frames[0] < stop and t.frames[-1] >= start)
    parts = (track.clip(Coverage.span(start, stop)) for track in near)
    written = [
        track_json(part.key, part.taxon, part.attributes, _objects(part)) for part in parts if len(part)
    ]
    return {"start": start, "stop": stop, "tracks": written}


def track_json(key: str, taxon: str | None, attributes: Mapping[str, Any], objects: list[Json]) -> Json:
    return {"key": key, "taxon": taxon, "objects": objects} | (
        {"attributes": attributes} if attributes else {}
    )


def _tracks_within(ground_truth: int, start: int, stop: int) -> QuerySet[Track]:
    return Track.objects.filter(ground_truth=ground_truth, first_frame__lt=stop, last_frame__gte=start)


def _keyframes(ground_truth: int, start: int, stop: int) -> QuerySet[Object]:
    """The keyframes in the window, and each track's nearest keyframe on either side of it."""
    own = Object.objects.filter(track=OuterRef("pk")).values("pk")
    sides = own.filter(frame__lt=start).order_by("-frame"), own.filter(frame__gte=stop).order_by("frame")
    tracks = _tracks_within(ground_truth, start, stop).order_by()
    edges = (tracks.annotate(edge=Subquery(side[:1])).values("edge") for side in sides)
    inside = Object.objects.filter(ground_truth=ground_truth, frame__gte=start, frame__lt=stop)
    return Object.objects.filter(pk__in=inside.values("pk").union(*edges, all=True))


def read_window(ground_truth: GroundTruth, start: int, stop: int) -> Json:
    """The objects of a ground truth on frames [start, stop), interpolated ones included."""
    where, names = (ground_truth.pk, start, stop), taxon_names(ground_truth.video.project_id)
    keyframes = read_keyframes(_tracks_within(*where), _keyframes(*where), names)
    return window_of((each.dense(start, stop) for each in keyframes), start, stop)


def _objects(track: core.Track) -> list[Json]:
    rest = zip(
        track.origins.tolist(),
        [False] * len(track),
        track.occluded.tolist(),
        certainties_or_none(track),
        track.counts.tolist(),
        track.object_attributes,
        strict=True,
    )
    contours = (None if contour is None else contour.round(DECIMALS) for contour in track.contours)
    return list(map(object_json, track.frames.tolist(), track.boxes.round(DECIMALS).tolist(), contours, rest))
