"""What experts and other players have said about crops."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from annotator.projects.models import User
from annotator.projects.prepared import PreparedQuery
from annotator.species.models import Answer, Source, Vote
from games.match.rules.scoring import Opinion

Meanings = Mapping[int | None, Opinion]


def _said(votes: QuerySet[Vote]) -> QuerySet[Vote, Any]:
    return votes.order_by("pk").values_list("crop", "user", "label", "alternative")


@PreparedQuery
def _by_experts(crops: list[int]) -> QuerySet[Vote, Any]:
    return _said(Vote.objects.filter(crop__in=crops, expert=True, answer=Answer.IS))


@PreparedQuery
def _by_others(crop: int, player: int) -> QuerySet[Vote, Any]:
    return _said(Vote.objects.filter(crop=crop, source=Source.GAME).exclude(user=player))


def experts(crops: list[int], meanings: Meanings) -> defaultdict[int, list[Opinion]]:
    return _opinions(_by_experts(crops), meanings)


def other_players(crop: int, player: User, meanings: Meanings) -> list[Opinion]:
    return _opinions(_by_others(crop, player.pk), meanings)[crop]


def _opinions(rows: list[Any], meanings: Meanings) -> defaultdict[int, list[Opinion]]:
    """For each crop, each person's last word."""
    last = {(crop, user): said for crop, user, *said in rows}
    found: defaultdict[int, list[Opinion]] = defaultdict(list)
    for (crop, _), said in last.items():
        found[crop].append(frozenset(species for label in said for species in meanings.get(label, ())))
    return found
