"""The API for videos and deployments, and for a video's files and frames."""

from functools import cached_property

import numpy as np
from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core.survey.dates import FileDate
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.videos import metadata
from annotator.videos.access import get_video, role_for_method
from annotator.videos.files import original_path
from annotator.videos.models import Video
from annotator.videos.selectors import search_videos, video_dates


class CameraNameField(serializers.CharField):
    def get_attribute(self, instance: Video) -> str:
        return instance.camera.name


class VideoSerializer(serializers.ModelSerializer):
    warnings = serializers.ListField(child=serializers.CharField(), read_only=True)
    camera = CameraNameField(required=False, max_length=200, help_text="Its camera's name.")
    counted = serializers.BooleanField(source="camera.counted", read_only=True)
    date = serializers.SerializerMethodField(help_text="When frame 0 was filmed, in the deployment's zone.")
    date_conflict = serializers.SerializerMethodField(help_text="Whether the camera's clock says otherwise.")

    class Meta:
        model = Video
        read_only_fields = [
            *("id", "project", "state", "error", "warnings", "is_generated", "file_name", "size", "codec"),
            *("width", "height", "pixel_aspect", "frame_count", "playback_rate", "file_rate", "created_at"),
            *("kind", "recording", "counted", "date", "date_conflict"),
        ]
        fields = ["name", "deployment", "camera", "offset", "recorded_at", "frame_rate", *read_only_fields]
        validators: list[object] = []  # the service checks the name, once it has checked the deployment

    @cached_property
    def _dates(self) -> dict[int, FileDate]:
        return {}

    def _date(self, video: Video) -> FileDate:
        """A date depends on the deployment's other files, so a list works them all out once."""
        if video.pk not in self._dates:
            self._dates.update(video_dates(video.project if self.parent else video.deployment))
        return self._dates.get(video.pk) or FileDate()

    def get_date(self, video: Video) -> str | None:
        date = self._date(video)
        if date.when is None or not date.has_time:
            return date.day or None
        return (date.when if video.deployment.time_zone else date.when.replace(tzinfo=None)).isoformat()

    def get_date_conflict(self, video: Video) -> bool:
        return self._date(video).conflict


@extend_schema(parameters=[OpenApiParameter("q", str, description="Words in the name, site or camera.")])
class VideoListView(generics.ListAPIView):
    serializer_class = VideoSerializer
    queryset = Video.objects.none()

    def get_queryset(self) -> QuerySet[Video]:
        project = get_project(self.request.user, self.kwargs["project_id"], Role.ANNOTATOR)
        return search_videos(project, self.request.query_params.get("q", ""))


class VideoDetailView(generics.RetrieveUpdateAPIView):
    serializer_class = VideoSerializer
    queryset = Video.objects.none()

    def get_object(self) -> Video:
        return get_video(self.request.user, self.kwargs["video_id"], role_for_method(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Video)
        metadata.edit_video(serializer.instance, **serializer.validated_data)


def _serve_derived(request: Request, file: FieldFile, content_type: str) -> HttpResponseBase:
    if not file or not file.storage.exists(str(file.name)):
        raise Http404("The video is not ready.")
    return send_file(request, local_path(str(file.name)), content_type)


class VideoThumbnailView(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        return _serve_derived(request, get_video(request.user, video_id).thumbnail, "image/jpeg")


class VideoOriginalView(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        """The file as it was added, under the name that it had."""
        video = get_video(request.user, video_id)
        return send_file(request, original_path(video), save_as=video.file_name)


class TimesSerializer(serializers.Serializer):
    times = serializers.ListField(child=serializers.FloatField())


class FrameTimesView(APIView):
    @extend_schema(responses=TimesSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The true time of every frame, in seconds from frame 0."""
        clock = get_video(request.user, video_id).clock
        return Response({"times": clock.seconds(np.arange(clock.frame_count)).round(6).tolist()})
