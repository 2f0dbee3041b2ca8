"""A video's files and frames."""

from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.sending import send_file
from annotator.projects.storage import local_path
from annotator.videos import frames
from annotator.videos.access import get_video
from annotator.videos.files import original_path


def _serve_derived(request: Request, file: FieldFile, content_type: str) -> HttpResponseBase:
    if not file or not file.storage.exists(str(file.name)):
        raise Http404("The video is not ready.")
    return send_file(request, local_path(str(file.name)), content_type)


class Playback(APIView):
    @extend_schema(responses={(200, "video/mp4"): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        """The copy for browsers, in which frame n is shown at n / playback_rate seconds."""
        return _serve_derived(request, get_video(request.user, video_id).playback, "video/mp4")


class Thumbnail(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        return _serve_derived(request, get_video(request.user, video_id).thumbnail, "image/jpeg")


class Original(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        """The file as it was added, under the name that it had."""
        video = get_video(request.user, video_id)
        return send_file(request, original_path(video), save_as=video.file_name)


class Frame(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, video_id: int, frame: int) -> HttpResponse:
        """One frame of the original, upright and at full size. Frames count from 0."""
        video = get_video(request.user, video_id)
        if frame >= video.frame_count:
            raise Http404(f"The video has {video.frame_count} frames.")
        [(_, pixels)] = frames.read_frames(video, [frame])
        return HttpResponse(frames.jpeg(pixels), content_type="image/jpeg")


class TimesSerializer(serializers.Serializer):
    times = serializers.ListField(child=serializers.FloatField())


class Times(APIView):
    @extend_schema(responses=TimesSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """The true time of every frame, in seconds from frame 0."""
        return Response({"times": frames.frame_times(get_video(request.user, video_id)).round(6).tolist()})
