"""The routes that a browser reads single frames and still pictures from."""

from collections.abc import Callable

from django.http import Http404, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.videos import files
from annotator.videos.access import get_video
from annotator.videos.models import Video
from annotator.videos.playback_api import FRAMES_PARAMETER, require_same_numbering

MAX_PAGE = 5000
JPEG = "image/jpeg"


class PicturePageQuerySerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, max_value=2**30, default=0)
    count = serializers.IntegerField(min_value=1, max_value=MAX_PAGE, default=1000)


class PictureSerializer(serializers.Serializer):
    frame = serializers.IntegerField()
    name = serializers.CharField()
    width = serializers.IntegerField(help_text="Of the upright picture.")
    height = serializers.IntegerField()
    split = serializers.CharField(allow_blank=True, help_text="train, val, test, or blank.")


class PicturePageSerializer(serializers.Serializer):
    total = serializers.IntegerField()
    pictures = PictureSerializer(many=True)


class PictureListView(APIView):
    @extend_schema(parameters=[PicturePageQuerySerializer], responses=PicturePageSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The pictures of an image sequence or set, from frame `start`. A video has none."""
        video = get_video(request.user, video_id)
        query = PicturePageQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        page = video.pictures.filter(frame__gte=query.validated_data["start"])
        rows = page.values("frame", "name", "width", "height", "split")[: query.validated_data["count"]]
        return Response({"total": video.frame_count if video.is_stills else 0, "pictures": list(rows)})


def _get_video_with_frame(request: Request, video_id: int, frame: int) -> Video:
    video = get_video(request.user, video_id)
    require_same_numbering(request, video)
    if frame >= video.frame_count:
        raise Http404(f"The video has {video.frame_count} frames.")
    return video


def unless_cached(request: Request, version: str, make: Callable[[], tuple[bytes, str]]) -> HttpResponseBase:
    """Browsers keep the picture but must ask each time, so that access is checked each time."""
    etag = f'"{version}"'
    response = get_conditional_response(request, etag) or HttpResponse(*make())
    response["ETag"], response["Cache-Control"] = etag, "private, no-cache"
    return response


class VideoFrameView(APIView):
    @extend_schema(
        parameters=[FRAMES_PARAMETER],
        responses={(200, JPEG): bytes, (200, "image/png"): bytes, (200, "image/webp"): bytes},
    )
    def get(self, request: Request, video_id: int, frame: int) -> HttpResponseBase:
        """One frame of the original, upright and at full size. Frames count from 0.

        A still picture comes as its own file if browsers show that rightly. A JPEG may then be upright only
        by its EXIF orientation.
        """
        video = _get_video_with_frame(request, video_id, frame)
        if not video.is_stills:
            return HttpResponse(files.encode_jpeg(files.read_frame(video, frame)), content_type=JPEG)
        picture = video.pictures.get(frame=frame)
        return unless_cached(request, picture.fingerprint, lambda: files.picture_for_browsers(picture))


class FrameThumbnailView(APIView):
    @extend_schema(parameters=[FRAMES_PARAMETER], responses={(200, JPEG): bytes})
    def get(self, request: Request, video_id: int, frame: int) -> HttpResponseBase:
        """One frame, upright and at most 240 pixels on its longer side."""
        video = _get_video_with_frame(request, video_id, frame)
        version = f"{video.fingerprint}-{video.frame_count}-{frame}"
        return unless_cached(request, version, lambda: (files.frame_thumbnail(video, frame), JPEG))
