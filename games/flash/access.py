"""A try exists only for its own player."""

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from games.access import get_session
from games.flash.models import GAME, Attempt, Clip, Segment
from games.models import Session


def get_flash_session(request: HttpRequest | Request, session_id: int) -> Session:
    session = get_session(request, session_id)
    if session.game != GAME:
        raise Http404
    return session


def get_attempt(request: Request, attempt_id: int) -> Attempt:
    attempt = get_object_or_404(Attempt, pk=attempt_id)
    attempt.session = get_session(request, attempt.session_id)
    return attempt


def get_segment(request: Request, segment_id: int) -> Segment:
    """Only while its video is open to the game."""
    segments = Segment.objects.filter(clip__in=Clip.servable.all()).select_related("attempt", "clip")
    segment = get_object_or_404(segments, pk=segment_id)
    get_session(request, segment.attempt.session_id)
    return segment
