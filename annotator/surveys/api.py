"""The editor's route to a deployment's periods, which it sees through the frames of one video."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.core.errors import InputError
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.surveys.services import swap_period
from annotator.videos.access import get_video
from annotator.videos.models import Video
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


class PeriodTimesSerializer(serializers.Serializer):
    start = serializers.FloatField(allow_null=True, help_text="Seconds. Null is no limit.")
    end = serializers.FloatField(allow_null=True)
    frame = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="The seconds count from this frame. Without it they are on the deployment's clock.",
    )


class PeriodSwapSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True, max_length=200)
    before = PeriodTimesSerializer(allow_null=True, help_text="Null adds the period.")
    after = PeriodTimesSerializer(allow_null=True, help_text="Null removes it.")
    known = serializers.IntegerField(min_value=0, help_text="How many periods the sender knows of.")


def _on_deployment_clock(video: Video, times: Mapping[str, Any] | None) -> AnalysedPeriod | None:
    if times is None:
        return None
    origin = 0.0
    if "frame" in times:
        if times["frame"] >= video.frame_count:
            raise InputError(f"{video.name} has no such frame.")
        origin = video.offset + video.clock.seconds(times["frame"])
    start, end = (None if times[edge] is None else origin + times[edge] for edge in ("start", "end"))
    return AnalysedPeriod(start, end)


class VideoPeriodsView(APIView):
    @extend_schema(responses=VideoPeriodsSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The periods of the video's deployment, each with its frames in this video."""
        return Response(video_periods(get_video(request.user, video_id)))

    @extend_schema(request=PeriodSwapSerializer, responses=VideoPeriodsSerializer)
    def post(self, request: Request, video_id: int) -> Response:
        """Add, move or remove one period. It is refused if somebody has changed the periods meanwhile."""
        video = get_video(request.user, video_id, PERIOD_SETTER)
        if not video.frames_are_linked:
            raise InputError(f"{video.name} is an image set, which has no times to set a period by.")
        asked = validate_request(PeriodSwapSerializer, request.data)
        before, after = (_on_deployment_clock(video, asked[side]) for side in ("before", "after"))
        swap_period(video.deployment, asked["name"], before, after, asked["known"])
        return Response(video_periods(video))
