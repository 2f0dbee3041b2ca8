from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import Now, RowNumber

from annotator.challenges.models import Challenge, ChallengeTask, Entry, Participant, Run
from annotator.common.queries import built_once
from annotator.core.challenges.ranked import TruthQuery
from annotator.jobs.models import UNFINISHED
from annotator.projects.models import Role, User
from annotator.videos.models import Video


@dataclass(frozen=True)
class ChallengeLeaderboardRow:
    place: int
    run: Run
    runs: int
    insider: bool


@built_once
def hidden_test_videos() -> QuerySet[Video]:
    """The test videos of challenges that are still open. No game may show them, since it shows answers."""
    entries = Entry.objects.filter(in_test=True, challenge__published=True, challenge__deadline__gt=Now())
    return Video.objects.filter(pk__in=entries.values("released__video"))


def challenge_entries(challenge: Challenge) -> QuerySet[Entry]:
    return challenge.entries.select_related("released__video").defer("released__packed")


def challenge_queries(challenge: Challenge) -> list[TruthQuery]:
    return [TruthQuery(**fields) for fields in challenge.table.queries]


def users_who_see_labels(challenge: Challenge) -> dict[int, str]:
    """The users whose role shows them test labels, and what it shows them, by user id."""
    ways = {Role.ADMIN: "admin: sees every label"}
    if challenge.task == ChallengeTask.FISH:
        ways[Role.EXPERT] = "expert: sees every label"
        ways[Role.ANNOTATOR] = "annotator: sees their own work, shared work and crops of the test videos"
    members = challenge.project.memberships.filter(role__in=ways).values_list("user", "role")
    site_admins = User.objects.filter(is_superuser=True).values_list("pk", flat=True)
    return {user: ways[Role(role)] for user, role in members} | dict.fromkeys(
        site_admins, "site admin: sees every label"
    )


def runs_left(participant: Participant) -> int:
    """How many more runs may be sent. A waiting run holds an attempt, and gives it back if it is refused."""
    held = participant.runs.filter(Q(attempt__isnull=False) | Q(job__state__in=UNFINISHED, faults=[]))
    return max(participant.challenge.run_limit - held.count(), 0)


def challenge_participants(challenge: Challenge) -> QuerySet[Participant]:
    counted = challenge.participants.annotate(scored=Count("runs__attempt"))
    return counted.select_related("user").order_by("user__username")


def challenge_leaderboard(challenge: Challenge) -> list[ChallengeLeaderboardRow]:
    """Each participant's best run. Runs with equal rounded scores share a place, the earlier one first."""
    theirs = F("participant")
    best = (
        Run.objects.filter(participant__challenge=challenge, participant__barred=False, attempt__isnull=False)
        .annotate(
            nth=Window(RowNumber(), partition_by=theirs, order_by=["-score", "pk"]),
            scored=Window(Count("pk"), partition_by=theirs),
        )
        .filter(nth=1)
        .select_related("participant__user")
        .order_by("-score", "pk")
    )
    inside, places = users_who_see_labels(challenge), dict[float | None, int]()
    return [
        ChallengeLeaderboardRow(
            places.setdefault(run.score, place),
            run,
            run.scored,
            run.participant.user_id in inside,
        )
        for place, run in enumerate(best, 1)
    ]
