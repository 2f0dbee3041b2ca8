"""A hand exists only for its own player, and a picture only while the admin lets it be shown."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from rest_framework.request import Request

from annotator.projects.prepared import PreparedQuery
from annotator.species.models import Crop
from games.access import get_session, require_own, with_session
from games.match import stock
from games.match.dealing import coming
from games.match.models import GAME, Card, Query
from games.models import Session


@PreparedQuery
def _query(pk: int) -> QuerySet[Query]:
    return with_session(Query.objects.filter(pk=pk), "hand__session")


@PreparedQuery
def _card(pk: int) -> QuerySet[Card]:
    return with_session(Card.objects.filter(pk=pk), "hand__session")


@PreparedQuery
def _showable(crop: int, project: int) -> QuerySet[Crop]:
    return stock.showable(project).filter(pk=crop).only("image")


def get_match_session(request: HttpRequest | Request, session_id: int) -> Session:
    session = get_session(request, session_id)
    if session.game != GAME:
        raise Http404
    return session


def get_query(request: Request, query_id: int) -> Query:
    """Only once the player has been sent it."""
    query = _query.or_404(query_id)
    require_own(request, query.hand.session)
    if query.verdict is None and query.pk not in coming(query.hand_id):
        raise Http404
    return query


def get_card(request: Request, card_id: int) -> Card:
    card = _card.or_404(card_id)
    require_own(request, card.hand.session)
    return card


def crop_of(shown: Query | Card) -> Crop:
    return _showable.or_404(shown.crop_id or 0, shown.hand.session.arcade.project_id)
