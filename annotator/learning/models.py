from django.db import models
from django.urls import reverse

from annotator.jobs.models import Job
from annotator.projects.models import Project, User


class Kept(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet["TrainedModel"]:
        return super().get_queryset().exclude(file="")


class TrainedModel(models.Model):
    """A deleted one keeps its row without a file, since proposals go on naming it by its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10)
    file = models.FileField(blank=True)
    size = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64)
    species = models.JSONField(default=dict)  # the file's names, each with its taxon's id if it was listed
    seen = models.JSONField(default=list)  # the marks of the recordings that it learned from
    origin = models.TextField()  # what it learned from, or the file that it came in, in words
    notes = models.JSONField(default=list)
    report = models.JSONField(null=True)  # see `scoring.py`; None until it is scored
    promoted = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # that trained it
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = Kept()
    with_deleted = models.Manager()  # noqa: DJ012 (ruff takes `Kept()` for a field)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_model_per_number"),
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(promoted=True), name="one_promoted_model"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("learning:detail", args=[self.pk])

    @property
    def name(self) -> str:
        return f"Model {self.number}"

    @property
    def kind_label(self) -> str:
        return "Neural network" if self.kind == "network" else "Light model"
