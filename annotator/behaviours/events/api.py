from django.db.models import F, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.behaviours.events import selectors, serializers, services
from annotator.behaviours.events.access import get_detection
from annotator.behaviours.events.models import Event
from annotator.groundtruth.access import blind_tasks, get_ground_truth
from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.projects.models import Role


@extend_schema_view(get=extend_schema(parameters=[serializers.EventQuerySerializer]))
class Detections(generics.ListAPIView):
    """A project's detected events, the highest score first."""

    serializer_class = serializers.DetectedEventSerializer
    queryset = Event.objects.none()

    def get_queryset(self) -> QuerySet[Event]:
        project = get_project(self.request.user, self.kwargs["project_id"], Role.EXPERT)
        query = validate_request(serializers.EventQuerySerializer, self.request.query_params)
        wanted = {name: value for name, value in query.items() if value}
        events = selectors.detections(project).filter(**wanted).select_related("video", "author")
        events = events.exclude(video__in=blind_tasks(self.request.user).values("video"))
        return events.order_by(F("score").desc(nulls_last=True), "pk")


class Tally(APIView):
    @extend_schema(responses=serializers.EventTallySerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """For each label, how many detected events are in each state."""
        return Response(selectors.tally(get_project(request.user, project_id, Role.EXPERT)))


class Verdict(APIView):
    @extend_schema(request=serializers.EventVerdictSerializer, responses=serializers.DetectedEventSerializer)
    def put(self, request: Request, event_id: int) -> Response:
        """Confirm or dismiss a detected event. `proposed` takes the verdict back."""
        event = get_detection(request.user, event_id)
        verdict = validate_request(serializers.EventVerdictSerializer, request.data)
        services.judge(event, verdict["state"], user_of(request))
        return Response(serializers.DetectedEventSerializer(event).data)


class EditorEvents(APIView):
    @extend_schema(responses=serializers.EditorEventsSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """The events marked in a ground truth. They are changed through its `edits/`."""
        user = user_of(request)
        ground_truth = get_ground_truth(user, ground_truth_id)
        events = {
            "marked": ground_truth.events.filter(submitted=False),
            "confirmed": selectors.confirmed_for(user, ground_truth),
            "labels": selectors.suggested_labels(user, ground_truth.video),
        }
        return Response(serializers.EditorEventsSerializer(events).data)
