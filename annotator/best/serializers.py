from rest_framework import serializers

from annotator.best.models import BestGroundTruth, BestTrack
from annotator.groundtruth.edit_serializers import KeyframeSerializer
from annotator.groundtruth.windows import WindowSerializer, WindowTrackSerializer


def _spans(meaning: str) -> serializers.ListField:
    pair = serializers.ListField(child=serializers.IntegerField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, help_text=f"{meaning}, as [start, stop) pairs.")


class BestInputSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    author = serializers.IntegerField(allow_null=True)
    revision = serializers.IntegerField(help_text="The submitted revision that was used.")
    gold = serializers.BooleanField()


class BestReviewSerializer(serializers.Serializer):
    rulings = serializers.ListField(child=serializers.IntegerField(), default=list)
    gold = serializers.ListField(child=serializers.IntegerField(), default=list, help_text="Gold stretches.")


class BestGroundTruthSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField()
    inputs = BestInputSerializer(many=True)
    review = BestReviewSerializer()
    coverage = _spans("The frames on which somebody marked every fish")
    watched_only = _spans("The other frames that somebody watched")
    unsettled = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField(allow_null=True)),
        help_text="Each MaxN that open disputes could change: its taxon, its least and its most.",
    )
    scope_taxa = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = BestGroundTruth
        fields = read_only_fields = [
            *("id", "video", "version", "frozen", "method", "inputs", "coverage", "scope", "scope_taxa"),
            *("watched_only", "unsettled", "review", "people", "track_count", "object_count"),
            *("agreement", "created_at"),
        ]


class BestSourceSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    track = serializers.CharField(help_text="The track's key in that ground truth.")
    taxon = serializers.IntegerField(allow_null=True, help_text="What its author called the fish.")


class BestTrackSerializer(serializers.ModelSerializer):
    key = serializers.CharField()
    spans = _spans("The frames that the fish is on")
    fields_differ = _spans("Those on which people's counts, occlusion or attributes differ")
    disputed = _spans("Those on which somebody who looked did not mark it, and no expert has ruled")
    ruled = _spans("Those on which an expert ruled on it")
    sources = BestSourceSerializer(many=True)

    class Meta:
        model = BestTrack
        fields = read_only_fields = [
            *("id", "key", "taxon", "taxon_share"),
            *("spans", "disputed", "ruled", "fields_differ", "sources"),
        ]


class BestObjectSerializer(KeyframeSerializer):
    support = serializers.IntegerField(help_text="People who marked it.")
    looked = serializers.IntegerField(help_text="People who looked at this frame for such a fish.")
    confidence = serializers.FloatField(help_text="The share of the deciding vote.")
    ruled = serializers.BooleanField(help_text="Whether an expert ruled on it.")
    sources = BestSourceSerializer(many=True)


class BestWindowTrackSerializer(WindowTrackSerializer):
    objects = BestObjectSerializer(many=True)


class BestWindowSerializer(WindowSerializer):
    tracks = BestWindowTrackSerializer(many=True)
