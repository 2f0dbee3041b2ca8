"""Challenges, and the rules that differ between LifeCLEF's three tasks. A Challenge row holds only what its
participants may know. The labels are in Entry and TruthTable.
"""

from dataclasses import dataclass

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotator.best.models import Release, ReleasedVideo
from annotator.jobs.models import Job
from annotator.projects.models import Project, User, new_token


class ChallengeTask(models.TextChoices):
    FISH = "fish"
    PLANTS = "plants"
    BIRDS = "birds"


@dataclass(frozen=True)
class ChallengeMetric:
    key: str
    label: str
    meaning: str


@dataclass(frozen=True)
class ChallengeRules:
    unit: str  # what a run answers for
    runs: int  # LifeCLEF's limit
    figures: tuple[ChallengeMetric, ...]  # the first ranks the leaderboard


RULES_BY_TASK = {
    ChallengeTask.FISH: ChallengeRules(
        "video",
        3,
        (
            ChallengeMetric(
                "ncs", "NCS", "CS × precision, averaged over each species in each video that has it."
            ),
            ChallengeMetric("cs", "CS", "The counting score, exp(−|boxes given − true boxes| / true boxes)."),
            ChallengeMetric("precision", "Precision", "Boxes with the right species and an IoU over 0.5."),
            ChallengeMetric("f1", "F1", "Of all boxes, species aside. Videos with no fish count here."),
            ChallengeMetric(
                "false_species",
                "False species",
                "The share of boxes that name a species that is not in their video. Lower is better.",
            ),
        ),
    ),
    ChallengeTask.PLANTS: ChallengeRules(
        "observation",
        4,
        (
            ChallengeMetric(
                "mrr",
                "Score",
                "1 / rank of the true species, averaged for each author and then over authors.",
            ),
        ),
    ),
    ChallengeTask.BIRDS: ChallengeRules(
        "recording",
        4,
        (
            ChallengeMetric("map", "MAP", "Mean average precision, where only the main species is right."),
            ChallengeMetric(
                "map_background", "MAP with background", "The same, where background species are right too."
            ),
        ),
    ),
}


SCORE_DECIMALS = 3  # more would let a run be built to read the labels out of its score


class Challenge(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="challenges")
    task = models.CharField(max_length=10, choices=ChallengeTask)
    release = models.ForeignKey(Release, models.RESTRICT, null=True, related_name="challenges")
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=20_000)
    deadline = models.DateTimeField()
    run_limit = models.PositiveSmallIntegerField()
    species = models.JSONField(default=dict)  # the names that a run may use, each with its synonyms
    trained_only = models.BooleanField(default=False)
    scored_species = models.JSONField(null=True)  # null for all
    token = models.CharField(max_length=64, unique=True, default=new_token)
    published = models.BooleanField(default=False)  # from then on, the split stays as it is
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # packs the downloads
    training = models.FileField(blank=True)
    test = models.FileField(blank=True)
    sizes = models.JSONField(default=dict)  # for each download, its `count` of items and its `bytes`

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("challenges:detail", args=[self.pk])

    @property
    def rules(self) -> ChallengeRules:
        return RULES_BY_TASK[ChallengeTask(self.task)]

    @property
    def ready(self) -> bool:
        return bool(self.test)

    @property
    def closed(self) -> bool:
        return timezone.now() > self.deadline


class Entry(models.Model):
    """A video in a fish challenge."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="entries")
    released = models.ForeignKey(ReleasedVideo, models.CASCADE, related_name="entries")
    path = models.TextField()  # within a download or a run, with no suffix
    group = models.PositiveIntegerField()  # entries with the same number stay on the same side
    in_test = models.BooleanField()
    species = models.JSONField(default=list)

    class Meta:
        ordering = ["path"]


class TruthTable(models.Model):
    challenge = models.OneToOneField(Challenge, models.CASCADE, related_name="table")
    queries = models.JSONField()  # the fields of each `Query`


class Participant(models.Model):
    """Someone who has joined a challenge. Joining gives no role in the project."""

    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="participants")
    user = models.ForeignKey(User, models.CASCADE, related_name="participations")
    barred = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["challenge", "user"], name="one_participant_per_user")]


class Run(models.Model):
    """A participant's upload. It is scored once it has an `attempt`, and refused once it has `faults`."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=80)
    files = models.JSONField(default=list)  # each upload's own name, and its name in storage
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    attempt = models.PositiveSmallIntegerField(null=True)
    faults = models.JSONField(default=list)
    notes = models.JSONField(default=list)
    score = models.FloatField(null=True)  # the figure that ranks it
    figures = models.JSONField(default=dict)
    by_species = models.JSONField(default=dict)  # for admins only
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["participant", "attempt"], name="one_run_per_attempt")]

    def get_absolute_url(self) -> str:
        return reverse("challenges:run", args=[self.pk])

    @property
    def waiting(self) -> bool:
        return not self.attempt and not self.faults and self.job is not None and self.job.active

    def shown(self, figures: tuple[ChallengeMetric, ...]) -> list[tuple[ChallengeMetric, str]]:
        return [(figure, f"{self.figures[figure.key]:.{SCORE_DECIMALS}f}") for figure in figures]
