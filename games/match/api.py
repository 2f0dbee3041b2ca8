"""The API of the matching game: deal a hand, answer its queries, and fetch their pictures."""

from functools import partial
from io import BytesIO
from random import Random

from django.core.cache import cache
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from PIL import Image, ImageOps
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.common.api import validate_request
from annotator.species.models import Crop
from games.access import get_session
from games.guests import throttle
from games.match import access, selectors, services
from games.match.models import GAME


class QuizCardSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    picture = serializers.CharField()
    name = serializers.CharField()
    common_name = serializers.CharField()
    family = serializers.CharField()


class QuizQuerySerializer(serializers.Serializer):
    id = serializers.IntegerField()
    number = serializers.IntegerField()
    picture = serializers.CharField()
    candidates = QuizCardSerializer(many=True)


class QuizStateSerializer(serializers.Serializer):
    total = serializers.IntegerField()
    answered = serializers.IntegerField()
    score = serializers.IntegerField()
    recognised = serializers.IntegerField(help_text="Species matched with every expert agreeing.")
    helped = serializers.IntegerField(help_text="Answers on crops that no expert has named.")
    queries = QuizQuerySerializer(many=True, help_text="The one to answer, and the one after it.")


class QuizChoiceSerializer(serializers.Serializer):
    card = serializers.IntegerField(allow_null=True, help_text='A candidate\'s id, or null for "others".')


class QuizSupportSerializer(QuizChoiceSerializer):
    judges = serializers.IntegerField()


class QuizVerdictSerializer(serializers.Serializer):
    choice = serializers.IntegerField(allow_null=True, help_text="The answer that stands.")
    points = serializers.IntegerField()
    by_experts = serializers.BooleanField(help_text="Otherwise the judges are other players.")
    judges = serializers.IntegerField()
    support = QuizSupportSerializer(many=True, help_text="The choices that some judges agree with.")
    species = QuizCardSerializer(allow_null=True, help_text="The one with the most judges.")
    also = serializers.ListField(child=serializers.CharField(), help_text="Species that tie with it.")


class QuizAnsweredSerializer(serializers.Serializer):
    verdict = QuizVerdictSerializer()
    state = QuizStateSerializer()


PICTURE_SIDE = 320
PADDING_COLOUR = "#06202f"
CARD_CACHE_SECONDS = 300


class DealHand(APIView):
    @extend_schema(request=None, responses=QuizStateSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Start or resume a session of the matching game. Ask again after a 404 from a query or a picture."""
        session = get_session(request, session_id, GAME)
        throttle(request, "match deal")
        rows = selectors.HandRows.read(services.deal_hand(session, Random()))
        return Response(QuizStateSerializer(selectors.hand_state(rows)).data)


class AnswerQuery(APIView):
    @extend_schema(request=QuizChoiceSerializer, responses=QuizAnsweredSerializer)
    def post(self, request: Request, query_id: int) -> Response:
        """Answer the first open query. Answering again gives the first verdict, and earns nothing."""
        query = access.get_query(request, query_id)
        throttle(request, "match answer")
        card = validate_request(QuizChoiceSerializer, request.data)["card"]
        # A new answer is accepted only if the hand is not stale. After a repeated answer, the hand may need
        # to be dealt again.
        if query.verdict is not None:
            services.deal_hand(query.hand.session, Random())
        verdict, rows = services.answer_query(query, card)
        return Response({"verdict": verdict, "state": selectors.hand_state(rows)})


class QueryPicture(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, query_id: int) -> HttpResponse:
        """The fish to be matched."""
        crop = access.get_shown_crop(access.get_query(request, query_id))
        throttle(request, "match picture")
        return _jpeg_response(_anonymous_jpeg(crop))


class CardPicture(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, card_id: int) -> HttpResponse:
        """A candidate species."""
        crop = access.get_shown_crop(access.get_card(request, card_id))
        throttle(request, "match picture")
        return _jpeg_response(
            cache.get_or_set(f"match-card:{crop.pk}", partial(_anonymous_jpeg, crop), CARD_CACHE_SECONDS)
        )


def _anonymous_jpeg(crop: Crop) -> bytes:
    """Re-encode a crop at a fixed size, so that no name, date, metadata or size reveals its source."""
    with crop.image.open() as file, Image.open(file) as image:
        square = ImageOps.pad(image.convert("RGB"), (PICTURE_SIDE, PICTURE_SIDE), color=PADDING_COLOUR)
    square.info.clear()
    square.save(body := BytesIO(), "JPEG", quality=88)
    return body.getvalue()


def _jpeg_response(jpeg: bytes | None) -> HttpResponse:
    return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "no-store"})
