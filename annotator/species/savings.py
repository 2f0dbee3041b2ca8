"""The work that screens of look-alikes saved, against labelling each image alone (D5.6, section 5.3.2)."""

from dataclasses import dataclass

from django.db.models import Count

from annotator.projects.models import Project
from annotator.species.models import Vote, VoteSource

CLICKS_ALONE = 2  # one to choose a label and one to confirm it
SECONDS_ALONE = 7.3  # the paper's time for one such screen


@dataclass(frozen=True)
class WorkSaving:
    work: str
    screens: int
    images: int
    clicks: int
    seconds: float

    @property
    def clicks_alone(self) -> int:
        return CLICKS_ALONE * self.images

    @property
    def minutes(self) -> float:
        return self.seconds / 60

    @property
    def minutes_alone(self) -> float:
        return SECONDS_ALONE * self.images / 60

    @property
    def clicks_saved(self) -> float | None:
        """The share of clicks saved. It is None if none were recorded, as when a script answered."""
        return 1 - self.clicks / self.clicks_alone if self.clicks else None

    @property
    def time_saved(self) -> float | None:
        return 1 - self.minutes / self.minutes_alone if self.seconds else None


def work_savings(project: Project) -> list[WorkSaving]:
    cleaned = list(project.cleaning_screens.filter(answered_at__isnull=False).defer("crops"))
    sheets = list(project.sheets.filter(answered_at__isnull=False))
    votes = Vote.objects.filter(crop__project=project, source=VoteSource.EXPERT)
    named = dict(votes.values_list("screen").annotate(Count("pk")))
    work = {
        "Cleaning": [(each.settled_count, each.clicks, each.seconds) for each in cleaned],
        "Naming": [(named.get(each.vote_key, 0), each.clicks, each.seconds) for each in sheets],
    }
    totals = [
        WorkSaving(name, len(rows), sum(r[0] for r in rows), sum(r[1] for r in rows), sum(r[2] for r in rows))
        for name, rows in work.items()
    ]
    return [saving for saving in totals if saving.images]
