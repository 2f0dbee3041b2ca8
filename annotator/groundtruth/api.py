from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.groundtruth import access, selectors, services
from annotator.groundtruth.edit_serializers import EditBatchSerializer
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.serializers import (
    EditResultSerializer,
    GroundTruthSerializer,
    SharingSerializer,
    TrackPageSerializer,
    TrackQuerySerializer,
)
from annotator.groundtruth.windows import WindowQuerySerializer, WindowSerializer, read_window
from annotator.projects.access import user_of
from annotator.projects.api_base import validate_request
from annotator.videos.access import get_video


def _summary(request: Request, ground_truth: GroundTruth, code: int = status.HTTP_200_OK) -> Response:
    return Response(GroundTruthSerializer(ground_truth, context={"request": request}).data, code)


class GroundTruths(generics.ListAPIView):
    serializer_class = GroundTruthSerializer
    queryset = GroundTruth.objects.none()

    def get_queryset(self) -> QuerySet[GroundTruth]:
        user = user_of(self.request)
        return access.ground_truths_of(user, get_video(user, self.kwargs["video_id"]))

    @extend_schema(request=None)
    def post(self, request: Request, video_id: int) -> Response:
        """Your own drawn ground truth of this video. It is created if you have none."""
        return _summary(request, services.start(user_of(request), get_video(request.user, video_id)))


class OneGroundTruth(APIView):
    @extend_schema(responses=GroundTruthSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        return _summary(request, access.get_ground_truth(user_of(request), ground_truth_id))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, ground_truth_id: int) -> Response:
        services.delete(access.get_managed_ground_truth(user_of(request), ground_truth_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Tracks(APIView):
    @extend_schema(parameters=[TrackQuerySerializer], responses=TrackPageSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """Whole tracks as keyframes, in order of first frame. Fields at their default are left out."""
        ground_truth = access.get_ground_truth(user_of(request), ground_truth_id)
        return Response(
            selectors.track_page(ground_truth, **validate_request(TrackQuerySerializer, request.query_params))
        )


class Objects(APIView):
    @extend_schema(parameters=[WindowQuerySerializer], responses=WindowSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """Every object in a window of frames, interpolated ones included, to a hundredth of a pixel."""
        ground_truth = access.get_ground_truth(user_of(request), ground_truth_id)
        return Response(
            read_window(ground_truth, **validate_request(WindowQuerySerializer, request.query_params))
        )


class Edits(APIView):
    @extend_schema(request=EditBatchSerializer, responses=EditResultSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Apply all of these edits or none. Sending them again is harmless."""
        ground_truth = access.get_own_ground_truth(user_of(request), ground_truth_id)
        return Response(apply_edits(ground_truth, **validate_request(EditBatchSerializer, request.data)))


class Submit(APIView):
    @extend_schema(request=None, responses=GroundTruthSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Make this revision the one that counts toward the best ground truth."""
        ground_truth = access.get_own_ground_truth(user_of(request), ground_truth_id)
        services.submit(ground_truth)
        return _summary(request, ground_truth)


class Share(APIView):
    @extend_schema(request=SharingSerializer, responses=GroundTruthSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Let the project's annotators see, overlay and fork it, or stop that."""
        ground_truth = access.get_managed_ground_truth(user_of(request), ground_truth_id)
        services.share(ground_truth, **validate_request(SharingSerializer, request.data))
        return _summary(request, ground_truth)


class Fork(APIView):
    @extend_schema(request=None, responses={201: GroundTruthSerializer})
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Make your own copy, as a draft."""
        source = access.get_ground_truth(user_of(request), ground_truth_id)
        return _summary(request, services.fork(source, user_of(request)), status.HTTP_201_CREATED)
