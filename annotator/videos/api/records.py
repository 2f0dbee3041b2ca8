"""Videos and deployments as JSON."""

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.videos import metadata
from annotator.videos.access import get_deployment, get_video
from annotator.videos.models import Deployment, Video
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


def _role(request: Request) -> Role:
    return Role.ANNOTATOR if request.method in SAFE_METHODS else Role.ADMIN


@extend_schema(parameters=[OpenApiParameter("q", str, description="Words in the name, site or camera.")])
class Videos(generics.ListAPIView):
    serializer_class = VideoSerializer
    queryset = Video.objects.none()

    def get_queryset(self) -> QuerySet[Video]:
        project = get_project(self.request.user, self.kwargs["project_id"], Role.ANNOTATOR)
        return search_videos(project, self.request.query_params.get("q", ""))


class OneVideo(generics.RetrieveUpdateAPIView):
    serializer_class = VideoSerializer
    queryset = Video.objects.none()

    def get_object(self) -> Video:
        return get_video(self.request.user, self.kwargs["video_id"], _role(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Video)
        metadata.edit_video(serializer.instance, **serializer.validated_data)


class Deployments(generics.ListCreateAPIView):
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


class OneDeployment(generics.RetrieveUpdateDestroyAPIView):
    serializer_class = DeploymentSerializer
    queryset = Deployment.objects.none()
    http_method_names = ["get", "patch", "delete"]

    def get_object(self) -> Deployment:
        return get_deployment(self.request.user, self.kwargs["deployment_id"], _role(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Deployment)
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        metadata.save_deployment(serializer.instance)

    def perform_destroy(self, instance: Deployment) -> None:
        metadata.delete_deployment(instance)
