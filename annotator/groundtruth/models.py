from typing import ClassVar

from django.db import models

from annotator.core.annotation import Marking, Origin, Scope
from annotator.projects.models import Taxon, User
from annotator.videos.models import Video, VideoPart, WithoutDeletedVideos

SCOPES = [(scope.value, scope.value) for scope in Scope]
MARKINGS = [(marking.value, marking.value) for marking in Marking]
PLAYERS = "Players"


class GroundTruthKind(models.TextChoices):
    DRAWN = "drawn"
    PLAYED = "played"
    CROWD = "crowd"  # all of a video's plays, consolidated
    DETECTED = "detected"
    IMPORTED = "imported"


class VisibleGroundTruths(WithoutDeletedVideos["GroundTruth"]):
    """Leaves out hidden ground truths and plays.

    Plays come by the thousand and count only through the players' ground truth, so no list shows them.
    """

    def get_queryset(self) -> models.QuerySet["GroundTruth"]:
        listed = [
            kind for kind in GroundTruthKind if kind != GroundTruthKind.PLAYED
        ]  # unlike "not", this can use the index
        return super().get_queryset().filter(hidden=False, kind__in=listed)


class PlayedGroundTruths(WithoutDeletedVideos["GroundTruth"]):
    def get_queryset(self) -> models.QuerySet["GroundTruth"]:
        return super().get_queryset().filter(hidden=False, kind=GroundTruthKind.PLAYED)


class GroundTruth(VideoPart):
    """One author's work on one video."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="ground_truths")
    author = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="ground_truths"
    )  # None: the detector or the crowd
    kind = models.CharField(max_length=10, choices=GroundTruthKind, default=GroundTruthKind.DRAWN)
    name = models.CharField(max_length=255, blank=True)  # such as the file that it was imported from
    derived_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    revision = models.PositiveIntegerField(default=0)
    submitted_revision = models.PositiveIntegerField(null=True)
    # How many of the latest revisions left the work as it was, as watching on or rejecting a proposal does.
    passive_revisions = models.PositiveIntegerField(default=0)
    last_number = models.PositiveIntegerField(default=0)  # the highest that any of its tracks has had
    quality = models.FloatField(null=True)
    shared = models.BooleanField(default=False)
    gold = models.BooleanField(default=False)
    coverage = models.JSONField(default=list)  # the frames looked at, as [start, stop) pairs
    coverage_is_guess = models.BooleanField(default=False)  # its file did not say, so an import assumed it
    # How an import counted its frames with no footage to go by, until that is settled.
    assumed_frames = models.JSONField(null=True)
    marking = models.CharField(max_length=10, choices=MARKINGS, default=Marking.UNSTATED.value)
    scope = models.CharField(max_length=15, choices=SCOPES, default=Scope.ALL.value)
    scope_taxa = models.JSONField(default=list)  # taxon ids
    # A task's ground truth speaks for frames [task_start, task_stop) alone. Free work has neither.
    task_start = models.PositiveIntegerField(null=True)
    task_stop = models.PositiveIntegerField(null=True)
    blind = models.BooleanField(default=False)  # a task that is done without the detector's proposals
    hidden = models.BooleanField(default=False)  # true while a bulk write is under way
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects: ClassVar[VisibleGroundTruths] = VisibleGroundTruths()
    plays = PlayedGroundTruths()
    with_hidden = models.Manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["video", "kind"])]

    def changed_since(self, revision: int) -> bool:
        return revision < self.revision - self.passive_revisions

    @property
    def state(self) -> str:
        is_draft = self.submitted_revision is None or self.changed_since(self.submitted_revision)
        return "draft" if is_draft else "submitted"

    @property
    def stretch(self) -> tuple[int, int] | None:
        if self.task_start is None or self.task_stop is None:
            return None
        return self.task_start, self.task_stop

    @property
    def author_label(self) -> str:
        if self.author:
            return self.author.label
        return PLAYERS if self.kind == GroundTruthKind.CROWD else "Detector"

    @property
    def label(self) -> str:
        return f"{self.author_label} ({self.name})" if self.name else self.author_label


class Track(models.Model):
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="tracks")
    key = models.CharField(max_length=64)
    number = models.PositiveIntegerField(default=0)  # what people call it, from 1. It also gives its colour.
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, related_name="+")
    lineage = models.CharField(max_length=100, blank=True)
    attributes = models.JSONField(default=dict)
    # Kept in step with the keyframes, so that nothing has to count them.
    first_frame = models.PositiveIntegerField(default=0)
    last_frame = models.PositiveIntegerField(default=0)
    keyframe_count = models.PositiveIntegerField(default=0)
    object_count = models.PositiveIntegerField(default=0)
    # Who changed it last, and when: an edit made without knowing that is a conflict.
    revision = models.PositiveIntegerField(default=0)
    client = models.CharField(max_length=64, blank=True)
    conflict_of = models.CharField(max_length=64, blank=True)  # the key of its rival, until someone chooses
    sides = models.JSONField(null=True)  # in a conflict, the keys of each of the two versions' tracks

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ground_truth", "key"], name="one_track_per_key")]
        indexes = [
            models.Index(fields=["ground_truth", "first_frame"]),
            models.Index(fields=["ground_truth", "revision"]),
            models.Index(fields=["ground_truth", "conflict_of"]),
        ]


class FormerTrack(models.Model):
    """A track as it was before an edit deleted, split or merged it.

    It tells other tabs of a deletion, and is the starting point for any tab that edited the track meanwhile.
    """

    ground_truth = models.ForeignKey(
        GroundTruth, models.CASCADE, related_name="former_tracks", db_index=False
    )
    key = models.CharField(max_length=64)
    number = models.PositiveIntegerField(default=0)
    revision = models.PositiveIntegerField()  # of that edit
    client = models.CharField(max_length=64)
    remains = models.JSONField()  # the track as the API writes it
    kin = models.JSONField(null=True)  # the keys of all the tracks in that split or merge

    class Meta:
        db_table = "groundtruth_deletedtrack"
        constraints = [
            models.UniqueConstraint(fields=["ground_truth", "key", "revision"], name="one_version_per_edit")
        ]


class Client(models.Model):
    """One page load or script run, and the last of its edits that was applied."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="clients", db_index=False)
    name = models.CharField(max_length=64)
    sequence = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ground_truth", "name"], name="one_client_per_name")]


