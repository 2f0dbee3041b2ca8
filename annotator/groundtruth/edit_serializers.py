"""What an edit may say, and its limits. frontend/src/model/operations.ts checks the same ones."""

import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotator.core.annotation import MAX_VERTICES, Origin
from annotator.core.same_fish import MAX_ANCHOR_BOXES
from annotator.groundtruth.models import MARKINGS, SCOPES

MAX_EDITS = 100
MAX_COORDINATE = 1_000_000
MAX_COUNT = 1_000_000
MAX_ATTRIBUTE_CHARACTERS = 2000
MAX_ATTRIBUTE_DEPTH = 10
MAX_LABEL = 100
MAX_EVENT_FISH = 200
MAX_INTEGER = 2**31 - 1


def whole_number(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(**{"min_value": 0, "max_value": MAX_INTEGER, **options})


@extend_schema_field({"type": "array", "items": {"type": "number"}})
class Coordinates(serializers.Field):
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
class Attributes(serializers.Field):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict) or _depth(data) > MAX_ATTRIBUTE_DEPTH:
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


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def frame_ranges(**options: Any) -> serializers.ListField:
    pair = serializers.ListField(child=whole_number(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, **options)


class Box(Coordinates):
    def to_internal_value(self, data: Any) -> list[float]:
        box = super().to_internal_value(data)
        if len(box) != 4 or min(box[2:]) < 0:
            raise serializers.ValidationError("A box is x, y, w, h, and its size is not negative.")
        return box


class KeyframeSerializer(serializers.Serializer):
    frame = whole_number()
    box = Box(help_text="x, y, w, h. A click has w = h = 0.")
    contour = Coordinates(required=False, allow_null=True, help_text="x1, y1, x2, y2, …")
    outside = serializers.BooleanField(required=False)
    occluded = serializers.BooleanField(required=False)
    origin = serializers.ChoiceField([(o.value, o.name.lower()) for o in Origin], required=False)
    certainty = serializers.FloatField(required=False, allow_null=True)
    count = whole_number(max_value=MAX_COUNT, required=False)
    attributes = Attributes(required=False, allow_null=True)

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
    key = serializers.CharField(max_length=64, trim_whitespace=False)
    delete = serializers.BooleanField(required=False)
    taxon = whole_number(required=False, allow_null=True)
    attributes = Attributes(required=False)
    lineage = serializers.CharField(max_length=100, required=False, allow_blank=True)
    conflict_of = serializers.CharField(
        max_length=64, required=False, allow_blank=True, trim_whitespace=False
    )
    put = KeyframeSerializer(many=True, required=False)
    remove = serializers.ListField(child=whole_number(), required=False)


class AnchorSerializer(serializers.Serializer):
    """A fish, by where it was on some frames."""

    frames = serializers.ListField(child=whole_number(), min_length=1, max_length=MAX_ANCHOR_BOXES)
    boxes = serializers.ListField(
        child=Box(), max_length=MAX_ANCHOR_BOXES, help_text="x, y, w, h on each frame."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs["frames"]) != len(attrs["boxes"]):
            raise serializers.ValidationError("Give one box for each frame.")
        return attrs


class MarkedEventSerializer(serializers.Serializer):
    key = serializers.CharField(max_length=64, trim_whitespace=False)
    start = whole_number()
    stop = whole_number(help_text="The frame after its last.")
    label = serializers.CharField(max_length=MAX_LABEL)  # type: ignore[assignment]
    fish = serializers.ListField(child=AnchorSerializer(), max_length=MAX_EVENT_FISH)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["stop"] <= attrs["start"]:
            raise serializers.ValidationError("An event stops after it starts.")
        return attrs


class EditSerializer(serializers.Serializer):
    sequence = whole_number(min_value=1)
    base_revision = whole_number()
    tracks = TrackEditSerializer(many=True, required=False)
    cover = frame_ranges(required=False)
    uncover = frame_ranges(required=False)
    marking = serializers.ChoiceField(MARKINGS, required=False, help_text="How its author works.")
    scope = serializers.ChoiceField(SCOPES, required=False)
    scope_taxa = serializers.ListField(child=whole_number(), required=False)
    put_events = MarkedEventSerializer(many=True, required=False)
    remove_events = serializers.ListField(
        child=serializers.CharField(max_length=64, trim_whitespace=False), required=False
    )


class EditBatchSerializer(serializers.Serializer):
    client = serializers.CharField(max_length=64)
    edits = serializers.ListField(child=EditSerializer(), max_length=MAX_EDITS)
