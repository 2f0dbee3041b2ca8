from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.jobs import services
from annotator.jobs.access import get_job, visible_jobs
from annotator.jobs.models import Job
from annotator.projects.access import signed_in_user


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = read_only_fields = [
            *("id", "project", "kind", "title", "state", "progress", "message", "error", "result"),
            *("created_at", "finished_at"),
        ]
        extra_kwargs = {"project": {"allow_null": False}}  # the API has none of the site's own jobs


class JobActionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(list(services.JOB_ACTIONS))


class JobListView(generics.ListAPIView):
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return visible_jobs(signed_in_user(self.request), self.kwargs["project_id"])


class JobDetailView(APIView):
    @extend_schema(responses=JobSerializer)
    def get(self, request: Request, job_id: int) -> Response:
        return Response(JobSerializer(get_job(signed_in_user(request), job_id)).data)

    @extend_schema(request=JobActionSerializer, responses=JobSerializer)
    def post(self, request: Request, job_id: int) -> Response:
        """Move a job up (`raise`), or pause, resume, retry or cancel it."""
        job = get_job(signed_in_user(request), job_id)
        body = JobActionSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        services.apply_job_action(job, body.validated_data["action"])
        return Response(JobSerializer(job).data)
