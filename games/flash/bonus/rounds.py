"""What both bonus levels share: one round for each offer, which scores once, and the clips that they may draw
on.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotator.core.annotation import Floats
from annotator.core.errors import InputError
from games.flash.bonus import rules
from games.flash.bonus.models import BonusKind, Round
from games.flash.models import Attempt, Clip, Opening
from games.models import Session
from games.scores import add_points, lock_session

Json = dict[str, Any]
TOO_QUICK = "That was quicker than anyone can play it, so it earns nothing."


def require_offer(session: Session, kind: BonusKind) -> int:
    """The number of the offer that the player may take up now. Raises InputError if there is none."""
    level = rules.OFFERED_AFTER[kind]
    if not any(each.passed for each in Attempt.objects.filter(session=session, level__gte=level)):
        raise InputError(f"This bonus level opens when you pass level {level}.")
    played = session.bonus_rounds.filter(kind=kind, verdict__isnull=False).count()
    if played >= rules.OFFERS:
        raise InputError("You have already played this bonus level twice. Start a new dive for more.")
    return played + 1


@transaction.atomic
def begin_round(session: Session, kind: BonusKind, key: Json) -> Round:
    """Store a new round, in place of one that was never answered, as happens after a reload.

    `key["videos"]` must list the videos that the round shows.
    """
    lock_session(session)
    offer = require_offer(session, kind)
    session.bonus_rounds.filter(kind=kind, offer=offer).delete()
    return session.bonus_rounds.create(kind=kind, offer=offer, key=key)


@transaction.atomic
def score_round(
    session: Session, kind: BonusKind, round_id: int, judge: Callable[[Json, float], Json]
) -> Json:
    """Score a round once, and return its verdict. A second answer gets the verdict of the first.

    `judge` is called with the round's key and the seconds since it was dealt.
    """
    lock_session(session)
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


def clips_with_fish(project: int) -> QuerySet[Clip]:
    """The open clips that have fish, the most trusted references first.

    Gold clips come last, because players are tested on them.
    """
    clips = Clip.servable.filter(video__project=project, fish_share__gt=0)
    gold_last = clips.alias(gold=Q(packed_gold__isnull=False)).order_by("gold", "source", "?")
    return gold_last.select_related("video").defer("packed_gold", "watched", "video__warnings")


def scale_to_video(clip: Clip) -> Floats:
    """The factors that turn x and y in a clip's pictures into pixels of the video."""
    return np.array([clip.video.width / clip.width, clip.video.height / clip.height])
