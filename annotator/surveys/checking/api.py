from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import get_video_to_judge
from annotator.comments.models import MAX_COMMENT
from annotator.common.api import validate_request
from annotator.core.annotation import MAX_COUNT
from annotator.core.attributes import MAX_CHOICES
from annotator.core.survey.checks import CheckVerdict
from annotator.groundtruth.rows import MAX_INTEGER
from annotator.groundtruth.serializers import (
    MAX_ATTRIBUTE_CHARACTERS,
    BoxField,
    whole_number_field,
)
from annotator.projects.access import signed_in_user
from annotator.surveys.checking import services
from annotator.surveys.checking.frames import read_maxn_frames

MAX_CORRECTIONS = 300
FRAME_STATUSES = ["open", "changed since", "merging", *(verdict.value for verdict in CheckVerdict)]


class SampleQuerySerializer(serializers.Serializer):
    period = serializers.CharField(required=False, help_text="A period's id. The first if left out.")
    video = serializers.CharField(required=False, help_text="A video's id, to take only its share.")


class PersonsMarkSerializer(serializers.Serializer):
    author = serializers.CharField()
    number = serializers.IntegerField(allow_null=True, help_text="The fish's number in their editor.")


class CountedFishSerializer(serializers.Serializer):
    box = BoxField()
    taxon = serializers.IntegerField(allow_null=True)
    stage = serializers.CharField(help_text="The stored value of its life stage. Empty if it has none.")
    count = serializers.IntegerField()
    marks = PersonsMarkSerializer(many=True, help_text="Empty if an expert added it.")


class MaxNValueSerializer(serializers.Serializer):
    stage = serializers.CharField(allow_null=True, help_text="Null is all stages together.")
    maxn = serializers.IntegerField()


class ThreadEntrySerializer(serializers.Serializer):
    author = serializers.CharField()
    text = serializers.CharField()


class MaxNFrameSerializer(serializers.Serializer):
    video = serializers.IntegerField()
    frame = serializers.IntegerField()
    taxon = serializers.IntegerField(allow_null=True)
    seconds = serializers.FloatField(help_text="From the start of the sample.")
    time = serializers.CharField(help_text="The same, as a clock shows it.")
    values = MaxNValueSerializer(many=True, help_text="The MaxN values that rest on this frame.")
    status = serializers.ChoiceField(FRAME_STATUSES)
    checker = serializers.CharField()
    own_work = serializers.BooleanField(help_text="The caller alone marked these, and so cannot check them.")
    own_import = serializers.BooleanField(help_text="That is because they were imported under their name.")
    thread = ThreadEntrySerializer(many=True, help_text="If it was sent back, the note and its replies.")
    answered = serializers.BooleanField(help_text="It was sent back, and is now for a checker again.")
    fish = CountedFishSerializer(many=True)
    others = CountedFishSerializer(many=True, help_text="The frame's fish of other taxa.")


class MaxNFramesSerializer(serializers.Serializer):
    frames = MaxNFrameSerializer(many=True, help_text="In order of time.")
    videos = serializers.ListField(child=serializers.JSONField(), help_text="As the player takes them.")
    without_footage = serializers.IntegerField(
        help_text="MaxN frames that cannot be shown, and are left out."
    )
    merging = serializers.BooleanField(help_text="Whether the frames may be about to change.")


class FishCorrectionSerializer(serializers.Serializer):
    box = BoxField(help_text="Exactly as it was given, unless the fish is added.")
    added = serializers.BooleanField()
    taxon = whole_number_field(allow_null=True)
    stage = serializers.CharField(
        allow_blank=True, max_length=MAX_ATTRIBUTE_CHARACTERS, trim_whitespace=False
    )
    count = whole_number_field(max_value=MAX_COUNT, help_text="0 says that it is not a fish.")

    def validate(self, attrs: dict[str, Any]) -> services.FishCorrection:
        return services.FishCorrection(**attrs)


class CheckerNoteSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_COMMENT)
    frame = whole_number_field()
    box = BoxField(required=False, help_text="A fish's, or a place. Without it the note is on the frame.")

    def validate(self, attrs: dict[str, Any]) -> services.CheckerNote:
        return services.CheckerNote(**attrs)


class NewCheckSerializer(serializers.Serializer):
    key = serializers.SlugField(max_length=64, help_text="Make one up. Sending it again changes nothing.")
    frame = whole_number_field()
    taxon = whole_number_field(allow_null=True)
    seen = serializers.DictField(
        child=whole_number_field(), help_text="The fish that were shown, by the stored value of their stage."
    )
    corrections = serializers.ListField(
        child=FishCorrectionSerializer(), required=False, max_length=MAX_CORRECTIONS
    )
    note = CheckerNoteSerializer(required=False, help_text="Sends the work back to those who counted.")

    def validate_seen(self, seen: dict[str, int]) -> dict[str, int]:
        if len(seen) > 2 * MAX_CHOICES or sum(seen.values()) > MAX_INTEGER or "\0" in "".join(seen):
            raise serializers.ValidationError("No frame has such fish.")
        return seen

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("corrections") and "note" in attrs:
            raise serializers.ValidationError("Give corrections or a note, and not both.")
        return attrs


class MaxNFramesView(APIView):
    @extend_schema(parameters=[SampleQuerySerializer], responses=MaxNFramesSerializer)
    def get(self, request: Request, deployment_id: int) -> Response:
        """The frames on which a sample has a MaxN, of a species or of one of its life stages."""
        return Response(read_maxn_frames(signed_in_user(request), deployment_id, request.query_params))


class CheckListView(APIView):
    @extend_schema(request=NewCheckSerializer, responses={204: None})
    def post(self, request: Request, video_id: int) -> Response:
        """Confirm, correct or send back the fish of one taxon on a MaxN frame."""
        user = signed_in_user(request)
        video = get_video_to_judge(user, video_id)
        services.check_frame(video, user, **validate_request(NewCheckSerializer, request.data))
        return Response(status=204)


class CheckDetailView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, video_id: int, check_key: str) -> Response:
        """Take a check back, with its corrections."""
        user = signed_in_user(request)
        services.withdraw_check(get_video_to_judge(user, video_id), user, check_key)
        return Response(status=204)
