from django.http import StreamingHttpResponse
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.assist import access, inference, serializers, services
from annotator.assist.inference import NDJSON, JsonLines
from annotator.common.api import validate_request
from annotator.groundtruth.access import get_ground_truth, get_own_ground_truth
from annotator.jobs.api import JobSerializer
from annotator.projects.access import get_project, signed_in_user

STREAM_RESPONSES = {
    (200, NDJSON): PolymorphicProxySerializer(
        "PropagationLine", [serializers.StepSerializer, serializers.EndingSerializer], None
    )
}


def _streaming_response(lines: JsonLines) -> StreamingHttpResponse:
    # The header stops nginx from buffering the steps.
    return StreamingHttpResponse(lines, content_type=NDJSON, headers={"X-Accel-Buffering": "no"})


class OutlineView(APIView):
    @extend_schema(request=serializers.PromptSerializer, responses=serializers.OutlineSerializer)
    def post(self, request: Request, video_id: int) -> Response:
        """The contour of the fish that these clicks or this box point to. Nothing is stored."""
        video = access.get_playable_video(request.user, video_id)
        return Response(
            inference.request_outline(
                video, validate_request(serializers.PromptSerializer, request.data, video=video)
            )
        )


class PropagateView(APIView):
    @extend_schema(request=serializers.PropagationSerializer, responses=STREAM_RESPONSES)
    def post(self, request: Request, video_id: int) -> StreamingHttpResponse:
        """Follow a fish: a line for each frame after `start`, then an ending. Hang up to stop it."""
        video = access.get_video_to_follow(request.user, video_id)
        asked = validate_request(serializers.PropagationSerializer, request.data, video=video)
        return _streaming_response(inference.request_stream("propagate", video, asked))


class RefitView(APIView):
    @extend_schema(request=serializers.RefitSerializer, responses=STREAM_RESPONSES)
    def post(self, request: Request, video_id: int) -> StreamingHttpResponse:
        """Fit a fish between two keyframes: a line for each frame between them, then an ending."""
        video = access.get_video_to_follow(request.user, video_id)
        return _streaming_response(
            inference.request_stream(
                "refit", video, validate_request(serializers.RefitSerializer, request.data, video=video)
            )
        )


class PreannotateView(APIView):
    @extend_schema(request=serializers.StretchSerializer, responses={202: JobSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Queue the detector on a video, or on a stretch of it. Proposals outside the stretch are kept."""
        video = access.get_video_to_detect(signed_in_user(request), video_id)
        job = services.queue_preannotation(
            video, signed_in_user(request), **validate_request(serializers.StretchSerializer, request.data)
        )
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class PreannotateAllView(APIView):
    @extend_schema(request=serializers.AllVideosSerializer, responses={202: serializers.QueuedSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Queue the detector on every ready video that it has not analysed in full."""
        project = get_project(request.user, project_id, access.PROJECT_ROLE)
        count = services.queue_all_videos(
            project,
            signed_in_user(request),
            **validate_request(serializers.AllVideosSerializer, request.data),
        )
        return Response({"queued": count}, status.HTTP_202_ACCEPTED)


class ProposalsView(APIView):
    @extend_schema(responses=serializers.ProposalsSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """What the detector offers to this ground truth of yours.

        To accept a proposal, add a track with its `lineage`, and keyframes whose origin is 3 (accepted).
        """
        user = signed_in_user(request)
        ground_truth = get_ground_truth(user, ground_truth_id)
        offer = services.offer_proposals(user, ground_truth)
        inference.prepare_model(ground_truth.video)  # an editor asks for its proposals as it opens
        return Response(serializers.ProposalsSerializer(offer).data)


class RejectionsView(APIView):
    @extend_schema(responses=serializers.RejectedSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """The proposals that you have rejected in this ground truth of yours."""
        ground_truth = get_own_ground_truth(signed_in_user(request), ground_truth_id)
        return Response({"rejected": services.rejected_lineages(ground_truth)})

    @extend_schema(request=serializers.RejectionsSerializer, responses={204: None})
    def post(self, request: Request, ground_truth_id: int) -> Response:
        """Reject proposals by lineage, or restore rejected ones. Sending it again is harmless."""
        ground_truth = get_own_ground_truth(signed_in_user(request), ground_truth_id)
        services.update_rejections(
            ground_truth, **validate_request(serializers.RejectionsSerializer, request.data)
        )
        return Response(status=status.HTTP_204_NO_CONTENT)
