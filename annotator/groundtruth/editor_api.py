"""What the editor asks for as a person moves through a recording."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.groundtruth import access
from annotator.groundtruth.chapters import rest_of_samples
from annotator.groundtruth.editor_props import editor_props
from annotator.projects.access import signed_in_user


class PeakElsewhereSerializer(serializers.Serializer):
    taxon = serializers.IntegerField(allow_null=True)
    maxn = serializers.IntegerField()
    frame = serializers.IntegerField()
    seconds = serializers.FloatField(help_text="On the deployment's clock.")
    video_name = serializers.CharField()
    url = serializers.CharField(help_text="The editor, on that frame.")
    thumbnail = serializers.CharField()


class RestOfSampleSerializer(serializers.Serializer):
    peaks = PeakElsewhereSerializer(many=True)
    all_seen = serializers.BooleanField(help_text="Whether you looked at all of it in the other recordings.")


class EditorPropsView(APIView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """What the editor's page is given. Its fields change with the editor, and are not for scripts."""
        user = signed_in_user(request)
        return Response(editor_props(user, access.get_ground_truth(user, ground_truth_id)))


class RestOfSamplesView(APIView):
    @extend_schema(responses=RestOfSampleSerializer(many=True))
    def get(self, request: Request, ground_truth_id: int) -> Response:
        """Your own MaxN in your tasks and the deployment's other recordings, for each of its periods."""
        user = signed_in_user(request)
        return Response(rest_of_samples(user, access.get_ground_truth(user, ground_truth_id)))
