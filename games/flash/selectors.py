"""What a player's browser is told. None of it says where a fish is, or which video or frames are on show."""

from typing import Any

from django.db.models import Count, Max, Q
from django.urls import reverse

from games.flash import players
from games.flash.attempts import open_level
from games.flash.dealing import level_of
from games.flash.models import UNDER_WAY, Attempt
from games.flash.rules.levels import LEVEL_COUNT
from games.flash.rules.quality import Measure, in_words
from games.flash.rules.scoring import Outcome
from games.flash.serializers import FlashAttemptSerializer
from games.models import Session

Json = dict[str, Any]


def state(session: Session) -> Json:
    attempts = list(session.flash_attempts.all())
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
        for segment in attempt.segments.select_related("clip__video")
    ]
    return {**FlashAttemptSerializer(attempt).data, "segments": segments, "photos": attempt.clicks.all()}


def summary(attempt: Attempt) -> Json:
    counts = attempt.clicks.aggregate(
        photos=Count("pk"),
        hits=Count("pk", filter=Q(outcome=Outcome.HIT)),
        unconfirmed=Count("pk", filter=Q(outcome=Outcome.MISS, confirmed=None)),
        best_photo=Max("points", default=0),
    )
    return {"attempt": attempt, **counts, "game": state(attempt.session)}
