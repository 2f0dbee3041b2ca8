"""The versions of a best ground truth, and what belongs to them: disputes, rulings and gold, people's
records, and releases.
"""

from typing import Any, ClassVar

from django.db import models
from django.urls import reverse

from annotator.core.annotation import Coverage, Scope
from annotator.groundtruth.models import GroundTruth, ShapeOnFrame
from annotator.projects.models import Project, Taxon, User
from annotator.videos.models import Video, VideoPart, WithoutDeletedVideos


class PublishedVersions(WithoutDeletedVideos["BestGroundTruth"]):
    def get_queryset(self) -> models.QuerySet["BestGroundTruth"]:
        return super().get_queryset().filter(version__isnull=False)

    def current(self) -> models.QuerySet["BestGroundTruth"]:
        """Each video's newest version.

        "No version is newer" is one join, whereas "the newest" would be a search for each video.
        """
        newer = BestGroundTruth.with_hidden.filter(
            video=models.OuterRef("video"), version__gt=models.OuterRef("version")
        )
        return self.filter(~models.Exists(newer))

    def current_in(self, subject: Video | Project) -> models.QuerySet["BestGroundTruth"]:
        return self.current().filter(**{"video" if isinstance(subject, Video) else "video__project": subject})


class BestGroundTruth(VideoPart):
    """One version of a video's consensus. Once published, its tracks never change."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="best_ground_truths")
    version = models.PositiveIntegerField(null=True)  # None hides it while it is written or deleted
    frozen = models.BooleanField(default=False)  # kept whatever comes after it
    method = models.CharField(max_length=50)
    inputs = models.JSONField(default=list)  # see `describe_inputs`
    priors = models.JSONField(default=dict)  # the history and ancestry used: see `priors.py`
    review = models.JSONField(default=dict)  # the rulings, gold and named crops used: see `ReviewInputs`
    coverage = models.JSONField(default=list)  # the frames that were marked in full, as [start, stop) pairs
    watched_only = models.JSONField(default=list)  # the other frames that somebody watched
    contributions = models.JSONField(default=dict)  # the part that each ground truth did, by its id
    # [taxon id or None, least, most] of each MaxN in dispute. If the video is in several periods, the start
    # and stop of the period's window follow.
    unsettled = models.JSONField(default=list)
    scope = models.CharField(max_length=15, default=Scope.ALL.value)
    scope_taxa = models.JSONField(default=list)  # taxon ids
    people = models.PositiveIntegerField(default=0)
    track_count = models.PositiveIntegerField(default=0)
    object_count = models.PositiveIntegerField(default=0)
    agreement = models.FloatField(null=True)  # None where no two people looked at the same fish
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[PublishedVersions] = PublishedVersions()
    with_hidden = models.Manager()

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["video", "version"], name="one_best_per_version")]
        # The rows are wide, and `current` can be answered from this alone.
        indexes = [models.Index(fields=["video", "version", "id"], name="best_versions")]

    @property
    def makers(self) -> str:
        """Who made it, such as "2 people and the players". The players count as one in `people`."""
        played = any(used.get("players") for used in self.inputs)
        count = self.people - played
        people = f"{count} {'person' if count == 1 else 'people'}"
        return " and ".join([people] * bool(count) + ["the players"] * played)

    @property
    def watched(self) -> Coverage:
        return Coverage.of(self.coverage + self.watched_only)

    @property
    def surveyed(self) -> float | None:
        """The share of the video's frames that anybody looked at."""
        frames = self.video.frame_count
        return min(len(self.watched) / frames, 1) if frames else None

    @property
    def tracks(self) -> models.QuerySet[Any]:
        """Its BestTracks in order of arrival, each with the `key` that it has in this version."""
        listed = BestTrack.objects.filter(listings__best=self)
        return listed.annotate(key=models.F("listings__key")).order_by("listings__pk")

    @property
    def best_objects(self) -> models.QuerySet["BestObject"]:
        return BestObject.objects.filter(track__in=self.listings.values("track"))

    def objects_on(self, start: int, stop: int) -> models.QuerySet["BestObject"]:
        there = self.listings.filter(track__start__lt=stop, track__stop__gt=start)
        return BestObject.objects.filter(track__in=there.values("track"), frame__gte=start, frame__lt=stop)


class BestTrack(models.Model):
    """One fish. The row never changes, so all versions in which the fish is the same share it."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="best_tracks")
    digest = models.CharField(max_length=32, blank=True)  # of all but its confidence and `taxon_share`
    least_confidence = models.FloatField(default=1)
    start = models.PositiveIntegerField(default=0)
    stop = models.PositiveIntegerField(default=0)
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, related_name="+")
    taxon_share = models.FloatField(null=True)  # of the vote on its species
    spans = models.JSONField(default=list)  # the frames that it is on, as [start, stop) pairs
    disputed = models.JSONField(default=list)  # frames on which somebody who looked did not mark it
    sources = models.JSONField(default=list)  # {ground_truth, track, taxon} of each track that went into it
    attributes = models.JSONField(default=dict)
    ruled = models.JSONField(default=list)  # the frames on which an expert ruled on it
    fields_differ = models.JSONField(default=list)  # frames where counts, occlusion or attributes differ


class Listing(models.Model):
    """Says that a version holds a BestTrack, and gives the track's key in that version."""

    best = models.ForeignKey(BestGroundTruth, models.CASCADE, related_name="listings", db_index=False)
    track = models.ForeignKey(BestTrack, models.CASCADE, related_name="listings")
    key = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["best", "track"], name="one_listing_per_track")]


