"""A try exists only for its own player."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from rest_framework.request import Request

from annotator.projects.prepared import PreparedQuery
from games.access import get_session, require_own, with_session
from games.flash.models import GAME, Attempt, Clip, Segment
from games.models import Session


@PreparedQuery
def _attempt(pk: int) -> QuerySet[Attempt]:
    return with_session(Attempt.objects.filter(pk=pk).order_by(), "session")


@PreparedQuery
def _locked_attempt(pk: int) -> QuerySet[Attempt]:
    locked = Attempt.objects.select_for_update(of=["self"], no_key=True)
    return with_session(locked.filter(pk=pk).order_by(), "session")


@PreparedQuery
def _servable_segment(pk: int) -> QuerySet[Segment]:
    segments = Segment.objects.filter(pk=pk, clip__in=Clip.servable.all()).select_related("clip")
    large = "packed_reference", "clip__packed_reference", "clip__packed_gold", "clip__watched"
    return with_session(segments.defer(*large), "attempt__session")


def get_flash_session(request: HttpRequest | Request, session_id: int) -> Session:
    session = get_session(request, session_id)
    if session.game != GAME:
        raise Http404
    return session


def get_attempt(request: Request, attempt_id: int, *, locked: bool = False) -> Attempt:
    attempt = (_locked_attempt if locked else _attempt).or_404(attempt_id)
    require_own(request, attempt.session)
    return attempt


def get_segment(request: Request, segment_id: int) -> Segment:
    """Only while its video is open to the game."""
    segment = _servable_segment.or_404(segment_id)
    require_own(request, segment.attempt.session)
    return segment
