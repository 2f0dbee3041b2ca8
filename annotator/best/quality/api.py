from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import REVIEW_ROLE, get_video_to_judge
from annotator.best.quality import dashboard
from annotator.core.metrics.census import COVERAGE_EDGES
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role


def _share_field(meaning: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=f"{meaning} Null where nothing shows it.")


def _counts_field(meaning: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text=meaning)


class QualityFiguresSerializer(serializers.Serializer):
    miss_rate = _share_field("The share of real fish left unmarked.")
    false_rate = _share_field("The share of marks that were not fish.")
    precision = _share_field("The typical IoU with the true shape.")
    weight = _share_field("How far a mark is believed, from 0 to 1.")
    objects = serializers.IntegerField(help_text="How many objects the figures rest on.")


class PersonQualitySerializer(serializers.Serializer):
    user = serializers.IntegerField(source="user.pk")
    name = serializers.CharField(source="user.label")
    videos = serializers.IntegerField(help_text="Those on which the person's work could be checked.")
    overall = QualityFiguresSerializer(source="record")
    gold = QualityFiguresSerializer(source="record.gold")
    agreement = QualityFiguresSerializer(source="record.agreement")


class DashboardSerializer(serializers.Serializer):
    videos = serializers.IntegerField()
    consolidated = serializers.IntegerField()
    frames = serializers.IntegerField()
    surveyed_frames = serializers.IntegerField()
    tracks = serializers.IntegerField()
    objects = serializers.IntegerField()
    agreement = _share_field("The videos' agreement, weighted by their objects.")
    open_disputes = serializers.IntegerField()
    by_objects = _counts_field("Surveyed frames that hold 0, 1, 2, ... objects.")
    by_coverage = _counts_field(f"Surveyed frames covered up to {COVERAGE_EDGES} percent, and then by more.")


class AnnotatorQualityView(APIView):
    @extend_schema(responses=PersonQualitySerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """Everybody's figures, the least weight first."""
        project = get_project(signed_in_user(request), project_id, Role.ADMIN)
        return Response(PersonQualitySerializer(dashboard.quality_by_person(project), many=True).data)


class OwnQualityView(APIView):
    @extend_schema(responses=QualityFiguresSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Your own figures, pooled over the project and rounded."""
        user = signed_in_user(request)
        figures = dashboard.own_figures(get_project(user, project_id, Role.ANNOTATOR), user)
        return Response(QualityFiguresSerializer(figures).data)


class ProjectDashboardView(APIView):
    @extend_schema(responses=DashboardSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        project = get_project(signed_in_user(request), project_id, REVIEW_ROLE)
        return Response(DashboardSerializer(dashboard.dashboard_summary(project)).data)


class VideoDashboardView(APIView):
    @extend_schema(responses=DashboardSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        video = get_video_to_judge(signed_in_user(request), video_id)
        return Response(DashboardSerializer(dashboard.dashboard_summary(video)).data)
