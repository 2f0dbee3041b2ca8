"""The API for searching with a rule, saving datasets and presets, and reviewing events."""

from typing import Any

from django.db.models import F, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.behaviours import datasets, events, presets, search, selectors, serializers
from annotator.behaviours.access import get_dataset, get_detected_event
from annotator.behaviours.events import confirmed_events_for, detected_events, suggested_labels
from annotator.behaviours.models import Dataset, Event, Sample
from annotator.common.api import ApiPagination, validate_request
from annotator.core.behaviour.rules import MatchSampling, Rule
from annotator.groundtruth.access import blind_tasks, get_ground_truth
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.videos.selectors import video_dates


def _run_search(
    request: Request, project_id: int
) -> tuple[list[search.VideoMatches], MatchSampling, dict[str, Any]]:
    project = get_project(request.user, project_id, Role.EXPERT)
    query = validate_request(serializers.BehaviourQuerySerializer, request.data)
    sampling, videos = MatchSampling(**query["sampling"]), search.videos_in_time_order(project)
    blind = set(blind_tasks(request.user).values_list("video", flat=True))
    videos = [video for video in videos if video.pk not in blind]
    dates = video_dates(project)
    within = search.videos_in_period(videos, dates, sampling)
    results = list(search.find_matches(project, Rule(**query["rule"]), query["source"], within))
    counts = [len(found.matches.spans) for found in results]
    totals = {
        "count": sum(counts),
        "videos": sum(map(bool, counts)),
        "searched": len(counts),
        "undated": 0 if sampling.covers(None) else sum(dates[video.pk].when is None for video in videos),
    }
    return results, sampling, totals


class MatchCount(APIView):
    @extend_schema(
        request=serializers.BehaviourQuerySerializer, responses=serializers.BehaviourCountSerializer
    )
    def post(self, request: Request, project_id: int) -> Response:
        """How many excerpts match a rule."""
        return Response(_run_search(request, project_id)[2])


class MatchSamples(APIView):
    @extend_schema(
        request=serializers.BehaviourQuerySerializer, responses=serializers.BehaviourMatchesSerializer
    )
    def post(self, request: Request, project_id: int) -> Response:
        """A sample of the excerpts that match a rule, with their trajectories."""
        results, sampling, totals = _run_search(request, project_id)
        samples = [selectors.excerpt_json(*each) for each in search.sample_excerpts(results, sampling)]
        return Response(totals | {"samples": samples})


def _save_draft(request: Request, dataset: Dataset) -> Any:
    draft = validate_request(serializers.BehaviourDraftSerializer, request.data)
    datasets.save_dataset(
        dataset,
        label=draft["label"],
        rule=Rule(**draft["rule"]),
        source=draft["source"],
        sampling=dict(serializers.BehaviourSamplingSerializer(MatchSampling(**draft["sampling"])).data),
        verdicts={(s["video"], s["start"], s["stop"]): s["accepted"] for s in draft["samples"]},
        read_at=draft.get("updated_at"),
    )
    return serializers.BehaviourSavedSerializer(dataset).data


class BehaviourDatasets(APIView):
    @extend_schema(
        request=serializers.BehaviourDraftSerializer, responses={201: serializers.BehaviourSavedSerializer}
    )
    def post(self, request: Request, project_id: int) -> Response:
        """Save a labelled dataset, which takes its own copy of each sample's tracks."""
        project = get_project(request.user, project_id, Role.EXPERT)
        return Response(_save_draft(request, Dataset(project=project, author=signed_in_user(request))), 201)


