from django.db import models

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Taxon, User
from annotator.videos.models import Video, VideoPart

MAX_SUMMARY = 200


class Question(models.TextChoices):
    PRESENCE = "presence", "Is it a fish?"
    SPECIES = "species", "Which species?"
    SHAPE = "shape", "Which shape?"
    IDENTITY = "identity", "Which fish is which?"
    COUNT = "count", "How many fish?"
    OCCLUSION = "occlusion", "Is it partly hidden?"
    ATTRIBUTES = "attributes", "Which attributes?"


class Verdict(models.TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"
    EDIT = "edit"
    RENAME = "rename"
    CORRECT = "correct"  # a count, occlusion or attributes


class Ruling(VideoPart):
    """An expert's decision on one fish. It stores the fish's path, and refers to nobody's marks."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="rulings")
    expert = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=10, choices=Verdict)  # as the expert gave it
    summary = models.CharField(max_length=MAX_SUMMARY, blank=True)  # what the verdict alone does not say
    dispute = models.CharField(max_length=32, blank=True)  # the key of the dispute that it answered
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    frame = models.PositiveIntegerField()  # with `box`, where to show it
    box = models.JSONField()
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, related_name="+")
    effect = models.JSONField()  # with `packed`, the core's ruling: see `ruling_fields`
    packed = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["video", "dispute"])]


class Dispute(models.Model):
    """One question about one fish. The row moves to each new version in which the question is the same."""

    best = models.ForeignKey("best.BestGroundTruth", models.CASCADE, related_name="disputes", db_index=False)
    key = models.CharField(max_length=32)  # the same in every version that has the same dispute
    kind = models.CharField(max_length=10, choices=Question)
    digest = models.CharField(max_length=32, blank=True)  # the same for as long as it shows the same
    severity = models.FloatField()
    decides_maxn = models.BooleanField(default=False)  # a MaxN is unsettled because of it
    kept = models.BooleanField()  # by the vote, before any ruling
    spans = models.JSONField()  # the frames in dispute, as [start, stop) pairs
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    frame = models.PositiveIntegerField()
    box = models.JSONField()
    taxon = models.ForeignKey(Taxon, models.SET_NULL, null=True, related_name="+")
    support = models.PositiveIntegerField()
    looked = models.PositiveIntegerField()
    people = models.JSONField()  # with `packed`, each person's shapes: see `write_disputes`
    packed = models.BinaryField()
    settled_by = models.ForeignKey(Ruling, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-severity", "pk"]
        constraints = [models.UniqueConstraint(fields=["best", "key"], name="one_dispute_per_key")]
        # The rows are wide, and a project's open disputes can be counted and ranked from this alone.
        indexes = [models.Index(fields=["best", "key", "settled_by", "severity", "id"], name="open_disputes")]


class GoldStretch(VideoPart):
    """Frames that an expert vouched for. Its ground truth is `packed` with the later rulings applied."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="gold_stretches")
    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="gold_stretch")
    expert = models.ForeignKey(User, models.PROTECT, related_name="+")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    packed = models.BinaryField()  # the best ground truth as the expert saw it
    last_ruling = models.PositiveBigIntegerField()  # the id of the newest ruling that `packed` holds
    followed = models.JSONField(default=list)  # the ids of the later rulings that the ground truth holds
    made_from = models.JSONField()  # the ids of the people whose work it is, and so cannot measure
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["start"]
