from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best import selectors, serializers, services
from annotator.best.access import ROLE, get_best
from annotator.best.models import BestGroundTruth, BestTrack
from annotator.groundtruth.windows import WindowQuerySerializer
from annotator.jobs.api import JobSerializer
from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.videos.access import get_video


class Consolidate(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Queue a job that brings the video's best ground truth up to date."""
        user = user_of(request)
        return Response(JobSerializer(services.queue(get_video(user, video_id, ROLE), user)).data, status=202)


class ConsolidateAll(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Queue a job that brings every video's best ground truth up to date."""
        user = user_of(request)
        job = services.queue(get_project(user, project_id, ROLE), user)
        return Response(JobSerializer(job).data, status=202)


class Versions(generics.ListAPIView):
    """The kept versions of a video's best ground truth, the current one first."""

    serializer_class = serializers.BestGroundTruthSerializer
    queryset = BestGroundTruth.objects.none()

    def get_queryset(self) -> QuerySet[BestGroundTruth]:
        return get_video(user_of(self.request), self.kwargs["video_id"], ROLE).best_ground_truths.all()


class Version(APIView):
    @extend_schema(responses=serializers.BestGroundTruthSerializer)
    def get(self, request: Request, best_id: int) -> Response:
        return Response(serializers.BestGroundTruthSerializer(get_best(user_of(request), best_id)).data)


class Tracks(generics.ListAPIView):
    """The fish, in order of arrival."""

    serializer_class = serializers.BestTrackSerializer
    queryset = BestTrack.objects.none()

    def get_queryset(self) -> QuerySet[BestTrack]:
        return get_best(user_of(self.request), self.kwargs["best_id"]).tracks.all()


class Objects(APIView):
    @extend_schema(parameters=[WindowQuerySerializer], responses=serializers.BestWindowSerializer)
    def get(self, request: Request, best_id: int) -> Response:
        """The objects from frame `start` up to, but not including, `stop`, with their support and sources."""
        best = get_best(user_of(request), best_id)
        return Response(
            selectors.window(best, **validate_request(WindowQuerySerializer, request.query_params))
        )
