from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.best.access import get_video_to_judge
from annotator.clicks import heatmap, selectors
from annotator.clicks.models import ClusteringMethod
from annotator.common.api import validate_request
from annotator.groundtruth.serializers import WindowQuerySerializer, WindowTrackSerializer
from annotator.projects.access import signed_in_user


class ClicksQuerySerializer(WindowQuerySerializer):
    method = serializers.ChoiceField(
        ClusteringMethod.choices, required=False, help_text="The project's, unless given."
    )


class PlayedClickSerializer(serializers.Serializer):
    frame = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    trail = serializers.BooleanField(help_text="A point of a followed path, and no tap.")


class ClicksWindowSerializer(serializers.Serializer):
    clicks = PlayedClickSerializer(many=True)
    clusters = WindowTrackSerializer(many=True, help_text="Points. The paper's r_c is their certainty.")
    tracks = WindowTrackSerializer(many=True, help_text="The players' fish, by the project's method.")


class ClicksWindowView(APIView):
    @extend_schema(parameters=[ClicksQuerySerializer], responses=ClicksWindowSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """Players' clicks from frame `start` up to, but not including, `stop`, and what they come to."""
        video = get_video_to_judge(signed_in_user(request), video_id)
        query = validate_request(ClicksQuerySerializer, request.query_params)
        asked = {"method": selectors.clustering_method(video.project), **query}
        return Response(heatmap.clicks_window(video, **asked))
