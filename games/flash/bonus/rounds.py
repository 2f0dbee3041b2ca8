"""What both bonus levels share: one round for each offer, which scores once."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotator.core.errors import InputError
from games.flash.bonus import rules
from games.flash.bonus.models import Kind, Round
from games.flash.models import Attempt, Opening
from games.models import Session
from games.scores import add_points, lock

Json = dict[str, Any]
TOO_QUICK = "That was quicker than anyone can play it, so it earns nothing."


def standing_offer(session: Session, kind: Kind) -> int:
    """The number of the offer that the player may take up now. Raises InputError if there is none."""
    level = rules.OFFERED_AFTER[kind]
    if not any(each.passed for each in Attempt.objects.filter(session=session, level__gte=level)):
        raise InputError(f"This bonus level opens when you pass level {level}.")
    played = session.bonus_rounds.filter(kind=kind, verdict__isnull=False).count()
    if played >= rules.OFFERS:
        raise InputError("You have already played this bonus level twice. Start a new dive for more.")
    return played + 1


@transaction.atomic
def begin(session: Session, kind: Kind, key: Json) -> Round:
    """Store a new round, in place of one that was never answered, as happens after a reload.

    `key["videos"]` must list the videos that the round shows.
    """
    lock(session)
    offer = standing_offer(session, kind)
    session.bonus_rounds.filter(kind=kind, offer=offer).delete()
    return session.bonus_rounds.create(kind=kind, offer=offer, key=key)


@transaction.atomic
def settle(session: Session, kind: Kind, round_id: int, judge: Callable[[Json, float], Json]) -> Json:
    """Score a round once, and return its verdict. A second answer gets the verdict of the first.

    `judge` is called with the round's key and the seconds since it was dealt.
    """
    lock(session)
    dealt = session.bonus_rounds.filter(kind=kind, pk=round_id).first()
    if dealt is None:
        raise InputError("This round is over: the bonus level has been opened again, perhaps in another tab.")
    if dealt.verdict is None:
        videos = set(dealt.key["videos"])
        if Opening.objects.filter(video__in=videos).count() < len(videos):
            raise InputError("This video has just been taken out of the game.")
        dealt.verdict = judge(dealt.key, (timezone.now() - dealt.dealt_at).total_seconds())
        dealt.save(update_fields=["verdict"])
        add_points(session, dealt.verdict["points"])
    verdict: Json = dealt.verdict
    return verdict