class ShapeOnFrame(models.Model):
    """What an Object and a BestObject have in common: a box, and perhaps a contour, on one frame."""

    frame = models.PositiveIntegerField()
    x = models.FloatField()
    y = models.FloatField()
    w = models.FloatField()
    h = models.FloatField()
    contour = models.BinaryField(null=True)
    attributes = models.JSONField(null=True)

    class Meta:
        abstract = True


class Object(ShapeOnFrame):
    """One keyframe of a track."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="keyframes", db_index=False)
    track = models.ForeignKey(Track, models.CASCADE, related_name="keyframes", db_index=False)
    origin = models.PositiveSmallIntegerField(default=Origin.DRAWN.value)
    outside = models.BooleanField(default=False)
    occluded = models.BooleanField(default=False)
    certainty = models.FloatField(null=True)
    count = models.PositiveIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "frame"], name="one_object_per_frame")]
        indexes = [models.Index(fields=["ground_truth", "frame"])]


class Submission(models.Model):
    """A copy of a ground truth as it was last submitted. The copy counts while its author goes on editing."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="submission")
    revision = models.PositiveIntegerField()
    object_count = models.PositiveIntegerField()
    packed = models.BinaryField()  # with taxon ids in place of names, so that it follows a renaming
    coverage = models.JSONField(null=True)  # as in `packed`, for queries. Read it by SUBMITTED_COVERAGE.
    coverage_is_guess = models.BooleanField(default=False)
    marking = models.CharField(max_length=10, choices=MARKINGS, default=Marking.UNSTATED.value)
    submitted_at = models.DateTimeField(auto_now=True)
