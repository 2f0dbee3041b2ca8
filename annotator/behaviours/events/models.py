from django.db import models

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import User
from annotator.videos.models import Video, VideoPart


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
    fish = models.JSONField(default=list)  # anchors, as in core/anchors.py
    origin = models.CharField(max_length=10, choices=EventOrigin)
    state = models.CharField(max_length=10, choices=EventState)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # who marked or judged it
    score = models.FloatField(null=True)
    # A marked event belongs to a ground truth. Submitting makes a copy of it, which keeps counting while the
    # author goes on editing.
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, null=True, related_name="events")
    key = models.CharField(max_length=64)
    submitted = models.BooleanField(default=False)

    class Meta:
        ordering = ["start", "stop", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["ground_truth", "key", "submitted"], name="one_event_per_key")
        ]
