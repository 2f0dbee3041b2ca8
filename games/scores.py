"""Points and leaderboards."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Aggregate, Count, F, Max, Min, Q, QuerySet, Sum

from annotator.projects.models import User
from annotator.projects.prepared import PreparedQuery, PreparedUpdate
from games.models import Arcade, Event, Player, Session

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


@PreparedQuery
def _locked(session: int) -> QuerySet[Session, int]:
    return Session.objects.select_for_update(no_key=True).filter(pk=session).values_list("pk", flat=True)


def lock(session: Session) -> None:
    """Until the transaction ends, so that a player's requests take turns."""
    _locked(session.pk)


def _scored(arcade: int, game: str, event: int | None) -> QuerySet[Session]:
    return Session.objects.filter(Q(event=event) if event else Q(), arcade=arcade, game=game, score__gt=0)


def _count_players(sessions: QuerySet[Session]) -> QuerySet[Session, int]:
    counted = sessions.values("arcade").annotate(players=Count("user", distinct=True))
    return counted.values_list("players", flat=True)


_player_count = PreparedQuery(lambda *where: _count_players(_scored(*where)))


@PreparedQuery
def _players(arcade: int, users: list[int]) -> QuerySet[Player]:
    shown = (f"user__{field}" for field in ("username", "is_simulated", "is_guest"))
    players = Player.objects.filter(arcade=arcade, user__in=users).select_related("user")
    return players.only("nickname", "name_hidden", *shown)


class _Table:
    """Players in order of some aggregate of their sessions' scores."""

    def __init__(self, points: Aggregate) -> None:
        def rows(*where: Any) -> QuerySet[Any, Any]:
            return _scored(*where).values_list("user").annotate(points=points)

        def top(*where: Any) -> QuerySet[Session, Any]:
            ordered = rows(*where).annotate(first=Min("pk")).order_by("-points", "first")
            return ordered.values_list("user", "points")[:TOP]

        def own(user: int, *where: Any) -> QuerySet[Session, Any]:
            return rows(*where).filter(user=user)

        def ahead(score: int, *where: Any) -> QuerySet[Session, int]:
            better = rows(*where).filter(points__gt=score).values("user")
            return _count_players(_scored(*where).filter(user__in=better))

        self.top, self.own, self.ahead = PreparedQuery(top), PreparedQuery(own), PreparedQuery(ahead)


_TABLES = _Table(Max("score")), _Table(Sum("score"))


def board(arcade: Arcade, game: str, event: Event | None = None, user: User | None = None) -> Board:
    """An event's board, or else the whole arcade's, with `user`'s own places."""
    where = arcade.pk, game, event and event.pk
    tops = [dict(table.top(*where)) for table in _TABLES]
    owns = [dict(table.own(user.pk, *where)) if user else {} for table in _TABLES]
    listed = {who for scores in (*tops, *owns) for who in scores}
    names = {each.user_id: each.name(at_event=event is not None) for each in _players(arcade.pk, listed)}

    def ranking(table: _Table, top: dict[int, int], own: dict[int, int]) -> Ranking:
        def place(who: int, score: int, ahead: int) -> Place:
            return Place(ahead + 1, names.get(who, "A diver"), score, who in own)

        places = [place(who, score, sum(s > score for s in top.values())) for who, score in top.items()]
        yours = (place(who, score, table.ahead.first(score, *where) or 0) for who, score in own.items())
        return Ranking(places, next(yours, None))

    by_session, by_total = map(ranking, _TABLES, tops, owns)
    return Board(by_session, by_total, _player_count.first(*where) or 0)
