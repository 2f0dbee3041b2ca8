"""Each player's quality: S_GT on the gold that they had not seen before, and S_u over all of it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from annotator.clicks.plays import set_quality
from annotator.projects.models import Project, User
from games.flash.models import Click, Preferences, Segment
from games.flash.rules import quality
from games.flash.rules.quality import Mark, Measure
from games.flash.rules.reference import Reference
from games.flash.rules.scoring import Outcome


@dataclass(frozen=True)
class Quality:
    plays: int
    objects: int
    by_measure: dict[str, float | None]  # S_u


def real_clicks(segment: int) -> QuerySet[Click]:
    """A segment's clicks on frames that were on screen, in the same order as in its play."""
    return Click.objects.filter(segment=segment).exclude(outcome=Outcome.TIMING)


def measure(segment: Segment) -> None:
    clip = segment.clip
    if not segment.fresh or clip.packed_gold is None:
        return
    gold = Reference.unpack(clip.packed_gold).window(segment.skip, segment.skip + segment.shown)
    marks = [
        Mark(each.index - segment.first, each.x, each.y, each.confirmed) for each in real_clicks(segment.pk)
    ]
    segment.quality = quality.measure(gold, marks, segment.attempt.rate, all_fish=clip.all_fish)
    segment.gold_objects = len(gold)
    segment.save(update_fields=["quality", "gold_objects"])


def _measured(project: int, user: int | None) -> QuerySet[Segment, Any]:
    whose = Q(attempt__session__user=user) if user else Q()
    rows = Segment.objects.filter(whose, attempt__session__arcade__project=project, gold_objects__gt=0)
    return rows.values_list("attempt__session__user", "quality", "gold_objects")


def qualities(project: Project, user: User | None = None) -> dict[int, Quality]:
    """The quality of each player who has played some gold, by user id."""
    plays: defaultdict[int, list[tuple[Any, int]]] = defaultdict(list)
    for player, by_measure, objects in _measured(project.pk, user.pk if user else None):
        plays[player].append((by_measure, objects))
    return {
        player: Quality(
            len(own),
            sum(objects for _, objects in own),
            {each.value: quality.overall((by_measure[each], n) for by_measure, n in own) for each in Measure},
        )
        for player, own in plays.items()
    }


def quality_of(project: Project, user: User, by: Measure) -> float | None:
    found = qualities(project, user).get(user.pk)
    return found.by_measure[by] if found else None


def measure_of(project: Project) -> Measure:
    return Measure((Preferences.objects.filter(project=project).first() or Preferences()).measure)


def publish(project: Project, user: User) -> float | None:
    """Make the player's S_u the weight of all their plays."""
    weight = quality_of(project, user, measure_of(project))
    if weight is not None:
        set_quality(user, project, weight)
    return weight
