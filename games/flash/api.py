from django.db import transaction
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import arrival_time, validate_request
from games.access import get_session
from games.flash import attempts, clips, results, selectors, serializers
from games.flash.access import get_attempt, get_segment
from games.flash.models import GAME
from games.guests import throttle


def _shown_count(request: Request) -> int:
    return int(validate_request(serializers.FlashProgressSerializer, request.data)["shown"])


class FlashState(APIView):
    @extend_schema(responses=serializers.FlashStateSerializer)
    def get(self, request: Request, session_id: int) -> Response:
        """Where a player stands in a session of Flash the Fish."""
        state = selectors.session_state(get_session(request, session_id, GAME))
        return Response(serializers.FlashStateSerializer(state).data)


class FlashNews(APIView):
    @extend_schema(request=None, responses=serializers.FlashNewsSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Bonuses for fish that other players have confirmed. Each is told once: ask between levels."""
        return Response(results.collect_bonus_news(get_session(request, session_id, GAME)))


class DealAttempt(APIView):
    @extend_schema(request=serializers.FlashChoiceSerializer, responses=serializers.FlashDealSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Deal a try at an open level. Load its segments, and then `start` it.

        If a try at this level is under way, as after a reload, it is paused and returned instead.
        A try under way at another level ends. To begin a level afresh, `end` its try first.
        """
        session = get_session(request, session_id, GAME)
        throttle(request, "flash deal")
        attempt = attempts.begin_attempt(
            session, validate_request(serializers.FlashChoiceSerializer, request.data)["level"]
        )
        return Response(serializers.FlashDealSerializer(selectors.deal_json(attempt)).data)


class SegmentPictures(APIView):
    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, segment_id: int) -> HttpResponse:
        """A segment's JPEGs, end to end: cut them apart by its `sizes`."""
        segment = get_segment(request, segment_id)
        throttle(request, "flash pictures")
        body = clips.packed_pictures(segment.clip, segment.skip, segment.count)
        return HttpResponse(body, "application/octet-stream", headers={"Cache-Control": "no-store"})


class StartAttempt(APIView):
    @extend_schema(request=None, responses=serializers.FlashStartedSerializer)
    def post(self, request: Request, attempt_id: int) -> Response:
        """Start or resume the clock. When this answers, show picture `shown` and go on at `rate`."""
        started = serializers.FlashAttemptSerializer(
            attempts.start_attempt(get_attempt(request, attempt_id))
        ).data
        return Response({**started, "click_gap": attempts.current_click_gap()})


class TickAttempt(APIView):
    @extend_schema(request=serializers.FlashProgressSerializer, responses=serializers.FlashAttemptSerializer)
    def post(self, request: Request, attempt_id: int) -> Response:
        """Say how far the level has got, after 3 s without a click, so that a reload resumes there.

        Stop if `state` is no longer "playing": an admin may have closed a video.
        """
        attempt = attempts.record_shown(get_attempt(request, attempt_id), _shown_count(request))
        return Response(serializers.FlashAttemptSerializer(attempt).data)


class PauseAttempt(APIView):
    @extend_schema(request=serializers.FlashProgressSerializer, responses=serializers.FlashAttemptSerializer)
    def post(self, request: Request, attempt_id: int) -> Response:
        """Stop the clock, after sending any waiting clicks. The 21st pause ends the try."""
        attempt = attempts.pause_attempt(get_attempt(request, attempt_id), _shown_count(request))
        return Response(serializers.FlashAttemptSerializer(attempt).data)


class EndAttempt(APIView):
    @extend_schema(request=serializers.FlashProgressSerializer, responses=serializers.FlashSummarySerializer)
    def post(self, request: Request, attempt_id: int) -> Response:
        """End a try, after sending any waiting clicks. It is finished if all its pictures were shown."""
        attempt = attempts.end_attempt(get_attempt(request, attempt_id), _shown_count(request))
        return Response(serializers.FlashSummarySerializer(selectors.attempt_summary(attempt)).data)


class AttemptClicks(APIView):
    @extend_schema(request=serializers.FlashClicksSerializer, responses=serializers.FlashScoredSerializer)
    def post(self, request: Request, attempt_id: int) -> Response:
        """Score and store clicks. Keep one request in flight, and put what waits into the next.

        Sending a click again is harmless. One that arrives more than 5 s late earns nothing.
        """
        throttle(request, "flash clicks")
        body = request.data  # read before the lock is taken
        with attempts.measure_scoring_cost(), transaction.atomic():
            attempt = get_attempt(request, attempt_id, locked=True)
            clicks = validate_request(serializers.FlashClicksSerializer, body)["clicks"]
            photos = attempts.record_clicks(attempt, clicks, arrival_time(request))
        scored = {"photos": photos, "score": attempt.score, "click_gap": attempts.current_click_gap()}
        return Response(serializers.FlashScoredSerializer(scored).data)
