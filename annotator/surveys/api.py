"""The editor's route to a deployment's periods, which it sees through the frames of one video."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.groundtruth.serializers import PeriodSwapSerializer
from annotator.surveys.services import swap_period_from_video
from annotator.videos.access import get_video
from annotator.videos.windows import PERIOD_SETTER, video_periods


class VideoPeriodSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True)
    start = serializers.FloatField(allow_null=True, help_text="Seconds on the deployment's clock.")
    end = serializers.FloatField(allow_null=True)
    frames = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="Its frames in this video, as one [start, stop) pair or none.",
    )


class VideoPeriodsSerializer(serializers.Serializer):
    unsorted = serializers.BooleanField(help_text="An unsorted video has no periods, nor has an image set.")
    counted = serializers.BooleanField(help_text="Whether the video is of the counted camera.")
    offset = serializers.FloatField(help_text="Seconds on the deployment's clock at frame 0.")
    periods = VideoPeriodSerializer(many=True)


class VideoPeriodsView(APIView):
    @extend_schema(responses=VideoPeriodsSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The periods of the video's deployment, each with its frames in this video."""
        return Response(video_periods(get_video(request.user, video_id)))

    @extend_schema(request=PeriodSwapSerializer, responses=VideoPeriodsSerializer)
    def post(self, request: Request, video_id: int) -> Response:
        """Add, move or remove one period. It is refused if somebody has changed the periods meanwhile."""
        video = get_video(request.user, video_id, PERIOD_SETTER)
        swap_period_from_video(video, validate_request(PeriodSwapSerializer, request.data))
        return Response(video_periods(video))
