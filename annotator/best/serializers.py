from rest_framework import serializers

from annotator.best.models import BestGroundTruth, BestTrack


def _spans(meaning: str) -> serializers.ListField:
    pair = serializers.ListField(child=serializers.IntegerField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, help_text=f"{meaning}, as [start, stop) pairs.")


class BestInputSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    author = serializers.IntegerField(allow_null=True)
    revision = serializers.IntegerField(help_text="The submitted revision that was used.")
    gold = serializers.BooleanField()


class BestGroundTruthSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField()
    inputs = BestInputSerializer(many=True)
    coverage = _spans("The frames that anybody looked at")
    scope_taxa = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = BestGroundTruth
        fields = read_only_fields = [
            *("id", "video", "version", "frozen", "method", "inputs", "coverage", "scope", "scope_taxa"),
            *("people", "track_count", "object_count", "agreement", "created_at"),
        ]


class BestSourceSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    track = serializers.CharField(help_text="The track's key in that ground truth.")
    taxon = serializers.IntegerField(allow_null=True, help_text="What its author called the fish.")


class BestTrackSerializer(serializers.ModelSerializer):
    spans = _spans("The frames that the fish is on")
    disputed = _spans("Those on which somebody who looked did not mark it")
    sources = BestSourceSerializer(many=True)

    class Meta:
        model = BestTrack
        fields = read_only_fields = ["id", "key", "taxon", "taxon_share", "spans", "disputed", "sources"]


class BestObjectSerializer(serializers.Serializer):
    track = serializers.CharField(help_text="The best track's key.")
    taxon = serializers.IntegerField(allow_null=True)
    frame = serializers.IntegerField()
    box = serializers.ListField(child=serializers.FloatField(), help_text="x, y, w, h")
    contour = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), allow_null=True
    )
    occluded = serializers.BooleanField()
    count = serializers.IntegerField()
    support = serializers.IntegerField(help_text="People who marked it.")
    looked = serializers.IntegerField(help_text="People who looked at this frame for such a fish.")
    confidence = serializers.FloatField(help_text="The share of the deciding vote.")
    sources = BestSourceSerializer(many=True)


class BestWindowSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    stop = serializers.IntegerField(help_text="Where to go on from. A window that is too full ends early.")
    objects = BestObjectSerializer(many=True)


class BestWindowQuerySerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)
    stop = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=2**31 - 1)
