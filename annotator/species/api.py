"""Uploading crops: start a batch, send it in parts, and have it read."""

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.jobs.api import JobSerializer
from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.projects.models import Role
from annotator.species import intake, queueing
from annotator.species.access import get_batch
from annotator.species.models import Batch


class CropBatchSerializer(serializers.ModelSerializer):
    folders = serializers.ChoiceField(intake.Folders.choices, help_text="What the names of its folders are.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = ["id", "name", "folders", "page"]

    def get_page(self, batch: Batch) -> str:
        return reverse("species:batch", args=[batch.pk])


class CropPartSerializer(serializers.Serializer):
    part = serializers.IntegerField(min_value=0, max_value=999_999)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    paths = serializers.ListField(child=serializers.CharField(max_length=4096))


class Batches(APIView):
    @extend_schema(request=CropBatchSerializer, responses={201: CropBatchSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        project = get_project(request.user, project_id, Role.ADMIN)
        body = CropBatchSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        body.save(project=project, user=user_of(request))
        return Response(body.data, 201)


class Parts(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=CropPartSerializer, responses={204: None})
    def post(self, request: Request, batch_id: int) -> Response:
        """One zip, or up to 500 pictures, each with its path. A part that is sent again is replaced."""
        batch = get_batch(request.user, batch_id)
        intake.receive(batch, **validate_request(CropPartSerializer, request.data))
        return Response(status=204)


class Finish(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, batch_id: int) -> Response:
        """Read what was sent. Embedding and clustering follow."""
        return Response(JobSerializer(queueing.intake(get_batch(request.user, batch_id))).data, 202)