class BehaviourDatasetDetail(APIView):
    @extend_schema(responses=serializers.BehaviourDatasetSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """A dataset with the verdict on each sample. Their trajectories are in its excerpts."""
        return Response(selectors.dataset_json(get_dataset(request.user, dataset_id)))

    @extend_schema(
        request=serializers.BehaviourDraftSerializer, responses=serializers.BehaviourSavedSerializer
    )
    def put(self, request: Request, dataset_id: int) -> Response:
        """Replace a dataset. While the rule stays the same, the samples that it had keep their tracks."""
        return Response(_save_draft(request, get_dataset(request.user, dataset_id)))


class ExcerptPages(ApiPagination):
    page_size = 25
    max_page_size = 100  # because each excerpt has to be unpacked


@extend_schema(parameters=[serializers.BehaviourExcerptQuerySerializer])
class DatasetExcerpts(generics.ListAPIView):
    """A dataset's samples with their trajectories, in the dataset's order."""

    serializer_class = serializers.BehaviourExcerptSerializer
    pagination_class = ExcerptPages
    queryset = Sample.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        samples = get_dataset(request.user, kwargs["dataset_id"]).samples.select_related("video")
        query = validate_request(serializers.BehaviourExcerptQuerySerializer, request.query_params)
        if only := query.get("sample"):
            samples = samples.filter(pk=only)
        page = self.paginate_queryset(samples) or ()
        return self.get_paginated_response([selectors.sample_json(sample) for sample in page])


def _presets_response(project: Project) -> Response:
    return Response(serializers.BehaviourPresetsSerializer(presets.project_presets(project)).data)


class ProjectPresets(APIView):
    @extend_schema(responses=serializers.BehaviourPresetsSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """The named rules, and what solitary and pairing mean for each species."""
        return _presets_response(get_project(request.user, project_id, Role.EXPERT))

    @extend_schema(request=serializers.RulePresetSerializer, responses=serializers.BehaviourPresetsSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Add a named rule, or change the one that has this name."""
        project = get_project(request.user, project_id, Role.EXPERT)
        preset = validate_request(serializers.RulePresetSerializer, request.data)
        presets.save_named_rule(project, preset["name"], Rule(**preset["rule"]))
        return _presets_response(project)

    @extend_schema(
        request=serializers.BehaviourPresetsSerializer, responses=serializers.BehaviourPresetsSerializer
    )
    def put(self, request: Request, project_id: int) -> Response:
        """Replace both lists."""
        project = get_project(request.user, project_id, Role.EXPERT)
        presets.save_presets(
            project, **validate_request(serializers.BehaviourPresetsSerializer, request.data)
        )
        return _presets_response(project)


@extend_schema_view(get=extend_schema(parameters=[serializers.EventQuerySerializer]))
class DetectedEvents(generics.ListAPIView):
    """A project's detected events, the highest score first."""

    serializer_class = serializers.DetectedEventSerializer
    queryset = Event.objects.none()

    def get_queryset(self) -> QuerySet[Event]:
        project = get_project(self.request.user, self.kwargs["project_id"], Role.EXPERT)
        query = validate_request(serializers.EventQuerySerializer, self.request.query_params)
        wanted = {name: value for name, value in query.items() if value}
        events = detected_events(project).filter(**wanted).select_related("video", "author")
        events = events.exclude(video__in=blind_tasks(self.request.user).values("video"))
        return events.order_by(F("score").desc(nulls_last=True), "pk")


class EventCounts(APIView):
    @extend_schema(responses=serializers.EventTallySerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """For each label, how many detected events are in each state."""
        return Response(events.count_events_by_label(get_project(request.user, project_id, Role.EXPERT)))


class EventVerdict(APIView):
    @extend_schema(request=serializers.EventVerdictSerializer, responses=serializers.DetectedEventSerializer)
    def put(self, request: Request, event_id: int) -> Response:
        """Confirm or dismiss a detected event. `proposed` takes the verdict back."""
        event = get_detected_event(request.user, event_id)
        verdict = validate_request(serializers.EventVerdictSerializer, request.data)
        events.judge_event(event, verdict["state"], signed_in_user(request))
        return Response(serializers.DetectedEventSerializer(event).data)


class EditorEvents(APIView):
    @extend_schema(responses=serializers.EditorEventsSerializer)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """The events marked in a ground truth. They are changed through its `edits/`."""
        user = signed_in_user(request)
        ground_truth = get_ground_truth(user, ground_truth_id)
        events = {
            "marked": ground_truth.events.filter(submitted=False),
            "confirmed": confirmed_events_for(user, ground_truth),
            "labels": suggested_labels(user, ground_truth.video),
        }
        return Response(serializers.EditorEventsSerializer(events).data)
