"""What a player's browser is told. None of it says where a fish is, or which video or frames are on show."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from games.flash import results
from games.flash.attempts import attempt_photos, highest_open_level
from games.flash.dealer import scaled_level
from games.flash.models import UNDER_WAY, Attempt, Segment
from games.flash.rules.levels import LEVEL_COUNT
from games.flash.rules.scoring import ClickOutcome, QualityMeasure, describe_quality
from games.flash.serializers import FlashAttemptSerializer
from games.models import Session

Json = dict[str, Any]


def session_state(session: Session) -> Json:
    attempts = list(Attempt.objects.filter(session=session))
    highest, passed = highest_open_level(attempts), {each.level for each in attempts if each.passed}
    eye = results.player_quality(session.arcade.project, session.user, QualityMeasure.POOLED)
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
            for level in map(scaled_level, range(1, LEVEL_COUNT + 1))
        ],
        "attempt": next((each for each in attempts if each.state in UNDER_WAY), None),
        "quality": {"value": eye, "words": describe_quality(eye)},
    }


def _attempt_segments(attempt: int) -> QuerySet[Segment]:
    large = "packed_reference", "clip__packed_reference", "clip__packed_gold", "clip__watched"
    return Segment.objects.filter(attempt=attempt).select_related("clip__video").defer(*large)


def deal_json(attempt: Attempt) -> Json:
    segments = [
        {
            "first": segment.first,
            "url": reverse("flash:api-pictures", args=[segment.pk]),
            "sizes": segment.clip.sizes[segment.skip : segment.skip + segment.count],
            "width": segment.clip.width,
            "height": segment.clip.height,
            "generated": segment.clip.video.is_generated,
        }
        for segment in _attempt_segments(attempt.pk)
    ]
    return {
        **FlashAttemptSerializer(attempt).data,
        "segments": segments,
        "photos": attempt_photos(attempt.pk),
    }


def attempt_summary(attempt: Attempt) -> Json:
    photos = attempt_photos(attempt.pk)
    return {
        "attempt": attempt,
        "photos": len(photos),
        "hits": sum(each.outcome == ClickOutcome.HIT for each in photos),
        "unconfirmed": sum(each.outcome == ClickOutcome.MISS and each.confirmed is None for each in photos),
        "best_photo": max((each.points for each in photos), default=0),
        "game": session_state(attempt.session),
    }
