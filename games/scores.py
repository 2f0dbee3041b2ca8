"""Points and leaderboards."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Aggregate, F, Max, Min, Q, QuerySet, Sum

from annotator.projects.models import User
from annotator.projects.prepared import PreparedQuery, PreparedUpdate
from games.models import Arcade, Event, Session

TOP = 10


@dataclass(frozen=True)
class Place:
    rank: int  # equal scores share one
    name: str
    score: int
    you: bool


@dataclass(frozen=True)
class Ranking:
    top: list[Place]
    own: Place | None  # in the top or not


@dataclass(frozen=True)
class Board:
    by_session: Ranking  # each player's best session, so that nobody fills the board alone
    by_total: Ranking
    players: int


@PreparedUpdate
def _add_points(session: int, points: int) -> tuple[QuerySet[Session], dict[str, Any]]:
    return Session.objects.filter(pk=session), {"score": F("score") + points}


@PreparedQuery
def _score(session: int) -> QuerySet[Session, int]:
    return Session.objects.filter(pk=session).values_list("score", flat=True)


def add_points(session: Session, points: int) -> None:
    if points:
        _add_points(session.pk, points)
    session.score = _score.or_404(session.pk)


def board(arcade: Arcade, game: str, event: Event | None = None, user: User | None = None) -> Board:
    """An event's board, or else the whole arcade's, with `user`'s own places."""
    sessions = arcade.sessions.filter(Q(event=event) if event else Q(), game=game, score__gt=0)

    def ranking(points: Aggregate) -> Ranking:
        rows = sessions.values("user").annotate(points=points, first=Min("pk"))
        top = dict(rows.order_by("-points", "first").values_list("user", "points")[:TOP])
        own = dict(rows.filter(user=user).values_list("user", "points")) if user else {}
        players = arcade.players.filter(user__in=[*top, *own]).select_related("user")
        names = {player.user_id: player.name(at_event=event is not None) for player in players}

        def place(who: int, score: int, ahead: int) -> Place:
            return Place(ahead + 1, names.get(who, "A diver"), score, who in own)

        places = [place(who, score, sum(s > score for s in top.values())) for who, score in top.items()]
        yours = (place(who, score, rows.filter(points__gt=score).count()) for who, score in own.items())
        return Ranking(places, next(yours, None))

    return Board(ranking(Max("score")), ranking(Sum("score")), sessions.values("user").distinct().count())
