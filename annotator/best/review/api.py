from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best import services as consolidation
from annotator.best.access import REVIEW_ROLE, get_for_review, get_video_to_judge
from annotator.best.models import Dispute, GoldStretch, Ruling
from annotator.best.review import gold, selectors, serializers, services
from annotator.common.api import validate_request
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import get_project, signed_in_user


@extend_schema(parameters=[serializers.DisputeQuerySerializer])
class DisputeListView(generics.ListAPIView):
    """The disputes in the current version of a video, or of each video in a project, worst first."""

    serializer_class = serializers.DisputeSerializer
    queryset = Dispute.objects.none()

    def get_queryset(self) -> QuerySet[Dispute]:
        user, where = signed_in_user(self.request), self.kwargs
        subject = (
            get_video_to_judge(user, where["video_id"])
            if "video_id" in where
            else get_project(user, where["project_id"], REVIEW_ROLE)
        )
        query = validate_request(serializers.DisputeQuerySerializer, self.request.query_params)
        return selectors.visible_disputes(user, subject, settled=query["settled"])


class DisputeDetailView(APIView):
    @extend_schema(responses=serializers.DisputeDetailSerializer)
    def get(self, request: Request, video_id: int, dispute_key: str) -> Response:
        """A dispute with the fused shapes and each person's version."""
        dispute = selectors.get_dispute(get_video_to_judge(signed_in_user(request), video_id), dispute_key)
        summary = serializers.DisputeSerializer(dispute).data
        return Response({"dispute": summary, **selectors.dispute_versions_json(dispute)})


def _ruling_response(ruling: Ruling, status: int) -> Response:
    job = consolidation.last_consolidation_job(ruling.video) or consolidation.queue_consolidation(
        ruling.video
    )
    return Response(serializers.RuledSerializer({"ruling": ruling, "job": job.pk}).data, status=status)


class RulingListView(generics.ListAPIView):
    """The rulings that stand, newest first."""

    serializer_class = serializers.RulingSerializer
    queryset = Ruling.objects.none()

    def get_queryset(self) -> QuerySet[Ruling]:
        video = get_video_to_judge(signed_in_user(self.request), self.kwargs["video_id"])
        return video.rulings.filter(withdrawn_at=None).select_related("expert").defer("packed")

    @extend_schema(request=serializers.NewRulingSerializer, responses={201: serializers.RuledSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Rule on a fish. It overrides earlier rulings on it, and is harmless to repeat."""
        video = get_video_to_judge(signed_in_user(request), video_id)
        asked = validate_request(serializers.NewRulingSerializer, request.data)
        return _ruling_response(services.give_ruling(video, signed_in_user(request), **asked), 201)


class RulingDetailView(APIView):
    @extend_schema(responses={200: serializers.RuledSerializer})
    def delete(self, request: Request, ruling_id: int) -> Response:
        """Take a ruling back."""
        ruling = get_for_review(signed_in_user(request), Ruling, ruling_id)
        services.withdraw_ruling(ruling, signed_in_user(request))
        return _ruling_response(ruling, 200)


class GoldStretchListView(generics.ListAPIView):
    """The reviewed stretches that are gold, in order."""

    serializer_class = serializers.GoldStretchSerializer
    queryset = GoldStretch.objects.none()

    def get_queryset(self) -> QuerySet[GoldStretch]:
        video = get_video_to_judge(signed_in_user(self.request), self.kwargs["video_id"])
        return video.gold_stretches.select_related("expert").defer("packed")

    @extend_schema(
        request=serializers.NewGoldStretchSerializer,
        responses={201: serializers.GoldStretchSerializer, 409: serializers.OpenDisputesSerializer},
    )
    def post(self, request: Request, video_id: int) -> Response:
        """Copy a stretch of the best ground truth as gold. Open disputes in it are pointed out first."""
        video = get_video_to_judge(signed_in_user(request), video_id)
        asked = validate_request(serializers.NewGoldStretchSerializer, request.data)
        try:
            stretch = gold.create_gold_stretch(video, signed_in_user(request), **asked)
        except gold.OpenDisputesError as error:
            refusal = {"detail": str(error), "disputes": error.disputes}
            return Response(serializers.OpenDisputesSerializer(refusal).data, status=409)
        return Response(serializers.GoldStretchSerializer(stretch).data, status=201)


class GoldStretchDetailView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, stretch_id: int) -> Response:
        """Take a gold stretch back. Its rulings stay."""
        gold.set_gold(get_for_review(signed_in_user(request), GoldStretch, stretch_id).ground_truth, False)
        return Response(status=204)


class SetGoldView(APIView):
    @extend_schema(request=serializers.GoldSerializer, responses=serializers.GoldSerializer)
    def put(self, request: Request, ground_truth_id: int) -> Response:
        """Mark or unmark a submitted ground truth as gold."""
        ground_truth = get_for_review(signed_in_user(request), GroundTruth, ground_truth_id)
        asked = validate_request(serializers.GoldSerializer, request.data)
        gold.set_gold(ground_truth, asked["gold"])
        return Response(asked)