class BestObject(ShapeOnFrame):
    """One fish on one frame. Unlike a person's ground truth, every frame has a row."""

    track = models.ForeignKey(BestTrack, models.CASCADE, related_name="best_objects", db_index=False)
    origin = models.PositiveSmallIntegerField()
    occluded = models.BooleanField()
    count = models.PositiveIntegerField()
    support = models.PositiveIntegerField()  # people who marked it
    looked = models.PositiveIntegerField()  # people who marked it or would have
    confidence = models.FloatField()
    ruled = models.BooleanField(default=False)
    sources = models.BinaryField()  # positions in its track's sources: see `store.pack_sources`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["track", "frame"], name="one_best_object_per_frame")]


class Pending(models.Model):
    """A mark that an input has changed, and that no rebuild has caught up with it yet."""

    changes = models.PositiveBigIntegerField(default=0)
    queued = models.BooleanField(default=False)

    class Meta:
        abstract = True


class PendingVideo(Pending, VideoPart):
    video = models.OneToOneField(Video, models.CASCADE, related_name="+")


class PendingProject(Pending):
    """A change that any of a project's videos may depend on: its species, a period, or somebody's record."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")


MAX_RULING_SUMMARY = 200


class DisputeKind(models.TextChoices):
    PRESENCE = "presence", "Is it a fish?"
    SPECIES = "species", "Which species?"
    SHAPE = "shape", "Which shape?"
    IDENTITY = "identity", "Which fish is which?"
    COUNT = "count", "How many fish?"
    OCCLUSION = "occlusion", "Is it partly hidden?"
    ATTRIBUTES = "attributes", "Which attributes?"


class RulingVerdict(models.TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"
    EDIT = "edit"
    RENAME = "rename"
    CORRECT = "correct"  # a count, occlusion or attributes


class Ruling(VideoPart):
    """An expert's decision on one fish. It stores the fish's path, and refers to nobody's marks."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="rulings")
    expert = models.ForeignKey(User, models.PROTECT, related_name="+")
    verdict = models.CharField(max_length=10, choices=RulingVerdict)  # as the expert gave it
    summary = models.CharField(
        max_length=MAX_RULING_SUMMARY, blank=True
    )  # what the verdict alone does not say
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
    kind = models.CharField(max_length=10, choices=DisputeKind)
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


class VideoRecords(models.Model):
    """What one video's submissions show about the people who made them."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="records")
    method = models.CharField(max_length=50)
    inputs = models.JSONField()  # see `describe_record_inputs`


class PersonEvidence(models.Model):
    """One part of one person's Record on a video, in columns so that the database can add them up."""

    records = models.ForeignKey(VideoRecords, models.CASCADE, related_name="evidence")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    part = models.CharField(max_length=10)  # a field of Record; the rest are the fields of Evidence
    found = models.FloatField()
    missed = models.FloatField()
    invented = models.FloatField()
    shapes = models.FloatField()
    error = models.FloatField()
    judged = models.PositiveIntegerField()  # Evidence.objects, renamed because Django uses that name


class Census(models.Model):
    """A version's figures for the dashboard, so that no page has to count objects."""

    best = models.OneToOneField("best.BestGroundTruth", models.CASCADE, related_name="census")
    size = models.JSONField()  # the video's width, height and frame count at the time
    by_objects = models.JSONField()  # surveyed frames that hold 0, 1, 2, ... objects
    by_coverage = models.JSONField()  # frames in each bin of COVERAGE_EDGES; empty if the size is unknown
    step = models.PositiveIntegerField()
    peaks = models.JSONField()  # the most objects on a frame, for every `step` frames


class Release(models.Model):
    """A named, citable copy of some videos' best ground truth. Once it has a checksum, it never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    creators = models.JSONField(default=list)  # names, in the order in which they are cited
    date = models.DateField()
    species = models.JSONField(default=list)  # the species list as it was
    checksum = models.CharField(max_length=64, blank=True)  # empty until every video has been copied
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["project", "title"], name="one_release_per_title")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("releases:detail", args=[self.pk])


class ReleasedVideo(models.Model):
    """One video in a release. All that an export needs is copied, so that no later change reaches it."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="videos")
    video = models.ForeignKey(Video, models.RESTRICT, related_name="released")
    version = models.PositiveIntegerField()
    method = models.CharField(max_length=50)
    inputs = models.JSONField()  # "ground_truths" (see `labelled_inputs`), and the version's `review`
    track_count = models.PositiveIntegerField()
    object_count = models.PositiveIntegerField()
    clip = models.JSONField()  # the fields of a `Clip`, but for its annotation
    packed = models.BinaryField(default=b"")  # the annotation, compressed
    checksum = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["release", "video"], name="one_video_per_release")]

    def __str__(self) -> str:
        return f"{self.clip['name']}, version {self.version}"
