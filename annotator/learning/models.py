from django.db import models
from django.urls import reverse

from annotator.jobs.models import Job
from annotator.projects.models import Project, User

ONNX = "onnx"  # the kind of somebody else's detector


class UndeletedModelManager(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet["TrainedModel"]:
        return super().get_queryset().exclude(file="")


class TrainedModel(models.Model):
    """A trained or uploaded model.

    A deleted model keeps its row without a file, because proposals still refer to it by its number.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10)
    file = models.FileField(blank=True)
    size = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64)
    # the species names in the file, each with its taxon's id if it was listed
    species = models.JSONField(default=dict)
    seen = models.JSONField(default=list)  # hashes of the recordings and pictures that it learned from
    searches_sets = models.BooleanField(default=False)  # whether it can find fish in an image set
    options = models.JSONField(default=dict)  # of an ONNX file: see `OnnxOptions`
    revision = models.PositiveIntegerField(default=0)  # how often those have been changed
    origin = models.TextField()  # what it learned from, or the file that it came in, in words
    notes = models.JSONField(default=list)
    report = models.JSONField(null=True)  # from `score_trained_model`; None until it is scored
    promoted = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the job that trained it
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = UndeletedModelManager()
    with_deleted = models.Manager()  # noqa: DJ012 (ruff takes the manager above for a field)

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
        return f"Model {self.number}" + f".{self.revision}" * bool(self.revision)

    @property
    def is_onnx(self) -> bool:
        return self.kind == ONNX

    @property
    def file_suffix(self) -> str:
        return ".onnx" if self.is_onnx else ".safetensors"

    @property
    def kind_label(self) -> str:
        if self.is_onnx:
            return f"{self.options['exporter']} detector"
        return "Neural network" if self.kind == "network" else "Light model"
