from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.assist.serializers import VideoFrameField
from annotator.common.api import validate_request
from annotator.core.appearance.naming import Suggestion
from annotator.groundtruth.access import get_own_ground_truth
from annotator.groundtruth.serializers import CoordinatesField, key_field, whole_number_field
from annotator.naming import access, services
from annotator.projects.access import signed_in_user

MAX_RECENT = 30


class NamedMarkSerializer(serializers.Serializer):
    key = key_field(help_text="The track's. A proposal's is its lineage.")
    lineage = serializers.CharField(max_length=100, allow_blank=True, default="")
    taxon = whole_number_field(allow_null=True, default=None, help_text="Null if it is unnamed or deleted.")
    frame = VideoFrameField()
    box = CoordinatesField(help_text="x, y, w, h on that frame. A dot's w and h are 0.")

    def validate_box(self, box: list[float]) -> list[float]:
        if len(box) != 4 or min(box[2:]) < 0:
            raise serializers.ValidationError("A box is x, y, w, h, and its size is not negative.")
        return box


class NameQuestionSerializer(serializers.Serializer):
    fish = NamedMarkSerializer(
        allow_null=True, help_text="The one to name. With null, `recent` is only learnt."
    )
    recent = serializers.ListField(
        child=NamedMarkSerializer(),
        max_length=MAX_RECENT,
        default=list,
        help_text="Fish of this ground truth whose names have lately changed, saved or not, oldest first.",
    )
    skip_unlisted_taxa = serializers.BooleanField(
        default=False, help_text="Take a species that has left the list as no name, instead of refusing it."
    )


class SuggestedNameSerializer(serializers.Serializer):
    taxon = serializers.IntegerField()
    name = serializers.CharField()
    chance = serializers.FloatField()


class NameSuggestionsSerializer(serializers.Serializer):
    allowed = serializers.BooleanField(help_text="False while you have a blind task on the video.")
    names = SuggestedNameSerializer(many=True, help_text="Up to three, the likeliest first.")
    unfamiliar = serializers.BooleanField(help_text="Whether the fish is like nothing named so far.")


class NamesPreparedSerializer(serializers.Serializer):
    allowed = serializers.BooleanField()


class SuggestionsView(APIView):
    @extend_schema(request=NameQuestionSerializer, responses=NameSuggestionsSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """The likeliest species of a proposal, a box or a dot in this ground truth of yours."""
        user = signed_in_user(request)
        ground_truth = get_own_ground_truth(user, ground_truth_id)
        video = ground_truth.video
        asked = validate_request(NameQuestionSerializer, request.data, video=video)
        allowed = access.may_get_suggestions(user, ground_truth)
        found = services.suggest_for_fish(user, ground_truth, **asked) if allowed else Suggestion[int]()
        listed = dict(video.project.taxa.filter(pk__in=found.names).values_list("pk", "name"))
        names: list[dict[str, Any]] = [
            {"taxon": taxon, "name": listed[taxon], "chance": round(chance, 3)}
            for taxon, chance in zip(found.names, found.chances, strict=True)
            if taxon in listed
        ]
        return Response({"allowed": allowed, "names": names, "unfamiliar": found.unfamiliar})


class PrepareView(APIView):
    @extend_schema(request=None, responses=NamesPreparedSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Have the project's named fish and this video's proposals described, where they are not yet."""
        user = signed_in_user(request)
        ground_truth = get_own_ground_truth(user, ground_truth_id)
        if allowed := access.may_get_suggestions(user, ground_truth):
            services.prepare_suggestions(ground_truth.video.project, [ground_truth.video])
        return Response({"allowed": allowed})
