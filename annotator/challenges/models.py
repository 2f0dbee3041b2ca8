"""A Challenge row holds only what its participants may know. The labels are in Entry and TruthTable."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotator.best.releases.models import Release, ReleasedVideo
from annotator.challenges.rules import RULES, Figure, Rules, Task
from annotator.jobs.models import Job
from annotator.projects.models import Project, User, new_token

DECIMALS = 3  # more would let a run be built to read the labels out of its score


class Challenge(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="challenges")
    task = models.CharField(max_length=10, choices=Task)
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
    def rules(self) -> Rules:
        return RULES[Task(self.task)]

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

    def shown(self, figures: tuple[Figure, ...]) -> list[tuple[Figure, str]]:
        return [(figure, f"{self.figures[figure.key]:.{DECIMALS}f}") for figure in figures]
