from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.core.annotation import Track
from annotator.core.gallery import PAGE_TILES
from annotator.core.passage.crossings import SAME_CROSSING_SECONDS, Crossing, Line
from annotator.core.survey.timeline import format_clock
from annotator.gallery.loops import steady_loop, whole_frame_loop
from annotator.gallery.serializers import LoopSerializer
from annotator.groundtruth.serializers import CoordinatesField, frame_ranges_field, whole_number_field
from annotator.passage import access, selectors, services
from annotator.passage.models import MAX_DIRECTION_NAME
from annotator.projects.access import signed_in_user
from annotator.projects.taxa import taxon_ids
from annotator.videos.models import Video

SHORTEST_LINE = 0.02  # of the picture
MAX_LOG_CHANGES = 1000
LAST_PAGE = 2**53


class CountingLineSerializer(serializers.Serializer):
    ends = CoordinatesField(help_text="x1, y1, x2 and y2, as shares of the picture.")
    forward = serializers.CharField(
        max_length=MAX_DIRECTION_NAME, help_text="Rightwards, through a line that runs from the top down."
    )
    backward = serializers.CharField(max_length=MAX_DIRECTION_NAME)

    def validate(self, line: dict[str, Any]) -> dict[str, Any]:
        ends = line["ends"]
        if len(ends) != 4 or not all(0 <= share <= 1 for share in ends):
            raise serializers.ValidationError("Give a line's two ends as shares of the picture, from 0 to 1.")
        if np.hypot(*Line(*ends).heading) < SHORTEST_LINE:
            raise serializers.ValidationError("The line is too short for a fish to cross.")
        if line["forward"].casefold() == line["backward"].casefold():
            raise serializers.ValidationError("Give the two directions different names.")
        return line


class LineChangeSerializer(serializers.Serializer):
    line = CountingLineSerializer(allow_null=True)
    before = CountingLineSerializer(allow_null=True, write_only=True, help_text="The line that you last saw.")


