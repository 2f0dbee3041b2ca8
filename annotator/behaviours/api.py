from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.behaviours import datasets, matching, presets, schemas, selectors
from annotator.behaviours.access import get_dataset
from annotator.behaviours.models import Dataset, Sample
from annotator.core.behaviour.rules import Rule
from annotator.core.behaviour.sampling import Sampling
from annotator.groundtruth.access import blind_tasks
from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import Pages, validate_request
from annotator.projects.models import Project, Role


def _search(request: Request, project_id: int) -> tuple[list[matching.Found], Sampling, dict[str, Any]]:
    project = get_project(request.user, project_id, Role.EXPERT)
    query = validate_request(schemas.BehaviourQuerySerializer, request.data)
    sampling, videos = Sampling(**query["sampling"]), matching.in_time_order(project)
    blind = set(blind_tasks(request.user).values_list("video", flat=True))
    videos = [video for video in videos if video.pk not in blind]
    within = matching.in_period(videos, sampling)
    results = list(matching.search(project, Rule(**query["rule"]), query["source"], within))
    counts = [len(found.matches.spans) for found in results]
    totals = {
        "count": sum(counts),
        "videos": sum(map(bool, counts)),
        "searched": len(counts),
        "undated": 0 if sampling.covers(None) else sum(video.recorded_at is None for video in videos),
    }
    return results, sampling, totals


class MatchCount(APIView):
    @extend_schema(request=schemas.BehaviourQuerySerializer, responses=schemas.BehaviourCountSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """How many excerpts match a rule."""
        return Response(_search(request, project_id)[2])


class MatchSamples(APIView):
    @extend_schema(request=schemas.BehaviourQuerySerializer, responses=schemas.BehaviourMatchesSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """A sample of the excerpts that match a rule, with their trajectories."""
        results, sampling, totals = _search(request, project_id)
        samples = [selectors.excerpt_json(*each) for each in matching.sample(results, sampling)]
        return Response(totals | {"samples": samples})


def _save(request: Request, dataset: Dataset) -> Any:
    draft = validate_request(schemas.BehaviourDraftSerializer, request.data)
    datasets.save(
        dataset,
        label=draft["label"],
        rule=Rule(**draft["rule"]),
        source=draft["source"],
        sampling=dict(schemas.BehaviourSamplingSerializer(Sampling(**draft["sampling"])).data),
        verdicts={(s["video"], s["start"], s["stop"]): s["accepted"] for s in draft["samples"]},
        read_at=draft.get("updated_at"),
    )
    return schemas.BehaviourSavedSerializer(dataset).data


class Datasets(APIView):
    @extend_schema(
        request=schemas.BehaviourDraftSerializer, responses={201: schemas.BehaviourSavedSerializer}
    )
    def post(self, request: Request, project_id: int) -> Response:
        """Save a labelled dataset, which takes its own copy of each sample's tracks."""
        project = get_project(request.user, project_id, Role.EXPERT)
        return Response(_save(request, Dataset(project=project, author=user_of(request))), 201)


class OneDataset(APIView):
    @extend_schema(responses=schemas.BehaviourDatasetSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """A dataset with the verdict on each sample. Their trajectories are in its excerpts."""
        return Response(selectors.dataset_json(get_dataset(request.user, dataset_id)))

    @extend_schema(request=schemas.BehaviourDraftSerializer, responses=schemas.BehaviourSavedSerializer)
    def put(self, request: Request, dataset_id: int) -> Response:
        """Replace a dataset. While the rule stays the same, the samples that it had keep their tracks."""
        return Response(_save(request, get_dataset(request.user, dataset_id)))


class ExcerptPages(Pages):
    page_size = 25
    max_page_size = 100  # because each excerpt has to be unpacked


@extend_schema(parameters=[schemas.BehaviourExcerptQuerySerializer])
class Excerpts(generics.ListAPIView):
    """A dataset's samples with their trajectories, in the dataset's order."""

    serializer_class = schemas.BehaviourExcerptSerializer
    pagination_class = ExcerptPages
    queryset = Sample.objects.none()

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        samples = get_dataset(request.user, kwargs["dataset_id"]).samples.select_related("video")
        query = validate_request(schemas.BehaviourExcerptQuerySerializer, request.query_params)
        if only := query.get("sample"):
            samples = samples.filter(pk=only)
        page = self.paginate_queryset(samples) or ()
        return self.get_paginated_response([selectors.sample_json(sample) for sample in page])


def _presets(project: Project) -> Response:
    return Response(schemas.BehaviourPresetsSerializer(presets.of(project)).data)


class ProjectPresets(APIView):
    @extend_schema(responses=schemas.BehaviourPresetsSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """The named rules, and what solitary and pairing mean for each species."""
        return _presets(get_project(request.user, project_id, Role.EXPERT))

    @extend_schema(request=schemas.RulePresetSerializer, responses=schemas.BehaviourPresetsSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Add a named rule, or change the one that has this name."""
        project = get_project(request.user, project_id, Role.EXPERT)
        preset = validate_request(schemas.RulePresetSerializer, request.data)
        presets.put_rule(project, preset["name"], Rule(**preset["rule"]))
        return _presets(project)

    @extend_schema(request=schemas.BehaviourPresetsSerializer, responses=schemas.BehaviourPresetsSerializer)
    def put(self, request: Request, project_id: int) -> Response:
        """Replace both lists."""
        project = get_project(request.user, project_id, Role.EXPERT)
        presets.store(project, **validate_request(schemas.BehaviourPresetsSerializer, request.data))
        return _presets(project)
