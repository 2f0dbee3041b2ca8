"""What an edit may say, and what the API answers. frontend/src/model/operations.ts checks the same limits on
edits.
"""

import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotator.core.annotation import MAX_COORDINATE, MAX_COUNT, MAX_VERTICES, Origin
from annotator.core.same_fish import MAX_ANCHOR_BOXES
from annotator.groundtruth.access import may_edit
from annotator.groundtruth.models import MARKINGS, SCOPES, GroundTruth
from annotator.groundtruth.rows import MAX_INTEGER
from annotator.groundtruth.selectors import PAGE_KEYFRAMES

MAX_EDITS = 100
MAX_ATTRIBUTE_CHARACTERS = 2000
MAX_ATTRIBUTE_DEPTH = 10
MAX_LABEL = 100
MAX_EVENT_FISH = 200
MAX_VERDICTS = 5000  # in one request
MAX_NUMBER = 100_000_000


def whole_number_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(**{"min_value": 0, "max_value": MAX_INTEGER, **options})


@extend_schema_field({"type": "array", "items": {"type": "number"}})
class CoordinatesField(serializers.Field):
    """A list of numbers, checked in one pass. A field for each is slow for contours, and lets "nan" pass."""

    def to_internal_value(self, data: Any) -> list[float]:
        if not isinstance(data, list) or not all(
            type(number) in (int, float) and abs(number) <= MAX_COORDINATE for number in data
        ):
            raise serializers.ValidationError(f"Give a list of finite numbers within ±{MAX_COORDINATE:,}.")
        return data

    def to_representation(self, value: list[float]) -> list[float]:
        return value


@extend_schema_field({"type": "object", "additionalProperties": {}})
class AttributesField(serializers.Field):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict) or _nesting_depth(data) > MAX_ATTRIBUTE_DEPTH:
            raise serializers.ValidationError(f"Give an object, nested at most {MAX_ATTRIBUTE_DEPTH} deep.")
        try:
            text = json.dumps(data, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
            text.encode()
        except ValueError:
            raise serializers.ValidationError("Give only finite numbers and valid text.") from None
        if "\\u0000" in text.replace("\\\\", ""):  # PostgreSQL cannot store it
            raise serializers.ValidationError("Null characters are not allowed.")
        if len(text) > MAX_ATTRIBUTE_CHARACTERS:
            raise serializers.ValidationError(
                f"Attributes may hold up to {MAX_ATTRIBUTE_CHARACTERS} characters."
            )
        return data


def _nesting_depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def frame_ranges_field(**options: Any) -> serializers.ListField:
    pair = serializers.ListField(child=whole_number_field(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, **options)


def key_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=64, trim_whitespace=False, **options)


def sides_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.ListField(child=key_field(), allow_empty=False),
        min_length=2,
        max_length=2,
        allow_null=True,
        help_text="In a conflict, the keys of the tracks of the version that came first, and of the second.",
        **options,
    )


def lineages_field(**options: Any) -> serializers.ListField:
    lineage = serializers.CharField(max_length=100)
    return serializers.ListField(child=lineage, max_length=MAX_VERDICTS, required=False, **options)


class BoxField(CoordinatesField):
    def to_internal_value(self, data: Any) -> list[float]:
        box = super().to_internal_value(data)
        if len(box) != 4 or min(box[2:]) < 0:
            raise serializers.ValidationError("A box is x, y, w, h, and its size is not negative.")
        return box


