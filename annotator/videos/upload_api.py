"""The API for resumable uploads (begin, send pieces in order, finish), and for proposing files' places."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.core.errors import InputError
from annotator.core.formats.archives import MAX_MEMBERS
from annotator.core.picture_folders import sort_drop
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos import folders, uploads
from annotator.videos.access import get_upload
from annotator.videos.api import VideoSerializer
from annotator.videos.models import Upload

MAX_LISTING_BYTES = 64 * 1024**2


def _name_field(max_length: int, help_text: str) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, allow_blank=True, default="", help_text=help_text)


class FilePlaceSerializer(serializers.Serializer):
    deployment = _name_field(200, "Its name. It is made if it is new. Blank leaves the video unsorted.")
    camera = _name_field(200, "Blank is the counted camera.")
    counted = serializers.BooleanField(default=False, help_text="Whether to count the camera, if it is new.")
    recording = _name_field(255, "Shared by the chapters of one recording. Blank goes by names and times.")
    name = _name_field(255, "The video's. Blank is the file's stem.")


class ListedFileSerializer(serializers.Serializer):
    path = serializers.CharField(max_length=4096, trim_whitespace=False, help_text="Such as trip/D1/L/a.mp4.")
    size = serializers.IntegerField(min_value=0)


class FileListSerializer(serializers.Serializer):
    files = ListedFileSerializer(many=True)


class ProposedFileSerializer(ListedFileSerializer):
    place = FilePlaceSerializer()
    added = serializers.BooleanField(
        help_text="Whether that camera already has a file of this name and size."
    )


class ProposalSerializer(serializers.Serializer):
    files = ProposedFileSerializer(many=True)
    counted_cameras = serializers.DictField(
        child=serializers.CharField(), help_text="By the name of each deployment that already has footage."
    )


class ProposalView(APIView):
    @extend_schema(request=FileListSerializer, responses=ProposalSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Sort files into deployments, cameras and recordings by their paths. Nothing is stored."""
        project = get_project(request.user, project_id, Role.ADMIN)
        files = validate_request(FileListSerializer, request.data)["files"]
        return Response(folders.describe_proposal(project, {file["path"]: file["size"] for file in files}))


class DropSerializer(serializers.Serializer):
    paths = serializers.FileField(help_text="The files' paths in UTF-8, with a zero byte between them.")


def _paths_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class SortedDropSerializer(serializers.Serializer):
    videos = _paths_field()
    zips = _paths_field()
    packs = serializers.DictField(child=_paths_field(), help_text="By folder: what to upload as one zip.")
    snapshots = serializers.DictField(child=_paths_field(), help_text="By folder: pictures beside videos.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was left out, in words.")


class SortingView(APIView):
    parser_classes = [MultiPartParser]  # a data set's paths are too many for a request's JSON

    @extend_schema(request=DropSerializer, responses=SortedDropSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Tell videos, pictures and labels from other files, by their paths. Nothing is stored."""
        get_project(request.user, project_id, Role.ADMIN)
        listing = validate_request(DropSerializer, request.data)["paths"]
        text = listing.read(MAX_LISTING_BYTES).decode(errors="replace")
        if listing.size > MAX_LISTING_BYTES or text.count("\0") >= MAX_MEMBERS:
            raise InputError(f"A drop may have {MAX_MEMBERS:,} files. Drop its folders one at a time.")
        return Response(vars(sort_drop(text.split("\0"))))


class UploadSerializer(serializers.ModelSerializer):
    place = FilePlaceSerializer(required=False, write_only=True)
    received = serializers.SerializerMethodField()
    chunk_size = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = ["id", "name", "size", "fingerprint", "deployment", "place", "received", "chunk_size"]
        extra_kwargs = {"size": {"min_value": 0}}

    def get_received(self, upload: Upload) -> int:
        return uploads.bytes_received(upload)

    def get_chunk_size(self, upload: Upload) -> int:
        return uploads.CHUNK_BYTES


class OffsetSerializer(serializers.Serializer):
    offset = serializers.IntegerField(min_value=0)


class BeginUploadView(APIView):
    @extend_schema(request=UploadSerializer, responses=UploadSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Begin an upload, or find your unfinished one with this name, size and fingerprint (any text)."""
        project = get_project(request.user, project_id, Role.ADMIN)
        upload = uploads.begin_upload(
            project, signed_in_user(request), **validate_request(UploadSerializer, request.data)
        )
        return Response(UploadSerializer(upload).data)


class UploadDetailView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("offset", int, required=True)],
        request={"application/octet-stream": bytes},
        responses=UploadSerializer,
    )
    def put(self, request: Request, upload_id: int) -> Response:
        """Send up to `chunk_size` bytes from `offset`. Go on from the `received` in the reply."""
        upload = get_upload(request.user, upload_id)
        offset = validate_request(OffsetSerializer, request.query_params)["offset"]
        uploads.append_chunk(upload, offset, request.read(uploads.CHUNK_BYTES + 1))
        return Response(UploadSerializer(upload).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, upload_id: int) -> Response:
        uploads.discard_upload(get_upload(request.user, upload_id))
        return Response(status=204)


class FinishUploadView(APIView):
    @extend_schema(request=None, responses=VideoSerializer)
    def post(self, request: Request, upload_id: int) -> Response:
        """Make the video and queue its ingest. It can be played once its `state` is `ready`."""
        return Response(VideoSerializer(uploads.finish_upload(get_upload(request.user, upload_id))).data)
