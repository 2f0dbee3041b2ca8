"""The API for deployments, with their cameras, recordings and periods."""

from django.db import transaction
from django.db.models import Min, Prefetch, QuerySet
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.core.errors import InputError
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.videos import metadata, periods, placement
from annotator.videos.access import get_camera, get_deployment, get_period, role_for_method
from annotator.videos.models import Camera, Deployment, Period, Recording, Video
from annotator.videos.selectors import cameras_in_use


class DeploymentSerializer(serializers.ModelSerializer):
    columns = serializers.DictField(
        child=serializers.CharField(allow_blank=True, max_length=10_000),
        required=False,
        help_text="The other columns of its table.",
    )

    class Meta:
        model = Deployment
        fields = [
            *("id", "name", "site", "camera", "latitude", "longitude", "depth"),
            *("started_at", "time_zone", "columns"),
        ]

    def validate_columns(self, columns: dict[str, str]) -> dict[str, str]:
        if not all(0 < len(name) <= 200 and name.isprintable() for name in columns):
            raise serializers.ValidationError("A column's name must be plain text of at most 200 characters.")
        return columns


class PeriodSerializer(serializers.ModelSerializer):
    class Meta:
        model = Period
        read_only_fields = ["id", "deployment", "number"]
        fields = ["name", "start", "end", *read_only_fields]
        validators: list[object] = []  # the service checks the name


class RecordingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Recording
        fields = read_only_fields = ["id", "name", "videos"]


class CameraSerializer(serializers.ModelSerializer):
    recordings = RecordingSerializer(many=True, read_only=True)

    class Meta:
        model = Camera
        read_only_fields = ["id", "deployment", "recordings"]
        fields = ["name", "counted", *read_only_fields]
        validators: list[object] = []  # the service checks the name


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
        return get_deployment(self.request.user, self.kwargs["deployment_id"], role_for_method(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Deployment)
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        metadata.save_deployment(serializer.instance)

    def perform_destroy(self, instance: Deployment) -> None:
        metadata.delete_deployment(instance)


class PeriodListView(generics.ListCreateAPIView):
    serializer_class = PeriodSerializer
    queryset = Period.objects.none()

    def get_queryset(self) -> QuerySet[Period]:
        return get_deployment(self.request.user, self.kwargs["deployment_id"], Role.ANNOTATOR).periods.all()

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        self.deployment = get_deployment(request.user, self.kwargs["deployment_id"], Role.ADMIN)
        return super().create(request)

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        period = Period(deployment=self.deployment, **serializer.validated_data)
        serializer.instance = periods.save_period(period)


class PeriodDetailView(generics.RetrieveUpdateDestroyAPIView):
    serializer_class = PeriodSerializer
    queryset = Period.objects.none()
    http_method_names = ["get", "patch", "delete"]

    def get_object(self) -> Period:
        return get_period(self.request.user, self.kwargs["period_id"], role_for_method(self.request))

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        assert isinstance(serializer.instance, Period)
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        periods.save_period(serializer.instance)

    def perform_destroy(self, instance: Period) -> None:
        periods.delete_period(instance)


def _with_recordings(cameras: QuerySet[Camera]) -> QuerySet[Camera]:
    """Each camera with its recordings and their videos, in order of time."""
    videos = Video.objects.order_by("offset", "name").only("recording")
    recordings = Recording.objects.filter(videos__deleted=False).annotate(start=Min("videos__offset"))
    return cameras.prefetch_related(
        Prefetch("recordings", recordings.order_by("start", "pk")), Prefetch("recordings__videos", videos)
    )


class CameraListView(generics.ListAPIView):
    serializer_class = CameraSerializer
    queryset = Camera.objects.none()

    def get_queryset(self) -> QuerySet[Camera]:
        deployment = get_deployment(self.request.user, self.kwargs["deployment_id"], Role.ANNOTATOR)
        return _with_recordings(cameras_in_use().filter(deployment=deployment))


class CameraDetailView(generics.RetrieveUpdateAPIView):
    serializer_class = CameraSerializer
    queryset = Camera.objects.none()
    http_method_names = ["get", "patch"]

    def get_object(self) -> Camera:
        camera = get_camera(self.request.user, self.kwargs["camera_id"], role_for_method(self.request))
        return _with_recordings(Camera.objects.all()).get(pk=camera.pk)

    @transaction.atomic
    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        camera, given = serializer.instance, serializer.validated_data
        assert isinstance(camera, Camera)
        if camera.counted and given.get("counted") is False:
            raise InputError("One camera is always counted. Set counted on the other camera instead.")
        if "name" in given:
            placement.rename_camera(camera, given["name"])
        if given.get("counted"):
            placement.set_counted_camera(camera)
        serializer.instance = self.get_object()
