"""Resumable upload: begin, send pieces in order, finish."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.access import get_project, user_of
from annotator.projects.api_base import validate_request
from annotator.projects.models import Role
from annotator.videos import uploads
from annotator.videos.access import get_upload
from annotator.videos.api.records import VideoSerializer
from annotator.videos.models import Upload


class UploadSerializer(serializers.ModelSerializer):
    received = serializers.SerializerMethodField()
    chunk_size = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = ["id", "name", "size", "fingerprint", "deployment", "received", "chunk_size"]
        extra_kwargs = {"size": {"min_value": 0}}

    def get_received(self, upload: Upload) -> int:
        return uploads.received(upload)

    def get_chunk_size(self, upload: Upload) -> int:
        return uploads.CHUNK_BYTES


class OffsetSerializer(serializers.Serializer):
    offset = serializers.IntegerField(min_value=0)


class Uploads(APIView):
    @extend_schema(request=UploadSerializer, responses=UploadSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Begin an upload, or find your unfinished one with this name, size and fingerprint (any text)."""
        project = get_project(request.user, project_id, Role.ADMIN)
        upload = uploads.begin(project, user_of(request), **validate_request(UploadSerializer, request.data))
        return Response(UploadSerializer(upload).data)


class OneUpload(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("offset", int, required=True)],
        request={"application/octet-stream": bytes},
        responses=UploadSerializer,
    )
    def put(self, request: Request, upload_id: int) -> Response:
        """Send up to `chunk_size` bytes from `offset`. Go on from the `received` in the reply."""
        upload = get_upload(request.user, upload_id)
        offset = validate_request(OffsetSerializer, request.query_params)["offset"]
        uploads.append(upload, offset, request.read(uploads.CHUNK_BYTES + 1))
        return Response(UploadSerializer(upload).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, upload_id: int) -> Response:
        uploads.discard(get_upload(request.user, upload_id))
        return Response(status=204)


class FinishUpload(APIView):
    @extend_schema(request=None, responses=VideoSerializer)
    def post(self, request: Request, upload_id: int) -> Response:
        """Make the video and queue its ingest. It can be played once its `state` is `ready`."""
        return Response(VideoSerializer(uploads.finish(get_upload(request.user, upload_id))).data)
