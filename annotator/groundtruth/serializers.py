"""What the API answers. edit_serializers.py has what an edit may say."""

from rest_framework import serializers

from annotator.groundtruth.access import may_edit
from annotator.groundtruth.edit_serializers import Attributes, KeyframeSerializer, frame_ranges, whole_number
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.selectors import PAGE_KEYFRAMES


class GroundTruthSerializer(serializers.ModelSerializer):
    author_label = serializers.CharField(read_only=True)
    state = serializers.CharField(read_only=True, help_text="draft or submitted")
    frame_count = serializers.IntegerField(source="video.frame_count", read_only=True)
    editable = serializers.SerializerMethodField()
    coverage = frame_ranges(read_only=True, help_text="The frames looked at, as [start, stop) pairs.")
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
            *("marking", "task_start", "task_stop", "created_at", "updated_at"),
        ]

    def get_editable(self, ground_truth: GroundTruth) -> bool:
        return may_edit(self.context["request"].user, ground_truth)


class TrackSerializer(serializers.Serializer):
    key = serializers.CharField()
    taxon = serializers.IntegerField(allow_null=True)
    attributes = Attributes()
    lineage = serializers.CharField(help_text="Names the track that this one is a copy of, if any.")
    conflict_of = serializers.CharField(help_text="The key of the track that this one is a rival of, if any.")
    keyframes = KeyframeSerializer(many=True)


class TrackQuerySerializer(serializers.Serializer):
    after = serializers.RegexField(
        r"^[0-9]{1,9}-[0-9]{1,18}$", required=False, help_text="The last page's `next`."
    )
    limit = whole_number(
        min_value=1,
        max_value=PAGE_KEYFRAMES,
        required=False,
        help_text="End the page after this many keyframes.",
    )
    since = whole_number(required=False, help_text="Only what changed after this revision.")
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


class SharingSerializer(serializers.Serializer):
    shared = serializers.BooleanField()
