"""A hand exists only for its own player, and a picture only while the admin lets it be shown."""

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotator.species.models import Crop
from games.access import get_session
from games.match import stock
from games.match.dealing import unanswered
from games.match.models import GAME, Card, Query
from games.match.selectors import AHEAD
from games.models import Session


def get_match_session(request: HttpRequest | Request, session_id: int) -> Session:
    session = get_session(request, session_id)
    if session.game != GAME:
        raise Http404
    return session


def get_query(request: Request, query_id: int) -> Query:
    """Only once the player has been sent it."""
    query = get_object_or_404(Query.objects.select_related("hand"), pk=query_id)
    query.hand.session = get_session(request, query.hand.session_id)
    if unanswered(query.hand).filter(number__lt=query.number).count() >= AHEAD:
        raise Http404
    return query


def get_card(request: Request, card_id: int) -> Card:
    card = get_object_or_404(Card.objects.select_related("hand"), pk=card_id)
    card.hand.session = get_session(request, card.hand.session_id)
    return card


def crop_of(shown: Query | Card) -> Crop:
    return get_object_or_404(stock.showable(shown.hand.session.arcade.project), pk=shown.crop_id)
