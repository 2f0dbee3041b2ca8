from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from games import access, guests, scores


class PlaceSerializer(serializers.Serializer):
    rank = serializers.IntegerField()
    name = serializers.CharField()
    score = serializers.IntegerField()
    you = serializers.BooleanField()


class RankingSerializer(serializers.Serializer):
    top = PlaceSerializer(many=True)
    own = PlaceSerializer(allow_null=True)


class BoardSerializer(serializers.Serializer):
    by_session = RankingSerializer()
    by_total = RankingSerializer()
    players = serializers.IntegerField()


class SessionLeaderboard(APIView):
    @extend_schema(summary="The leaderboards that a game session is on", responses=BoardSerializer)
    def get(self, request: Request, session_id: int) -> Response:
        session = access.get_session(request, session_id)
        guests.throttle(request, "board")
        board = scores.game_leaderboard(session.arcade, session.game, session.event, session.user)
        return Response(BoardSerializer(board).data)
