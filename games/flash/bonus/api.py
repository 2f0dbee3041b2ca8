from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.api_base import validate_request
from games import access, guests
from games.flash.bonus import follow, match, serializers
from games.models import Session


def _session(request: Request, session_id: int, bucket: str) -> Session:
    session = access.get_session(request, session_id)
    guests.throttle(request, bucket)
    return session


class DealFollow(APIView):
    @extend_schema(request=None, responses=serializers.FollowOfferSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Point out a fish to follow. It takes the place of a round that was not answered."""
        offer = follow.deal(_session(request, session_id, "bonus deal"))
        return Response(serializers.FollowOfferSerializer(offer).data)


class AnswerFollow(APIView):
    @extend_schema(request=serializers.FollowAnswerSerializer, responses=serializers.FollowVerdictSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Score a line. Sending another gives the first verdict again, and earns nothing."""
        session = _session(request, session_id, "bonus")
        given = validate_request(serializers.FollowAnswerSerializer, request.data)
        return Response(follow.answer(session, given["round"], given["line"]))


class DealMatch(APIView):
    @extend_schema(request=None, responses=serializers.MatchOfferSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Lay out photos to match. They take the place of a round that was not answered."""
        offer = match.deal(_session(request, session_id, "bonus deal"))
        return Response(serializers.MatchOfferSerializer(offer).data)


class AnswerMatch(APIView):
    @extend_schema(request=serializers.MatchAnswerSerializer, responses=serializers.MatchVerdictSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Score a choice. Sending another gives the first verdict again, and earns nothing."""
        session = _session(request, session_id, "bonus")
        given = validate_request(serializers.MatchAnswerSerializer, request.data)
        return Response(match.answer(session, given["round"], given["choice"]))
