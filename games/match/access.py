"""Loads queries and cards for their own player only, and pictures only while the admin allows them."""

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotator.species.models import Crop
from games.access import require_own_session, with_session
from games.match import stock
from games.match.models import Card, Query
from games.match.services import sent_query_ids


def get_query(request: Request, query_id: int) -> Query:
    """Load a query, but only once it has been sent to the player."""
    query = get_object_or_404(with_session(Query.objects.all(), "hand__session"), pk=query_id)
    require_own_session(request, query.hand.session)
    if query.verdict is None and query.pk not in sent_query_ids(query.hand_id):
        raise Http404
    return query


def get_card(request: Request, card_id: int) -> Card:
    card = get_object_or_404(with_session(Card.objects.all(), "hand__session"), pk=card_id)
    require_own_session(request, card.hand.session)
    return card


def get_shown_crop(shown: Query | Card) -> Crop:
    showable = stock.showable_crops(shown.hand.session.arcade.project_id)
    return get_object_or_404(showable.only("image"), pk=shown.crop_id or 0)
