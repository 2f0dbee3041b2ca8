from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.groundtruth import access, selectors, services
from annotator.groundtruth.edits import apply_edits
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.selectors import read_window
from annotator.groundtruth.serializers import (
    EditBatchSerializer,
    EditResultSerializer,
    GroundTruthSerializer,
    SharingSerializer,
    SubmissionSerializer,
    TrackPageSerializer,
    TrackQuerySerializer,
    WindowQuerySerializer,
    WindowSerializer,
)
from annotator.projects.access import signed_in_user
from annotator.videos.access import get_video


def _ground_truth_response(
    request: Request, ground_truth: GroundTruth, code: int = status.HTTP_200_OK
) -> Response:
    return Response(GroundTruthSerializer(ground_truth, context={"request": request}).data, code)


class GroundTruthListView(generics.ListAPIView):
    serializer_class = GroundTruthSerializer
    queryset = GroundTruth.objects.none()

    def get_queryset(self) -> QuerySet[GroundTruth]:
        user = signed_in_user(self.request)
        return access.visible_ground_truths(user, get_video(user, self.kwargs["video_id"]))

    @extend_schema(request=None)
    def post(self, request: Request, video_id: int) -> Response:
        """Your own drawn ground truth of this video. It is created if you have none."""
        return _ground_truth_response(
            request, services.start_ground_truth(signed_in_user(request), get_video(request.user, video_id))
        )


class GroundTruthDetailView(APIView):
    @extend_schema(responses=GroundTruthSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        return _ground_truth_response(
            request, access.get_ground_truth(signed_in_user(request), ground_truth_id)
        )

    @extend_schema(responses={204: None})
    def delete(self, request: Request, ground_truth_id: int) -> Response:
        services.delete_ground_truth(
            access.get_managed_ground_truth(signed_in_user(request), ground_truth_id)
        )
        return Response(status=status.HTTP_204_NO_CONTENT)


class GroundTruthTracksView(APIView):
    @extend_schema(parameters=[TrackQuerySerializer], responses=TrackPageSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """Whole tracks as keyframes, in order of first frame. Fields at their default are left out."""
        ground_truth = access.get_ground_truth(signed_in_user(request), ground_truth_id)
        return Response(
            selectors.read_track_page(
                ground_truth, **validate_request(TrackQuerySerializer, request.query_params)
            )
        )


class GroundTruthObjectsView(APIView):
    @extend_schema(parameters=[WindowQuerySerializer], responses=WindowSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """Every object in a window of frames, interpolated ones included, to a hundredth of a pixel."""
        ground_truth = access.get_ground_truth(signed_in_user(request), ground_truth_id)
        return Response(
            read_window(ground_truth, **validate_request(WindowQuerySerializer, request.query_params))
        )


class GroundTruthEditsView(APIView):
    @extend_schema(request=EditBatchSerializer, responses=EditResultSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Apply all of these edits or none. Sending them again is harmless."""
        ground_truth = access.get_own_ground_truth(signed_in_user(request), ground_truth_id)
        return Response(apply_edits(ground_truth, **validate_request(EditBatchSerializer, request.data)))


class SubmitGroundTruthView(APIView):
    @extend_schema(request=SubmissionSerializer, responses=GroundTruthSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Make this revision the one that counts toward the best ground truth."""
        ground_truth = access.get_own_ground_truth(signed_in_user(request), ground_truth_id)
        services.submit_ground_truth(ground_truth, **validate_request(SubmissionSerializer, request.data))
        return _ground_truth_response(request, ground_truth)


class ShareGroundTruthView(APIView):
    @extend_schema(request=SharingSerializer, responses=GroundTruthSerializer)
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Let the project's annotators see, overlay and fork it, or stop that."""
        ground_truth = access.get_managed_ground_truth(signed_in_user(request), ground_truth_id)
        services.share_ground_truth(ground_truth, **validate_request(SharingSerializer, request.data))
        return _ground_truth_response(request, ground_truth)


class ForkGroundTruthView(APIView):
    @extend_schema(request=None, responses={201: GroundTruthSerializer})
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Make your own copy, as a draft."""
        source = access.get_ground_truth(signed_in_user(request), ground_truth_id)
        return _ground_truth_response(
            request, services.fork_ground_truth(source, signed_in_user(request)), status.HTTP_201_CREATED
        )
