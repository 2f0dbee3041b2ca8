"""What experts and other players have said about crops."""

from collections import defaultdict
from collections.abc import Mapping

from django.db.models import QuerySet

from annotator.projects.models import User
from annotator.species.models import Answer, Source, Vote
from games.match.rules.scoring import Opinion

Meanings = Mapping[int | None, Opinion]


def experts(crops: list[int], meanings: Meanings) -> defaultdict[int, list[Opinion]]:
    return _opinions(Vote.objects.filter(crop__in=crops, expert=True, answer=Answer.IS), meanings)


def other_players(crop: int, player: User, meanings: Meanings) -> list[Opinion]:
    return _opinions(Vote.objects.filter(crop=crop, source=Source.GAME).exclude(user=player), meanings)[crop]


def _opinions(votes: QuerySet[Vote], meanings: Meanings) -> defaultdict[int, list[Opinion]]:
    """For each crop, each person's latest opinion."""
    rows = votes.order_by("pk").values_list("crop", "user", "label", "alternative")
    last = {(crop, user): said for crop, user, *said in rows}
    found: defaultdict[int, list[Opinion]] = defaultdict(list)
    for (crop, _), said in last.items():
        found[crop].append(frozenset(species for label in said for species in meanings.get(label, ())))
    return found
