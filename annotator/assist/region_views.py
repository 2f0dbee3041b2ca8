"""The screen on which regions to ignore are drawn, and its API."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.assist import regions
from annotator.assist.access import PROJECT_ROLE, get_playable_video
from annotator.common.api import validate_request
from annotator.groundtruth.serializers import CoordinatesField, whole_number_field
from annotator.jobs.api import JobSerializer
from annotator.projects.access import signed_in_user
from annotator.videos.access import get_video
from annotator.videos.selectors import video_player_props

MAX_REGIONS = 50
MAX_CORNERS = 200
MAX_OTHER_CAMERAS = 10_000


@require_GET
def regions_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_playable_video(request.user, video_id, PROJECT_ROLE)
    own, others = regions.list_sharers(video)
    props = {
        "video": video_player_props(video),
        "backUrl": reverse("videos:detail", args=[video.pk]),
        "regions": regions.regions_of(video),
        "own": asdict(own),
        "others": [asdict(each) for each in others],
    }
    return render(request, "assist/regions.html", {"video": video, "props": props})


class RegionField(CoordinatesField):
    def to_internal_value(self, data: Any) -> list[float]:
        numbers = super().to_internal_value(data)
        if len(numbers) % 2 or not 3 <= len(numbers) // 2 <= MAX_CORNERS:
            raise serializers.ValidationError(f"A region has 3 to {MAX_CORNERS} corners, each an x and a y.")
        if not all(0 <= number <= 1 for number in numbers):
            raise serializers.ValidationError("Give corners as shares of the picture, from 0 to 1.")
        return numbers


class IgnoredRegionsSerializer(serializers.Serializer):
    regions = serializers.ListField(child=RegionField(), max_length=MAX_REGIONS)
    before = serializers.ListField(
        child=RegionField(), max_length=MAX_REGIONS, required=False, write_only=True
    )
    also = serializers.ListField(
        child=whole_number_field(), max_length=MAX_OTHER_CAMERAS, required=False, write_only=True
    )
    job = JobSerializer(read_only=True, allow_null=True)


class IgnoredRegionsView(APIView):
    @extend_schema(responses=IgnoredRegionsSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The parts of this video's picture in which no detector proposes fish."""
        video = get_video(request.user, video_id, PROJECT_ROLE)
        found = {"regions": regions.regions_of(video), "job": regions.applying_job(video)}
        return Response(IgnoredRegionsSerializer(found).data)

    @extend_schema(request=IgnoredRegionsSerializer, responses=IgnoredRegionsSerializer)
    def put(self, request: Request, video_id: int) -> Response:
        """Replace the regions of this video's camera, and of the cameras of the videos in `also`."""
        video = get_video(request.user, video_id, PROJECT_ROLE)
        asked = validate_request(IgnoredRegionsSerializer, request.data)
        job = regions.save_regions(video, signed_in_user(request), **asked)
        return Response(IgnoredRegionsSerializer({"regions": asked["regions"], "job": job}).data)
