from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core import formats
from annotator.core.errors import InputError
from annotator.exchange import services
from annotator.exchange.access import ROLE, get_exchange_job
from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions, require_may_export
from annotator.exchange.options import (
    FIRST_NUMBER_CHOICES,
    KIND_CHOICES,
    LENGTH_UNIT_CHOICES,
    MARKING_CHOICES,
    SCOPE_CHOICES,
    ImportOptions,
)
from annotator.exchange.services import KEPT_DAYS
from annotator.jobs.api import JobSerializer
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import User


class ImportSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    author = serializers.CharField(
        required=False, max_length=150, validators=[User.username_validator], help_text="You, unless given."
    )
    format = serializers.ChoiceField(list(formats.FORMATS), required=False)
    video = serializers.CharField(required=False, max_length=500, help_text="A video's name.")
    frames = serializers.CharField(required=False, max_length=2000, help_text="Such as 0-299,600-899.")
    scope = serializers.ChoiceField(list(SCOPE_CHOICES), required=False)
    marking = serializers.ChoiceField(
        list(MARKING_CHOICES), required=False, help_text="How its author worked."
    )
    proposals = serializers.BooleanField(
        allow_null=True,
        default=None,
        help_text="Whether it is a detector's run. It must be given for a file of mostly uncertain scores.",
    )
    kind = serializers.ChoiceField(
        list(KIND_CHOICES), required=False, help_text="What a data set's new pictures become."
    )
    deployment = serializers.CharField(required=False, max_length=200, help_text="Where they go.")
    rate = serializers.FloatField(required=False, help_text="A new sequence's pictures a second.")
    first_number = serializers.ChoiceField(
        list(FIRST_NUMBER_CHOICES), required=False, help_text="The number of a video's first picture."
    )
    length_unit = serializers.ChoiceField(
        list(LENGTH_UNIT_CHOICES), required=False, help_text="Of the fish's lengths, if it is in doubt."
    )
    gold = serializers.BooleanField(default=False)
    add_videos = serializers.BooleanField(default=False)
    skip_missing = serializers.BooleanField(default=False)
    preview = serializers.BooleanField(default=False, help_text="Report, and store nothing until confirmed.")


class ExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(EXPORT_FORMATS))
    source = serializers.CharField(  # type: ignore[assignment]
        required=False, max_length=150, help_text="`best` (the default), `detector` or a username."
    )
    videos = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62),
        required=False,
        max_length=10_000,
        help_text="Video ids. All, unless given.",
    )
    images = serializers.BooleanField(default=False)
    split = serializers.CharField(
        required=False,
        max_length=20,
        help_text="`keep` (the default), `new`, percentages such as `70/20/10`, `none`, or one part: "
        "`train`, `val` or `test`.",
    )


class ImportsView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Import annotation files, all or nothing. The finished job's `result` is the report."""
        project = get_project(request.user, project_id, ROLE)
        options = dict(validate_request(ImportSerializer, request.data))
        uploads, author = options.pop("files"), options.pop("author", "")
        kind = services.PREVIEW_JOB if options.pop("preview") else services.IMPORT_JOB
        job = services.queue_import(
            project, signed_in_user(request), uploads, ImportOptions(**options), author, kind
        )
        return Response(JobSerializer(job).data, status=202)


class ConfirmImportView(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, job_id: int) -> Response:
        """Import what a finished preview showed. Asking again gives the same job."""
        user = signed_in_user(request)
        job = services.confirm_import(get_exchange_job(user, job_id, (services.PREVIEW_JOB,)), user)
        return Response(JobSerializer(job).data, status=202)


class ExportsView(APIView):
    @extend_schema(request=ExportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Start an export. The finished job's `result.download` is where to get it."""
        project = get_project(request.user, project_id, ROLE)
        options = ExportOptions(**validate_request(ExportSerializer, request.data))
        job = services.queue_export(project, signed_in_user(request), options)
        return Response(JobSerializer(job).data, status=202)


class ExportDownloadView(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, job_id: int) -> HttpResponseBase:
        """A finished export: its one file, or a zip."""
        job = get_exchange_job(signed_in_user(request), job_id, (services.EXPORT_JOB,))
        require_may_export(signed_in_user(request), job.project, ExportOptions(**job.input["options"]))
        if job.state != JobState.DONE:
            raise InputError(f"There is nothing to download: this export is {job.state}.")
        if (stored := services.stored_download(job)) is None:
            raise InputError(f"Exports are kept for {KEPT_DAYS} days, and this one is gone. Export again.")
        return send_file(request, local_path(stored), save_as=job.result["file_name"])
