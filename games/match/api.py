from functools import partial
from io import BytesIO
from random import Random

from django.core.cache import cache
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from PIL import Image, ImageOps
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotator.projects.api_base import validate_request
from annotator.species.models import Crop
from games.access import get_session
from games.guests import throttle
from games.match import access, answering, dealing, selectors, serializers
from games.match.models import GAME

SIDE = 320
MAT = "#06202f"
KEPT_SECONDS = 300


class Deal(APIView):
    @extend_schema(request=None, responses=serializers.QuizStateSerializer)
    def post(self, request: Request, session_id: int) -> Response:
        """Start or resume a session of the matching game. Ask again after a 404 from a query or a picture."""
        session = get_session(request, session_id, GAME)
        throttle(request, "match deal")
        rows = selectors.HandRows.read(dealing.deal(session, Random()))
        return Response(serializers.QuizStateSerializer(selectors.state(rows)).data)


class Answers(APIView):
    @extend_schema(request=serializers.QuizChoiceSerializer, responses=serializers.QuizAnsweredSerializer)
    def post(self, request: Request, query_id: int) -> Response:
        """Answer the first open query. Answering again gives the first verdict, and earns nothing."""
        query = access.get_query(request, query_id)
        throttle(request, "match answer")
        card = validate_request(serializers.QuizChoiceSerializer, request.data)["card"]
        # A new answer is accepted only if the hand is not stale. After a repeated answer, the hand may need
        # to be dealt again.
        if query.verdict is not None:
            dealing.deal(query.hand.session, Random())
        verdict, rows = answering.answer(query, card)
        return Response({"verdict": verdict, "state": selectors.state(rows)})


class QueryPicture(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, query_id: int) -> HttpResponse:
        """The fish to be matched."""
        crop = access.crop_of(access.get_query(request, query_id))
        throttle(request, "match picture")
        return _picture(_encoded(crop))


class CardPicture(APIView):
    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, card_id: int) -> HttpResponse:
        """A candidate species."""
        crop = access.crop_of(access.get_card(request, card_id))
        throttle(request, "match picture")
        return _picture(cache.get_or_set(f"match-card:{crop.pk}", partial(_encoded, crop), KEPT_SECONDS))


def _encoded(crop: Crop) -> bytes:
    """Re-encode a crop at a fixed size, so that no name, date, metadata or size reveals its source."""
    with crop.image.open() as file, Image.open(file) as image:
        square = ImageOps.pad(image.convert("RGB"), (SIDE, SIDE), color=MAT)
    square.info.clear()
    square.save(body := BytesIO(), "JPEG", quality=88)
    return body.getvalue()


def _picture(jpeg: bytes | None) -> HttpResponse:
    return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "no-store"})
