"""The API for videos and deployments, and for a video's files and frames."""

import numpy as np
from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.videos import files, metadata
from annotator.videos.access import get_deployment, get_video
from annotator.videos.files import original_path
from annotator.videos.models import Deployment, Video
from annotator.videos.playback_api import FRAMES_PARAMETER, require_same_numbering
from annotator.videos.selectors import search_videos


class VideoSerializer(serializers.ModelSerializer):
    warnings = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Video
        read_only_fields = [
            *("id", "project", "state", "error", "warnings", "is_generated", "file_name", "size", "codec"),
            *("width", "height", "pixel_aspect", "frame_count", "playback_rate", "file_rate", "created_at"),
        ]
        fields = ["name", "deployment", "recorded_at", "frame_rate", *read_only_fields]
        validators: list[object] = []  # the service checks the name, once it has checked the deployment


class DeploymentSerializer(serializers.ModelSerializer):
    class Meta:
        model = Deployment
        fields = ["id", "name", "site", "camera", "latitude", "longitude", "depth"]


def _required_role(request: Request) -> Role:
    return Role.ANNOTATOR if request.method in SAFE_METHODS else Role.ADMIN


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
        return get_video(self.request.user, self.kwargs["video_id"], _required_role(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Video)
        metadata.edit_video(serializer.instance, **serializer.validated_data)


class DeploymentListView(generics.ListCreateAPIView):
    serializer_class = DeploymentSerializer
    queryset = Deployment.objects.none()

    def get_queryset(self) -> QuerySet[Deployment]:
        return get_project(self.request.user, self.kwargs["project_id"], Role.ANNOTATOR).deployments.all()

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        self.project = get_project(request.user, self.kwargs["project_id"], Role.ADMIN)
        return super().create(request)

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        deployment = Deployment(project=self.project, **serializer.validated_data)
        serializer.instance = metadata.save_deployment(deployment)


class DeploymentDetailView(generics.RetrieveUpdateDestroyAPIView):
    serializer_class = DeploymentSerializer
    queryset = Deployment.objects.none()
    http_method_names = ["get", "patch", "delete"]

    def get_object(self) -> Deployment:
        return get_deployment(self.request.user, self.kwargs["deployment_id"], _required_role(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Deployment)
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        metadata.save_deployment(serializer.instance)

    def perform_destroy(self, instance: Deployment) -> None:
        metadata.delete_deployment(instance)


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


class VideoFrameView(APIView):
    @extend_schema(parameters=[FRAMES_PARAMETER], responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, video_id: int, frame: int) -> HttpResponse:
        """One frame of the original, upright and at full size. Frames count from 0."""
        video = get_video(request.user, video_id)
        require_same_numbering(request, video)
        if frame >= video.frame_count:
            raise Http404(f"The video has {video.frame_count} frames.")
        return HttpResponse(files.encode_jpeg(files.read_frame(video, frame)), content_type="image/jpeg")


class TimesSerializer(serializers.Serializer):
    times = serializers.ListField(child=serializers.FloatField())


class FrameTimesView(APIView):
    @extend_schema(responses=TimesSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The true time of every frame, in seconds from frame 0."""
        clock = get_video(request.user, video_id).clock
        return Response({"times": clock.seconds(np.arange(clock.frame_count)).round(6).tolist()})
