"""The API that queues consolidation, and reads the versions of a best ground truth with their tracks and
objects.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best import selectors, services
from annotator.best.access import REVIEW_ROLE, get_best_version
from annotator.best.models import BestGroundTruth, BestTrack
from annotator.common.api import validate_request
from annotator.groundtruth.selectors import track_numbers
from annotator.groundtruth.serializers import (
    KeyframeSerializer,
    WindowQuerySerializer,
    WindowSerializer,
    WindowTrackSerializer,
)
from annotator.jobs.api import JobSerializer
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.access import get_video


def _spans_field(meaning: str) -> serializers.ListField:
    pair = serializers.ListField(child=serializers.IntegerField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, help_text=f"{meaning}, as [start, stop) pairs.")


class BestInputSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    author = serializers.IntegerField(allow_null=True)
    revision = serializers.IntegerField(help_text="The submitted revision that was used.")
    gold = serializers.BooleanField()


class BestReviewSerializer(serializers.Serializer):
    rulings = serializers.ListField(child=serializers.IntegerField(), default=list)
    gold = serializers.ListField(child=serializers.IntegerField(), default=list, help_text="Gold stretches.")


class BestGroundTruthSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField()
    inputs = BestInputSerializer(many=True)
    review = BestReviewSerializer()
    coverage = _spans_field("The frames on which somebody marked every fish")
    watched_only = _spans_field("The other frames that somebody watched")
    unsettled = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField(allow_null=True)),
        help_text="Each MaxN that open disputes could change: its taxon, its least and its most. "
        "If the video is in several periods, the frames at which the period starts and stops follow.",
    )
    scope_taxa = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = BestGroundTruth
        fields = read_only_fields = [
            *("id", "video", "version", "frozen", "method", "inputs", "coverage", "scope", "scope_taxa"),
            *("watched_only", "unsettled", "review", "people", "track_count", "object_count"),
            *("agreement", "created_at"),
        ]


class BestSourceSerializer(serializers.Serializer):
    ground_truth = serializers.IntegerField()
    track = serializers.CharField(help_text="The track's key in that ground truth.")
    taxon = serializers.IntegerField(allow_null=True, help_text="What its author called the fish.")


class NumberedSourceSerializer(BestSourceSerializer):
    number = serializers.SerializerMethodField(help_text="The fish's number in its author's editor.")

    def get_number(self, source: dict[str, Any]) -> int | None:
        return self._track_numbers(source["ground_truth"]).get(source["track"])

    @cached_property
    def _track_numbers(self) -> Callable[[int], dict[str, int]]:
        return cache(track_numbers)  # one serializer writes all the sources of a page


class BestTrackSerializer(serializers.ModelSerializer):
    key = serializers.CharField()
    spans = _spans_field("The frames that the fish is on")
    fields_differ = _spans_field("Those on which people's counts, occlusion or attributes differ")
    disputed = _spans_field("Those on which somebody who looked did not mark it, and no expert has ruled")
    ruled = _spans_field("Those on which an expert ruled on it")
    sources = NumberedSourceSerializer(many=True)

    class Meta:
        model = BestTrack
        fields = read_only_fields = [
            *("id", "key", "taxon", "taxon_share"),
            *("spans", "disputed", "ruled", "fields_differ", "sources"),
        ]


class BestObjectSerializer(KeyframeSerializer):
    support = serializers.IntegerField(help_text="People who marked it.")
    looked = serializers.IntegerField(help_text="People who looked at this frame for such a fish.")
    confidence = serializers.FloatField(help_text="The share of the deciding vote.")
    ruled = serializers.BooleanField(help_text="Whether an expert ruled on it.")
    sources = BestSourceSerializer(many=True)


class BestWindowTrackSerializer(WindowTrackSerializer):
    objects = BestObjectSerializer(many=True)


class BestWindowSerializer(WindowSerializer):
    tracks = BestWindowTrackSerializer(many=True)


class ConsolidateVideoView(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, video_id: int) -> Response:
        """Queue a job that brings the video's best ground truth up to date."""
        user = signed_in_user(request)
        return Response(
            JobSerializer(services.queue_consolidation(get_video(user, video_id, REVIEW_ROLE), user)).data,
            status=202,
        )


class ConsolidateProjectView(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Queue a job that brings every video's best ground truth up to date."""
        user = signed_in_user(request)
        job = services.queue_consolidation(get_project(user, project_id, REVIEW_ROLE), user)
        return Response(JobSerializer(job).data, status=202)


class BestVersionListView(generics.ListAPIView):
    """The kept versions of a video's best ground truth, the current one first."""

    serializer_class = BestGroundTruthSerializer
    queryset = BestGroundTruth.objects.none()

    def get_queryset(self) -> QuerySet[BestGroundTruth]:
        return get_video(
            signed_in_user(self.request), self.kwargs["video_id"], REVIEW_ROLE
        ).best_ground_truths.all()


class BestVersionDetailView(APIView):
    @extend_schema(responses=BestGroundTruthSerializer)
    def get(self, request: Request, best_id: int) -> Response:
        return Response(BestGroundTruthSerializer(get_best_version(signed_in_user(request), best_id)).data)


class BestTracksView(generics.ListAPIView):
    """The fish, in order of arrival."""

    serializer_class = BestTrackSerializer
    queryset = BestTrack.objects.none()

    def get_queryset(self) -> QuerySet[BestTrack]:
        return get_best_version(signed_in_user(self.request), self.kwargs["best_id"]).tracks.all()


class BestObjectsView(APIView):
    @extend_schema(parameters=[WindowQuerySerializer], responses=BestWindowSerializer)
    def get(self, request: Request, best_id: int) -> Response:
        """The objects from frame `start` up to, but not including, `stop`, with their support and sources."""
        best = get_best_version(signed_in_user(request), best_id)
        return Response(
            selectors.read_best_window(best, **validate_request(WindowQuerySerializer, request.query_params))
        )