class KeyframeSerializer(serializers.Serializer):
    frame = whole_number_field()
    box = BoxField(help_text="x, y, w, h. A click has w = h = 0.")
    contour = CoordinatesField(required=False, allow_null=True, help_text="x1, y1, x2, y2, …")
    outside = serializers.BooleanField(required=False)
    occluded = serializers.BooleanField(required=False)
    origin = serializers.ChoiceField([(o.value, o.name.lower()) for o in Origin], required=False)
    certainty = serializers.FloatField(required=False, allow_null=True)
    count = whole_number_field(max_value=MAX_COUNT, required=False)
    attributes = AttributesField(required=False, allow_null=True)

    def validate_contour(self, contour: list[float] | None) -> list[float] | None:
        if contour is not None and (len(contour) % 2 or not 3 <= len(contour) // 2 <= MAX_VERTICES):
            raise serializers.ValidationError(
                f"A contour is an x and a y for each of 3 to {MAX_VERTICES} vertices."
            )
        return contour

    def validate_certainty(self, certainty: float | None) -> float | None:
        if certainty is not None and not 0 <= certainty <= 1:
            raise serializers.ValidationError("A certainty is from 0 to 1.")
        return certainty


class TrackEditSerializer(serializers.Serializer):
    key = key_field()
    delete = serializers.BooleanField(required=False)
    whole = serializers.BooleanField(required=False, help_text="`put` holds all of its keyframes.")
    number = whole_number_field(
        max_value=MAX_NUMBER, required=False, help_text="For a new fish. If that is past, it gets the next."
    )
    taxon = whole_number_field(required=False, allow_null=True)
    attributes = AttributesField(required=False)
    lineage = serializers.CharField(max_length=100, required=False, allow_blank=True)
    conflict_of = key_field(required=False, allow_blank=True)
    sides = sides_field(required=False)
    put = KeyframeSerializer(many=True, required=False)
    remove = serializers.ListField(child=whole_number_field(), required=False)


class AnchorSerializer(serializers.Serializer):
    """A fish, by where it was on some frames."""

    frames = serializers.ListField(child=whole_number_field(), min_length=1, max_length=MAX_ANCHOR_BOXES)
    boxes = serializers.ListField(
        child=BoxField(), max_length=MAX_ANCHOR_BOXES, help_text="x, y, w, h on each frame."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs["frames"]) != len(attrs["boxes"]):
            raise serializers.ValidationError("Give one box for each frame.")
        return attrs


class MarkedEventSerializer(serializers.Serializer):
    key = key_field()
    start = whole_number_field()
    stop = whole_number_field(help_text="The frame after its last.")
    label = serializers.CharField(max_length=MAX_LABEL)  # type: ignore[assignment]
    fish = serializers.ListField(child=AnchorSerializer(), max_length=MAX_EVENT_FISH)
    conflict_of = key_field(required=False, allow_blank=True, help_text="As a track's.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["stop"] <= attrs["start"]:
            raise serializers.ValidationError("An event stops after it starts.")
        return attrs


class PeriodTimesSerializer(serializers.Serializer):
    start = serializers.FloatField(allow_null=True, help_text="Seconds. Null is no limit.")
    end = serializers.FloatField(allow_null=True)
    frame = whole_number_field(
        required=False,
        help_text="The seconds count from this frame. Without it they are on the deployment's clock.",
    )


class PeriodSwapSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True, max_length=200)
    before = PeriodTimesSerializer(allow_null=True, help_text="Null adds the period.")
    after = PeriodTimesSerializer(allow_null=True, help_text="Null removes it.")
    known = serializers.IntegerField(min_value=0, help_text="How many periods the sender knows of.")


class EditSerializer(serializers.Serializer):
    sequence = whole_number_field(min_value=1)
    base_revision = whole_number_field()
    frame_count = whole_number_field(
        required=False, help_text="The video's, when the edit was made. If it has changed, the edit is moved."
    )
    tracks = TrackEditSerializer(many=True, required=False)
    together = serializers.BooleanField(
        required=False, help_text="`tracks` is one split or merge, which a conflict keeps or drops whole."
    )
    cover = frame_ranges_field(required=False)
    watched = frame_ranges_field(required=False, help_text="As `cover`, but submitted work stays submitted.")
    uncover = frame_ranges_field(required=False)
    marking = serializers.ChoiceField(MARKINGS, required=False, help_text="How its author works.")
    scope = serializers.ChoiceField(SCOPES, required=False)
    scope_taxa = serializers.ListField(child=whole_number_field(), required=False)
    put_events = MarkedEventSerializer(many=True, required=False)
    remove_events = serializers.ListField(child=key_field(), required=False)
    events_before = MarkedEventSerializer(
        many=True, required=False, help_text="The events that are changed or removed, as the sender had them."
    )
    reject = lineages_field(help_text="Proposals to turn down.")
    restore = lineages_field(help_text="Proposals to offer again.")
    period = PeriodSwapSerializer(required=False, help_text="A change to one of the deployment's periods.")


class EditBatchSerializer(serializers.Serializer):
    client = serializers.CharField(max_length=64)
    edits = serializers.ListField(child=EditSerializer(), max_length=MAX_EDITS)
    skip_unlisted_taxa = serializers.BooleanField(
        required=False,
        help_text="Leave out a species that is not in the list, instead of refusing the edits.",
    )


class SubmissionSerializer(serializers.Serializer):
    revision = whole_number_field(required=False, help_text="Refuse if the work has changed since this one.")


class GroundTruthSerializer(serializers.ModelSerializer):
    author_label = serializers.CharField(read_only=True)
    state = serializers.CharField(read_only=True, help_text="draft or submitted")
    frame_count = serializers.IntegerField(source="video.frame_count", read_only=True)
    editable = serializers.SerializerMethodField()
    coverage = frame_ranges_field(read_only=True, help_text="The frames looked at, as [start, stop) pairs.")
    scope_taxa = serializers.ListField(child=serializers.IntegerField(), read_only=True)

    class Meta:
        model = GroundTruth
        fields = read_only_fields = [
            *(
                "id",
                "video",
                "frame_count",
                "author",
                "author_label",
                "editable",
                "kind",
                "name",
                "derived_from",
            ),
            *("revision", "submitted_revision", "state", "shared", "gold", "coverage", "scope", "scope_taxa"),
            *("marking", "task_start", "task_stop", "last_number", "created_at", "updated_at"),
        ]

    def get_editable(self, ground_truth: GroundTruth) -> bool:
        return may_edit(self.context["request"].user, ground_truth)


class TrackSerializer(serializers.Serializer):
    key = serializers.CharField()
    number = serializers.IntegerField(
        help_text="What people call it. It never changes, nor is it used again."
    )
    client = serializers.CharField(help_text="The one that changed it last, if any.")
    taxon = serializers.IntegerField(allow_null=True)
    attributes = AttributesField()
    lineage = serializers.CharField(help_text="Names the track that this one is a copy of, if any.")
    conflict_of = serializers.CharField(help_text="The key of the track that this one is a rival of, if any.")
    sides = sides_field()
    keyframes = KeyframeSerializer(many=True)


class TrackQuerySerializer(serializers.Serializer):
    after = serializers.RegexField(
        r"^[0-9]{1,9}-[0-9]{1,18}$", required=False, help_text="The last page's `next`."
    )
    limit = whole_number_field(
        min_value=1,
        max_value=PAGE_KEYFRAMES,
        required=False,
        help_text="End the page after this many keyframes.",
    )
    since = whole_number_field(required=False, help_text="Only what changed after this revision.")
    client = serializers.CharField(
        required=False, help_text="With `since`, leave out this client's own edits."
    )


class TrackPageSerializer(serializers.Serializer):
    tracks = TrackSerializer(many=True)
    deleted = serializers.ListField(child=serializers.CharField())
    next = serializers.CharField(allow_null=True)
    complete_until = serializers.IntegerField(help_text="No track on a later page begins before this frame.")


class ConflictSerializer(serializers.Serializer):
    key = serializers.CharField()
    conflict_of = serializers.CharField()


class EditResultSerializer(serializers.Serializer):
    revision = serializers.IntegerField()
    state = serializers.CharField()
    conflicts = ConflictSerializer(many=True)
    unlisted_taxa = serializers.ListField(child=serializers.IntegerField(), help_text="Those left out.")


class SharingSerializer(serializers.Serializer):
    shared = serializers.BooleanField()


MAX_WINDOW_FRAMES = 1000


class WindowQuerySerializer(serializers.Serializer):
    start = whole_number_field(default=0)
    stop = whole_number_field(
        required=False, help_text=f"Not included. At most {MAX_WINDOW_FRAMES} frames after start."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        stop = attrs.get("stop", attrs["start"] + 100)
        if not 0 <= stop - attrs["start"] <= MAX_WINDOW_FRAMES:
            raise serializers.ValidationError(
                f"stop must be from 0 to {MAX_WINDOW_FRAMES} frames after start."
            )
        return {**attrs, "stop": stop}


class WindowTrackSerializer(serializers.Serializer):
    key = serializers.CharField()
    number = serializers.IntegerField(required=False, help_text="What people call it.")
    taxon = serializers.CharField(allow_null=True, help_text="The scientific name.")
    attributes = AttributesField(required=False, help_text="Those of the whole fish, if it has any.")
    objects = KeyframeSerializer(many=True, help_text="One for each frame on which the fish is present.")


class WindowSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    stop = serializers.IntegerField()
    tracks = WindowTrackSerializer(many=True)
