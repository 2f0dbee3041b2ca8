"""The API of the bonus levels: deal a round, and answer it."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from games import access, guests
from games.flash.bonus import follow, match
from games.flash.bonus.rules import MOST_PICTURES
from games.models import Session


class DealtSerializer(serializers.Serializer):
    round = serializers.IntegerField()
    generated = serializers.BooleanField(help_text="Generated footage, which the screen must call that.")


class AnswerSerializer(serializers.Serializer):
    round = serializers.IntegerField()


class VerdictSerializer(serializers.Serializer):
    points = serializers.IntegerField(help_text="Already added to the session.")
    remark = serializers.CharField()


class FollowRingSerializer(serializers.Serializer):
    x = serializers.FloatField()
    y = serializers.FloatField()
    radius = serializers.FloatField()


class FollowOfferSerializer(DealtSerializer):
    pictures = serializers.ListField(child=serializers.CharField(), help_text="JPEGs, in base 64.")
    rate = serializers.IntegerField(help_text="Pictures a second.")
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    ring = FollowRingSerializer(help_text="Around the fish on the first picture, in its pixels.")


class FollowAnswerSerializer(AnswerSerializer):
    line = serializers.ListField(
        child=serializers.ListField(
            child=serializers.FloatField(), min_length=2, max_length=2, allow_null=True
        ),
        max_length=MOST_PICTURES,
        help_text="For each picture, x and y in its pixels, or null where the finger was lifted.",
    )


class FollowVerdictSerializer(VerdictSerializer):
    near = serializers.ListField(child=serializers.BooleanField(), help_text="Which points were on the fish.")


class MatchOfferSerializer(DealtSerializer):
    reference = serializers.CharField(help_text="A data URL.")
    photos = serializers.ListField(child=serializers.CharField(), help_text="Data URLs, in random order.")
    borrowed = serializers.IntegerField(help_text="How many of them the player did not take.")


class MatchAnswerSerializer(AnswerSerializer):
    choice = serializers.IntegerField(min_value=0, help_text="A place in `photos`.")


class MatchLikenessSerializer(serializers.Serializer):
    keypoints = serializers.IntegerField(help_text="SIFT keypoints that match the reference's.")
    colour = serializers.FloatField(help_text="The overlap of their colours, from 0 to 1.")
    best = serializers.BooleanField()


class MatchVerdictSerializer(VerdictSerializer):
    likenesses = MatchLikenessSerializer(many=True)


def _throttled_session(request: Request, session_id: int, bucket: str) -> Session:
    session = access.get_session(request, session_id)
    guests.throttle(request, bucket)
    return session


class DealFollow(APIView):
    @extend_schema(request=None, responses=FollowOfferSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Point out a fish to follow. It takes the place of a round that was not answered."""
        offer = follow.deal_follow_round(_throttled_session(request, session_id, "bonus deal"))
        return Response(FollowOfferSerializer(offer).data)


class AnswerFollow(APIView):
    @extend_schema(request=FollowAnswerSerializer, responses=FollowVerdictSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Score a line. Sending another gives the first verdict again, and earns nothing."""
        session = _throttled_session(request, session_id, "bonus")
        given = validate_request(FollowAnswerSerializer, request.data)
        return Response(follow.answer_follow_round(session, given["round"], given["line"]))


class DealMatch(APIView):
    @extend_schema(request=None, responses=MatchOfferSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Lay out photos to match. They take the place of a round that was not answered."""
        offer = match.deal_match_round(_throttled_session(request, session_id, "bonus deal"))
        return Response(MatchOfferSerializer(offer).data)


class AnswerMatch(APIView):
    @extend_schema(request=MatchAnswerSerializer, responses=MatchVerdictSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Score a choice. Sending another gives the first verdict again, and earns nothing."""
        session = _throttled_session(request, session_id, "bonus")
        given = validate_request(MatchAnswerSerializer, request.data)
        return Response(match.answer_match_round(session, given["round"], given["choice"]))