class LineView(APIView):
    @extend_schema(responses=LineChangeSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The line at which this video's camera counts passing fish."""
        video = access.get_timed_video(request.user, video_id, access.LOG_ROLE)
        return Response({"line": services.line_json(selectors.line_of(video))})

    @extend_schema(request=LineChangeSerializer, responses=LineChangeSerializer)
    def put(self, request: Request, video_id: int) -> Response:
        """Replace the camera's line, or remove it with null."""
        video = access.get_timed_video(request.user, video_id)
        asked = validate_request(LineChangeSerializer, request.data)
        services.save_line(video, signed_in_user(request), **asked)
        return Response({"line": asked["line"]})


class LoggedCrossingSerializer(serializers.Serializer):
    key = serializers.CharField(max_length=64, help_text="Your own, so that sending it twice is harmless.")
    frame = whole_number_field()
    heading = CoordinatesField(help_text="Its way in the picture: [1, 0] is rightwards, and [0, 1] is down.")
    taxon = whole_number_field(allow_null=True)

    def validate_heading(self, heading: list[float]) -> list[float]:
        if len(heading) != 2 or not any(heading):
            raise serializers.ValidationError("A heading is an x and a y, which are not both 0.")
        return heading


class CrossingLogSerializer(serializers.Serializer):
    add = serializers.ListField(child=LoggedCrossingSerializer(), max_length=MAX_LOG_CHANGES, required=False)
    remove = serializers.ListField(
        child=serializers.CharField(max_length=64), max_length=MAX_LOG_CHANGES, required=False
    )
    watched = frame_ranges_field(required=False, max_length=MAX_LOG_CHANGES)
    start_again = serializers.BooleanField(
        required=False, help_text="First drop all of your log of this video."
    )


class LogView(APIView):
    @extend_schema(request=CrossingLogSerializer, responses={204: None})
    def post(self, request: Request, video_id: int) -> Response:
        """Add to your log of the fish that cross the line, and of the frames that you watched for them."""
        video = access.get_timed_video(request.user, video_id, access.LOG_ROLE)
        services.change_log(
            video, signed_in_user(request), **validate_request(CrossingLogSerializer, request.data)
        )
        return Response(status=status.HTTP_204_NO_CONTENT)


class CrossingsQuerySerializer(serializers.Serializer):
    by_machine = serializers.BooleanField(default=False, help_text="The detector's crossings.")
    again = serializers.BooleanField(default=False, help_text="Also those that have been reviewed.")
    after = serializers.CharField(
        required=False, max_length=64, help_text="The key of the last that you have."
    )


class CrossingTileSerializer(serializers.Serializer):
    key = serializers.CharField()
    video = serializers.IntegerField()
    frame = serializers.IntegerField()
    forward = serializers.BooleanField()
    number = serializers.IntegerField()
    taxon = serializers.IntegerField(allow_null=True)
    rejected = serializers.BooleanField()
    where = serializers.CharField()
    loop = LoopSerializer()
    line = CoordinatesField(help_text="The line's ends, as shares of the loop's picture.")


class CrossingTilesSerializer(serializers.Serializer):
    tiles = CrossingTileSerializer(many=True)
    waiting = serializers.IntegerField(help_text="How many there are from the first of these on.")


class CrossingVerdictSerializer(serializers.Serializer):
    key = serializers.CharField(max_length=64)
    rejected = serializers.BooleanField()
    taxon = whole_number_field(allow_null=True)


class CrossingPageSerializer(serializers.Serializer):
    page = whole_number_field(max_value=LAST_PAGE, help_text="Your own number for this answer.")


class CrossingReviewSerializer(CrossingPageSerializer):
    by_machine = serializers.BooleanField()
    verdicts = serializers.ListField(child=CrossingVerdictSerializer(), max_length=PAGE_TILES)


def _tile(video: Video, line: Line, crossing: Crossing, taxon: int | None) -> dict[str, Any]:
    clock, ends = video.clock, np.array(line)
    if crossing.trail:
        loop, window = steady_loop(video, Track.of(*zip(*crossing.trail, strict=True)))
        pixels = np.array(line.scaled(video.width, video.height))
        ends = (pixels - np.tile(window[:2], 2)) / np.tile(window[2:], 2)
    else:
        start = min(clock.frame_at(clock.seconds(crossing.frame) - SAME_CROSSING_SECONDS), crossing.frame - 1)
        stop = clock.frame_after(crossing.frame, SAME_CROSSING_SECONDS / 2) + 1
        loop = whole_frame_loop(video, max(0, start), min(stop, video.frame_count), [])
    logged = f", logged by {', '.join(crossing.logged_by)}" if crossing.logged_by else ""
    return {
        **{
            field: getattr(crossing, field)
            for field in ("key", "video", "frame", "forward", "number", "rejected")
        },
        "taxon": taxon,
        "where": f"{format_clock(clock.seconds(crossing.frame), 0)} in {video.name}{logged}",
        "loop": loop,
        "line": ends.round(4).tolist(),
    }


class CrossingsView(APIView):
    @extend_schema(parameters=[CrossingsQuerySerializer], responses=CrossingTilesSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """A screenful of the crossings of this video's camera that wait for review, in order of time."""
        video = access.get_video_to_count(request.user, video_id)
        asked, camera = (
            validate_request(CrossingsQuerySerializer, request.query_params),
            services.require_camera(video),
        )
        reader = selectors.PassageReader(video.project, [camera])
        every = reader.to_review(camera, asked["by_machine"])
        start = next((n + 1 for n, each in enumerate(every) if each.key == asked.get("after")), 0)
        waiting = [
            each
            for each in every[start:]
            if (asked["again"] or not each.reviewed) and each.frame < reader.videos[each.video].frame_count
        ]
        ids, tiles = taxon_ids(video.project_id), []
        for each in waiting[:PAGE_TILES]:
            own = reader.videos[each.video]
            tiles.append(_tile(own, camera.lines[own].line, each, ids.get(each.taxon or "")))
        return Response({"tiles": tiles, "waiting": len(waiting)})

    @extend_schema(request=CrossingReviewSerializer, responses={204: None})
    def post(self, request: Request, video_id: int) -> Response:
        """Confirm, rename or reject some crossings. A second answer with the same `page` changes nothing."""
        video = access.get_video_to_count(request.user, video_id)
        services.review_page(
            video, signed_in_user(request), **validate_request(CrossingReviewSerializer, request.data)
        )
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(parameters=[CrossingPageSerializer], responses={204: None})
    def delete(self, request: Request, video_id: int) -> Response:
        """Take one of your answers back."""
        video = access.get_timed_video(request.user, video_id)
        page = validate_request(CrossingPageSerializer, request.query_params)["page"]
        services.take_back_page(video, signed_in_user(request), page)
        return Response(status=status.HTTP_204_NO_CONTENT)
