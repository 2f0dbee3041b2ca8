"""What a player's browser is told. None of it says where a fish is, or which video or frames are on show."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from games.flash import players
from games.flash.attempts import open_level
from games.flash.clicking import photos_of
from games.flash.dealing import level_of
from games.flash.models import UNDER_WAY, Attempt, Segment
from games.flash.rules.levels import LEVEL_COUNT
from games.flash.rules.quality import Measure, in_words
from games.flash.rules.scoring import Outcome
from games.flash.serializers import FlashAttemptSerializer
from games.models import Session

Json = dict[str, Any]


def state(session: Session) -> Json:
    attempts = list(Attempt.objects.filter(session=session))
    highest, passed = open_level(attempts), {each.level for each in attempts if each.passed}
    eye = players.quality_of(session.arcade.project, session.user, Measure.POOLED)
    return {
        "score": session.score,
        "level": highest,
        "completed": LEVEL_COUNT in passed,
        "levels": [
            {
                "number": level.number,
                "rate": level.rate,
                "seconds": level.seconds,
                "open": level.number <= highest,
                "passed": level.number in passed,
                "best": max(
                    (a.score for a in attempts if a.level == level.number and a.state not in UNDER_WAY),
                    default=0,
                ),
            }
            for level in map(level_of, range(1, LEVEL_COUNT + 1))
        ],
        "attempt": next((each for each in attempts if each.state in UNDER_WAY), None),
        "quality": {"value": eye, "words": in_words(eye)},
    }


def _segments(attempt: int) -> QuerySet[Segment]:
    large = "packed_reference", "clip__packed_reference", "clip__packed_gold", "clip__watched"
    return Segment.objects.filter(attempt=attempt).select_related("clip__video").defer(*large)


def deal(attempt: Attempt) -> Json:
    segments = [
        {
            "first": segment.first,
            "url": reverse("flash:api-pictures", args=[segment.pk]),
            "sizes": segment.clip.sizes[segment.skip : segment.skip + segment.count],
            "width": segment.clip.width,
            "height": segment.clip.height,
            "generated": segment.clip.video.is_generated,
        }
        for segment in _segments(attempt.pk)
    ]
    return {**FlashAttemptSerializer(attempt).data, "segments": segments, "photos": photos_of(attempt.pk)}


def summary(attempt: Attempt) -> Json:
    photos = photos_of(attempt.pk)
    return {
        "attempt": attempt,
        "photos": len(photos),
        "hits": sum(each.outcome == Outcome.HIT for each in photos),
        "unconfirmed": sum(each.outcome == Outcome.MISS and each.confirmed is None for each in photos),
        "best_photo": max((each.points for each in photos), default=0),
        "game": state(attempt.session),
    }
