from django.db import models

from annotator.core.annotation import Origin, Scope
from annotator.projects.models import Taxon, User
from annotator.videos.models import Video


class Kind(models.TextChoices):
    DRAWN = "drawn"
    PLAYED = "played"
    DETECTED = "detected"
    IMPORTED = "imported"


class Visible(models.Manager["GroundTruth"]):
    def get_queryset(self) -> models.QuerySet["GroundTruth"]:
        return super().get_queryset().filter(hidden=False)


class GroundTruth(models.Model):
    """One author's work on one video."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="ground_truths")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="ground_truths")  # None: detector
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.DRAWN)
    name = models.CharField(max_length=255, blank=True)  # such as the file that it was imported from
    derived_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=0)
    submitted_revision = models.PositiveIntegerField(null=True)
    quality = models.FloatField(null=True)
    shared = models.BooleanField(default=False)
    gold = models.BooleanField(default=False)
    coverage = models.JSONField(default=list)  # the frames looked at, as [start, stop) pairs
    scope = models.CharField(max_length=15, choices=[(s.value, s.value) for s in Scope], default=Scope.ALL.value)
    scope_taxa = models.JSONField(default=list)  # taxon ids
    hidden = models.BooleanField(default=False)  # true while a bulk write is under way
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = Visible()
    with_hidden = models.Manager()

    class Meta:
        ordering = ["pk"]

    @property
    def state(self) -> str:
        return "submitted" if self.submitted_revision == self.revision else "draft"

    @property
    def author_label(self) -> str:
        return self.author.label if self.author else "Detector"


class Track(models.Model):
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="tracks")
    key = models.CharField(max_length=64)
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, related_name="+")
    lineage = models.CharField(max_length=100, blank=True)
    attributes = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ground_truth", "key"], name="one_track_per_key")]


class Object(models.Model):
    """One keyframe of a track."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="keyframes", db_index=False)
    track = models.ForeignKey(Track, models.CASCADE, related_name="keyframes", db_index=False)
    frame = models.PositiveIntegerField()
    x = models.FloatField()
    y = models.FloatField()
    w = models.FloatField()
    h = models.FloatField()
    contour = models.BinaryField(null=True)
    origin = models.PositiveSmallIntegerField(default=Origin.DRAWN.value)
    outside = models.BooleanField(default=False)
    occluded = models.BooleanField(default=False)
    certainty = models.FloatField(null=True)
    count = models.PositiveIntegerField(default=1)
    attributes = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "frame"], name="one_object_per_frame")]
        indexes = [models.Index(fields=["ground_truth", "frame"])]


class Submission(models.Model):
    """A ground truth as it was last submitted. It keeps counting while its author edits on."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="submission")
    revision = models.PositiveIntegerField()
    object_count = models.PositiveIntegerField()
    packed = models.BinaryField()  # with taxon ids in place of names, so that it follows a renaming
    submitted_at = models.DateTimeField(auto_now=True)
