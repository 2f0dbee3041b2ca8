from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import ROLE, get_video_to_judge
from annotator.best.quality import dashboard, people
from annotator.core.metrics.census import COVERAGE_EDGES
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Role


def _share(meaning: str) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=f"{meaning} Null where nothing shows it.")


def _counts(meaning: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text=meaning)


class QualityFiguresSerializer(serializers.Serializer):
    miss_rate = _share("The share of real fish left unmarked.")
    false_rate = _share("The share of marks that were not fish.")
    precision = _share("The typical IoU with the true shape.")
    weight = _share("How far a mark is believed, from 0 to 1.")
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
    agreement = _share("The videos' agreement, weighted by their objects.")
    open_disputes = serializers.IntegerField()
    by_objects = _counts("Surveyed frames that hold 0, 1, 2, ... objects.")
    by_coverage = _counts(f"Surveyed frames covered up to {COVERAGE_EDGES} percent, and then by more.")


class Everyone(APIView):
    @extend_schema(responses=PersonQualitySerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """Everybody's figures, the least weight first."""
        project = get_project(user_of(request), project_id, Role.ADMIN)
        return Response(PersonQualitySerializer(people.everyone(project), many=True).data)


class Own(APIView):
    @extend_schema(responses=QualityFiguresSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Your own figures, pooled over the project and rounded."""
        user = user_of(request)
        figures = people.own(get_project(user, project_id, Role.ANNOTATOR), user)
        return Response(QualityFiguresSerializer(figures).data)


class ProjectDashboard(APIView):
    @extend_schema(responses=DashboardSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        project = get_project(user_of(request), project_id, ROLE)
        return Response(DashboardSerializer(dashboard.summary(project)).data)


class VideoDashboard(APIView):
    @extend_schema(responses=DashboardSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        video = get_video_to_judge(user_of(request), video_id)
        return Response(DashboardSerializer(dashboard.summary(video)).data)
