"""Points and leaderboards."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import F, Max, Min, Q, Sum
from django.shortcuts import get_object_or_404

from annotator.projects.models import User
from games.models import Arcade, Event, Player, Session

LEADERBOARD_SIZE = 10


@dataclass(frozen=True)
class LeaderboardPlace:
    rank: int  # equal scores share one
    name: str
    score: int
    you: bool


@dataclass(frozen=True)
class PlayerRanking:
    top: list[LeaderboardPlace]
    own: LeaderboardPlace | None  # in the top or not


@dataclass(frozen=True)
class GameLeaderboard:
    by_session: PlayerRanking  # each player's best session, so that nobody fills the board alone
    by_total: PlayerRanking
    players: int


def add_points(session: Session, points: int) -> None:
    if points:
        Session.objects.filter(pk=session.pk).update(score=F("score") + points)
    session.score = get_object_or_404(Session.objects.only("score"), pk=session.pk).score


def lock_session(session: Session) -> None:
    """Lock the session until the transaction ends, so that one player's requests run one at a time."""
    list(Session.objects.select_for_update(no_key=True).filter(pk=session.pk).values_list("pk"))


def game_leaderboard(
    arcade: Arcade, game: str, event: Event | None = None, user: User | None = None
) -> GameLeaderboard:
    """An event's board, or else the whole arcade's, with `user`'s own places."""
    sessions = Session.objects.filter(Q(event=event) if event else Q(), arcade=arcade, game=game, score__gt=0)
    rows = (
        sessions.values_list("user").annotate(Max("score"), Sum("score"), first=Min("pk")).order_by("first")
    )
    # Of equal scores, that of the player who began first is listed first.
    bests = Counter({who: best for who, best, _, _ in rows})
    totals = Counter({who: total for who, _, total, _ in rows})
    you = user.pk if user else None
    listed = {you, *(who for points in (bests, totals) for who, _ in points.most_common(LEADERBOARD_SIZE))}
    players = Player.objects.filter(arcade=arcade, user__in=listed & bests.keys()).select_related("user")
    names = {each.user_id: each.name(at_event=event is not None) for each in players}

    def ranking(points: Counter[int]) -> PlayerRanking:
        def place(who: int) -> LeaderboardPlace:
            ahead = sum(score > points[who] for score in points.values())
            return LeaderboardPlace(ahead + 1, names.get(who, "A diver"), points[who], who == you)

        top = [place(who) for who, _ in points.most_common(LEADERBOARD_SIZE)]
        return PlayerRanking(top, place(you) if you and you in points else None)

    return GameLeaderboard(ranking(bests), ranking(totals), len(rows))
