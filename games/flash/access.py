"""Loads attempts and segments for their own player only."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from annotator.common.queries import built_once
from games.access import require_own_session, with_session
from games.flash.models import Attempt, Clip, Segment


def get_attempt(request: Request, attempt_id: int, *, locked: bool = False) -> Attempt:
    attempts = (
        Attempt.objects.select_for_update(of=["self"], no_key=True) if locked else Attempt.objects.all()
    )
    attempt = get_object_or_404(with_session(attempts, "session"), pk=attempt_id)
    require_own_session(request, attempt.session)
    return attempt


@built_once
def _servable_segments() -> QuerySet[Segment]:
    segments = Segment.objects.filter(clip__in=Clip.servable.all()).select_related("clip")
    large = "packed_reference", "clip__packed_reference", "clip__packed_gold", "clip__watched"
    return with_session(segments.defer(*large), "attempt__session")


def get_segment(request: Request, segment_id: int) -> Segment:
    """Load a segment, but only while its video is open to the game."""
    segment = get_object_or_404(_servable_segments(), pk=segment_id)
    require_own_session(request, segment.attempt.session)
    return segment
