"""The routes that a player reads a video from."""

import threading

from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import APIException, Throttled
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core.video.pieces import PIECE_FRAMES
from annotator.videos import files, playback
from annotator.videos.access import get_video
from annotator.videos.models import Video
from annotator.videos.playback import PlaybackSource

MP4 = "video/mp4"
FRAMES_PARAMETER = OpenApiParameter(
    "frames",
    int,
    description="The `frame_count` that you know. If it has changed, the answer is 409.",
)
# A page of excerpts asks for many pieces at once, which must not take all of a process's threads.
_makers = threading.BoundedSemaphore(3)


class Renumbered(APIException):
    status_code = status.HTTP_409_CONFLICT
    default_detail = "Some frames of this video proved damaged, so the others have new numbers."


class Superseded(APIException):
    status_code = status.HTTP_410_GONE
    default_detail = "The whole copy is ready. Play that."


def require_same_numbering(request: Request, video: Video) -> None:
    if video.is_stills:
        return  # pictures are only ever appended
    if request.query_params.get("frames", str(video.frame_count)) != str(video.frame_count):
        raise Renumbered


def _get_playable_video(request: Request, video_id: int) -> Video:
    video = get_video(request.user, video_id)
    if video.is_stills:
        raise Http404("Still pictures are read one by one, from the frames route.")
    if not (video.playback or video.index):
        raise Http404("The video is not ready.")
    require_same_numbering(request, video)
    return video


class VideoPlaybackView(APIView):
    @extend_schema(parameters=[FRAMES_PARAMETER], responses={(200, MP4): bytes})
    def get(self, request: Request, video_id: int) -> HttpResponseBase:
        """The video for browsers, in which frame n is shown at n / playback_rate seconds.

        A copy that is not finished is sent from its start as it is made, without ranges.
        """
        video = _get_playable_video(request, video_id)
        source = playback.playback_source(video)
        if source == PlaybackSource.ORIGINAL:
            return send_file(request, files.original_path(video), MP4)
        if source == PlaybackSource.PIECES:
            headers = {"Cache-Control": "no-store", "Accept-Ranges": "none"}
            return StreamingHttpResponse(playback.stream_pieces(video), content_type=MP4, headers=headers)
        try:
            return send_file(request, local_path(str(video.playback.name)), MP4)
        except FileNotFoundError as error:
            raise Http404("The playback copy has gone.") from error


class PlaybackPlanSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(PlaybackSource.choices)
    piece_frames = serializers.IntegerField()


class PlaybackPlanView(APIView):
    @extend_schema(parameters=[FRAMES_PARAMETER], responses=PlaybackPlanSerializer)
    def get(self, request: Request, video_id: int) -> Response:
        """Whether the playback route gives a finished copy or the original, or is best read in pieces."""
        source = playback.playback_source(_get_playable_video(request, video_id))
        return Response({"kind": source.value, "piece_frames": PIECE_FRAMES})


class PlaybackPieceView(APIView):
    @extend_schema(parameters=[FRAMES_PARAMETER], responses={(200, MP4): bytes})
    def get(self, request: Request, video_id: int, piece: int) -> HttpResponse:
        """`piece_frames` frames of an unfinished copy, as a fragmented MP4. Pieces count from 0.

        The answer is 410 once the whole copy is ready, and 429 while the server is making too many others.
        """
        video = _get_playable_video(request, video_id)
        if video.playback:
            raise Superseded
        pieces = playback.pieces_of(video)
        if piece >= len(pieces):
            raise Http404(f"The video has {len(pieces)} pieces.")
        try:
            if not pieces.has(piece):
                _make_unless_busy(video, piece)
            return HttpResponse(pieces.as_mp4(piece), content_type=MP4, headers={"Cache-Control": "no-store"})
        except FileNotFoundError as error:  # the pieces were joined and removed just now
            raise Superseded from error


def _make_unless_busy(video: Video, piece: int) -> None:
    if not _makers.acquire(blocking=False):
        raise Throttled(wait=1)
    try:
        playback.make_piece(video, piece)
    finally:
        _makers.release()
