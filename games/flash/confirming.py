"""What other players make of a click: a bonus for a fish that the reference missed, and a truer quality."""

from django.db import transaction

from annotator.clicks.selectors import verdicts
from annotator.core.clicks import Verdict
from annotator.videos.models import Video
from games.flash import players
from games.flash.models import Attempt, Click, Segment
from games.flash.rules.scoring import CONFIRMED_POINTS, Outcome
from games.models import Session
from games.scores import add_points

_CONFIRMED = {Verdict.CONFIRMED: True, Verdict.CONTRADICTED: False, Verdict.UNKNOWN: None}


def apply_verdicts(video: Video) -> None:
    """Record which clicks on no known fish other players have confirmed or contradicted.

    A confirmed click earns a bonus once, and it is never taken back.
    """
    doubted = Click.objects.filter(segment__clip__video=video, fish=None).values("segment")
    segments = Segment.objects.filter(pk__in=doubted).select_related("play", "attempt__session__user")
    for segment in segments.exclude(play=None):
        assert segment.play
        changed = []
        for click, verdict in zip(players.real_clicks(segment.pk), verdicts(segment.play), strict=True):
            if click.fish is None and click.confirmed != _CONFIRMED[verdict]:
                click.confirmed = _CONFIRMED[verdict]
                changed.append(click)
        if changed:
            _record(segment, changed, video)


@transaction.atomic
def _record(segment: Segment, clicks: list[Click], video: Video) -> None:
    Click.objects.bulk_update(clicks, ["confirmed"])
    found = segment.clicks.filter(confirmed=True, outcome=Outcome.MISS, bonus=0).update(
        bonus=CONFIRMED_POINTS
    )
    add_points(segment.attempt.session, found * CONFIRMED_POINTS)
    if segment.gold_objects:
        players.measure(segment)
        players.publish(video.project, segment.attempt.session.user)


def tell(session: Session) -> dict[str, int]:
    """Return the player's untold bonuses from all their sessions in this project, and mark them told."""
    theirs = Attempt.objects.filter(session__arcade=session.arcade_id, session__user=session.user_id)
    photos = Click.objects.filter(attempt__in=theirs, bonus__gt=0, told=False).update(told=True)
    return {"photos": photos, "points": photos * CONFIRMED_POINTS}
