"""Labelled datasets of behaviour, the classifiers trained on them, and the events that are marked or
detected.
"""

from django.db import models
from django.urls import reverse

from annotator.best.models import BestGroundTruth
from annotator.core.annotation import Track
from annotator.core.behaviour.rules import Rule
from annotator.core.serialization import unpack_annotation
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import Video, VideoPart


class TrackSource(models.TextChoices):
    BEST = "best", "Best ground truth"
    DETECTOR = "detector", "Detected tracks"


class PresenceTable(models.Model):
    """A compact copy of what rules read. It is deleted with the tracks that it was made from."""

    best = models.OneToOneField(BestGroundTruth, models.CASCADE, null=True, related_name="+")
    detector = models.OneToOneField(GroundTruth, models.CASCADE, null=True, related_name="+")
    tracks = models.JSONField()  # [key, taxon id] of each
    rows = models.BinaryField()  # see `core.behaviour.rules.ROW`


class Presets(models.Model):
    """A project's named rules and meanings. A project with no row uses those of the paper."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    rules = models.JSONField()  # {name, rule} of each
    meanings = models.JSONField()  # {species, solitary, pairing} of each


class Dataset(models.Model):
    """The samples of one behaviour, and how they were found."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="behaviour_datasets")
    label = models.CharField(max_length=100)
    rule = models.JSONField()  # a Rule's fields: see `as_rule`
    source = models.CharField(max_length=10, choices=TrackSource, default=TrackSource.BEST)
    sampling = models.JSONField(default=dict)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("behaviours:dataset", args=[self.pk])

    def as_rule(self) -> Rule:
        return Rule(**self.rule)


class Sample(VideoPart):
    """An excerpt that somebody accepted or discarded, with its own copy of the tracks."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    accepted = models.BooleanField()
    packed = models.BinaryField()  # see `core.serialization.pack_annotation`
    # the taxon of each track, so that samples can be listed without unpacking them
    taxa = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "video", "start", "stop"], name="one_sample_per_span")
        ]

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def verdict(self) -> str:
        return "accepted" if self.accepted else "discarded"

    def tracks(self) -> tuple[Track, ...]:
        return unpack_annotation(self.packed).tracks


class Classifier(models.Model):
    """A dataset's latest HMM, and how it did on the videos that it did not learn from."""

    dataset = models.OneToOneField("behaviours.Dataset", models.CASCADE, related_name="classifier")
    recogniser = models.JSONField()  # see `Recogniser.to_json`
    videos = models.JSONField()  # the ids of the videos that it was trained on
    counts = models.JSONField()  # the numbers of samples and videos, for training and for testing
    outcomes = models.JSONField()  # an Outcome's fields for each way of detecting
    fingerprint = models.CharField(max_length=64)  # of the dataset at the time of training
    trained_at = models.DateTimeField(auto_now=True)


class EventOrigin(models.TextChoices):
    MARKED = "marked"
    DETECTED = "detected"


class EventState(models.TextChoices):
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


class Event(VideoPart):
    """A behaviour on frames [start, stop), with any number of fish."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="events")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    label = models.CharField(max_length=100)
    fish = models.JSONField(default=list)  # anchors, as in core/same_fish.py
    origin = models.CharField(max_length=10, choices=EventOrigin)
    state = models.CharField(max_length=10, choices=EventState)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # who marked or judged it
    score = models.FloatField(null=True)
    # A marked event belongs to a ground truth. Submitting makes a copy of it, which keeps counting while the
    # author goes on editing.
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, null=True, related_name="events")
    key = models.CharField(max_length=64)
    submitted = models.BooleanField(default=False)
    conflict_of = models.CharField(max_length=64, blank=True, default="")  # as a track's

    class Meta:
        ordering = ["start", "stop", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["ground_truth", "key", "submitted"], name="one_event_per_key")
        ]
