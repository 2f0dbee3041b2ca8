from typing import Any

from rest_framework import serializers

from annotator.best.models import Dispute, GoldStretch, Ruling, RulingVerdict
from annotator.core.annotation import MAX_COUNT
from annotator.groundtruth.serializers import (
    AttributesField,
    BoxField,
    KeyframeSerializer,
    WindowTrackSerializer,
    frame_ranges_field,
    whole_number_field,
)

MAX_KEYFRAMES = 1000


class DisputeQuerySerializer(serializers.Serializer):
    settled = serializers.BooleanField(
        allow_null=True, default=None, help_text="Only the settled, or only the open. Both if left out."
    )


class DisputeSerializer(serializers.ModelSerializer):
    key = serializers.CharField(help_text="Stays the same from version to version until the marks change.")
    video = serializers.IntegerField(source="best.video_id")
    video_name = serializers.CharField(source="best.video.name")
    severity = serializers.FloatField(help_text="Higher is worse.")
    decides_maxn = serializers.BooleanField(help_text="Whether a MaxN is unsettled until this is ruled on.")
    kept = serializers.BooleanField(help_text="Whether the vote kept the fish on these frames.")
    spans = frame_ranges_field(help_text="The frames in dispute, as [start, stop) pairs.")
    frame = serializers.IntegerField(help_text="A telling frame.")
    box = serializers.ListField(
        child=serializers.FloatField(), help_text="The fish on that frame: x, y, w, h."
    )
    support = serializers.IntegerField(help_text="People who marked it on that frame.")
    looked = serializers.IntegerField(help_text="People who looked at that frame.")
    ruling = serializers.IntegerField(allow_null=True, help_text="The ruling that settles it. Null if open.")

    class Meta:
        model = Dispute
        fields = read_only_fields = [
            *("key", "video", "video_name", "kind", "severity", "decides_maxn", "kept", "spans"),
            *("start", "stop", "frame", "box", "taxon", "support", "looked", "ruling"),
        ]


class PersonsVersionSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    author = serializers.CharField()
    marked = serializers.BooleanField(
        help_text="False: looked at the frames in dispute, and did not mark it."
    )
    taxon = serializers.IntegerField(allow_null=True, help_text="What this person called the fish.")
    own_peak = serializers.ListField(
        child=serializers.IntegerField(),
        allow_null=True,
        help_text="If they mark single frames: their MaxN of this species, and its frame.",
    )
    tracks = WindowTrackSerializer(many=True, help_text="As submitted.")


class DisputeDetailSerializer(serializers.Serializer):
    dispute = DisputeSerializer()
    fused = WindowTrackSerializer(help_text="The whole fish before any ruling, voted-down frames included.")
    people = PersonsVersionSerializer(many=True)


class RulingSerializer(serializers.ModelSerializer):
    expert = serializers.CharField(source="expert.label")
    summary = serializers.CharField(help_text="What it did, if the verdict alone does not say.")
    dispute = serializers.CharField(help_text="The key of the dispute that it answered, if any.")
    box = serializers.ListField(child=serializers.FloatField(), help_text="The fish on `frame`.")

    class Meta:
        model = Ruling
        fields = read_only_fields = [
            *("id", "video", "verdict", "dispute", "start", "stop", "frame", "box", "taxon"),
            *("summary", "expert", "created_at"),
        ]


class NewRulingSerializer(serializers.Serializer):
    """Name the fish by `dispute`, or by `frame` and `box`. An edit with neither adds a fish."""

    verdict = serializers.ChoiceField(RulingVerdict.choices)
    dispute = serializers.CharField(required=False, max_length=32, help_text="A dispute's key.")
    frame = whole_number_field(required=False)
    box = BoxField(required=False, help_text="Where the current version has the fish on `frame`.")
    start = whole_number_field(required=False, help_text="Rule on the fish from this frame only.")
    stop = whole_number_field(
        required=False, help_text="Rule on the fish up to, but not including, this frame."
    )
    taxon = whole_number_field(
        required=False, allow_null=True, help_text="To rename, or with an edit. Null takes the name away."
    )
    keyframes = serializers.ListField(
        child=KeyframeSerializer(),
        required=False,
        min_length=1,
        max_length=MAX_KEYFRAMES,
        help_text="To edit: interpolated from the first to the last. Other frames keep their shapes.",
    )
    ground_truth = whole_number_field(
        required=False, help_text="To edit: take this person's version of a dispute."
    )

    count = whole_number_field(
        required=False, min_value=1, max_value=MAX_COUNT, help_text="To correct: how many fish it stands for."
    )
    occluded = serializers.BooleanField(required=False, help_text="To correct: whether it is partly hidden.")
    attributes = AttributesField(
        required=False, help_text="To correct those of the whole fish. Null removes one."
    )
    object_attributes = AttributesField(required=False, help_text="The same for those of its objects.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        verdict = attrs["verdict"]
        if ("frame" in attrs) != ("box" in attrs):
            raise serializers.ValidationError("Give frame and box together.")
        if not attrs.keys() & {"dispute", "frame", "keyframes"}:
            raise serializers.ValidationError("Say which fish: give a dispute, or a frame and a box.")
        if len(attrs.keys() & {"keyframes", "ground_truth"}) != (verdict == RulingVerdict.EDIT):
            raise serializers.ValidationError("An edit, and only an edit, takes keyframes or a ground_truth.")
        if "ground_truth" in attrs and "dispute" not in attrs:
            raise serializers.ValidationError("A person's version can be taken only in a dispute.")
        corrections = attrs.keys() & {"count", "occluded", "attributes", "object_attributes"}
        if bool(corrections) != (verdict == RulingVerdict.CORRECT):
            raise serializers.ValidationError(
                "A correction, and only that, takes a count, occluded or attributes."
            )
        if verdict == RulingVerdict.RENAME and "taxon" not in attrs:
            raise serializers.ValidationError("To rename a fish, give a taxon.")
        return attrs


class RuledSerializer(serializers.Serializer):
    ruling = RulingSerializer()
    job = serializers.IntegerField(help_text="The job that builds the version with this change.")


class GoldStretchSerializer(serializers.ModelSerializer):
    expert = serializers.CharField(source="expert.label")

    class Meta:
        model = GoldStretch
        fields = read_only_fields = ["id", "video", "ground_truth", "start", "stop", "expert", "created_at"]


class NewGoldStretchSerializer(serializers.Serializer):
    start = whole_number_field()
    stop = whole_number_field(help_text="Not included.")
    despite_disputes = serializers.BooleanField(
        default=False, help_text="Let the vote stand on the open disputes in the stretch."
    )


class OpenDisputesSerializer(serializers.Serializer):
    detail = serializers.CharField()
    disputes = DisputeSerializer(many=True)


class GoldSerializer(serializers.Serializer):
    gold = serializers.BooleanField()
