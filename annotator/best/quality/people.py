"""People's figures, as an admin sees them and as they see their own."""

from dataclasses import dataclass

from django.db.models import Q

from annotator.best.quality.ledger import totals
from annotator.core.consensus import Evidence, Record
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Membership, Project, Role, User

FEW_FISH = 20  # below this, one mistake moves a rate by more than five points


def fish(evidence: Evidence) -> int:
    return round(evidence.found + evidence.missed + evidence.invented)


@dataclass(frozen=True)
class Standing:
    user: User
    record: Record
    videos: int

    @property
    def is_rough(self) -> bool:
        return fish(self.record.gold + self.record.agreement) < FEW_FISH

    @property
    def is_ignored(self) -> bool:
        return self.record.is_spam

    @property
    def only_in_pairs(self) -> bool:
        """Whether the person was only ever compared with one other.

        When two people differ, either may be at fault, so such figures are shown but change no vote's weight.
        """
        return bool(self.record.objects) and not (self.record.gold.objects or self.record.decisive.objects)

    @property
    def parts(self) -> list[tuple[str, Evidence]]:
        return [("against gold", self.record.gold), ("by agreement", self.record.agreement)]


def everyone(project: Project) -> list[Standing]:
    """The figures of all annotators and all who have a record, least weight first and the unmeasured last."""
    records = totals(project)
    members = Membership.objects.filter(project=project, role=Role.ANNOTATOR).values("user")
    work = GroundTruth.objects.filter(video__project=project, submitted_revision__isnull=False)
    users = User.objects.filter(Q(pk__in=members) | Q(pk__in=work.values("author")))
    found = [Standing(user, *records[user.pk]) for user in users]
    return sorted(
        found, key=lambda each: (not each.record.objects, each.record.weight or 0, each.user.username)
    )


@dataclass(frozen=True)
class OwnFigures:
    """The figures that a person may see of themselves.

    They are pooled and rounded, because a figure for one video or an exact count would show which work was
    gold.
    """

    miss_rate: float | None
    false_rate: float | None
    precision: float | None
    weight: float | None
    objects: int
    is_rough: bool


def own(project: Project, user: User) -> OwnFigures:
    record, _ = totals(project, user)[user.pk]
    rates = record.miss_rate, record.false_rate, record.precision, record.weight
    miss, false, precision, weight = (None if rate is None else round(rate, 2) for rate in rates)
    objects = round(record.objects, 1 - len(str(record.objects)))
    return OwnFigures(miss, false, precision, weight, objects, Standing(user, record, 0).is_rough)


def gold_videos(project: Project) -> int:
    gold = project.videos.filter(ground_truths__gold=True, ground_truths__submitted_revision__isnull=False)
    return gold.distinct().count()
