from typing import Any, ClassVar

from django.db import models

from annotator.best.quality.models import Census, VideoRecords  # noqa: F401 (registers them)
from annotator.best.releases.models import Release, ReleasedVideo  # noqa: F401
from annotator.best.review.models import Dispute, GoldStretch, Ruling  # noqa: F401
from annotator.core.annotation import Scope
from annotator.core.coverage import Coverage
from annotator.groundtruth.models import ShapeOnFrame
from annotator.projects.models import Project, Taxon
from annotator.videos.models import Video, VideoPart, WithoutDeletedVideos


class Published(WithoutDeletedVideos["BestGroundTruth"]):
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
    unsettled = models.JSONField(default=list)  # [taxon id or None, least, most] of each MaxN in dispute
    scope = models.CharField(max_length=15, default=Scope.ALL.value)
    scope_taxa = models.JSONField(default=list)  # taxon ids
    people = models.PositiveIntegerField(default=0)
    track_count = models.PositiveIntegerField(default=0)
    object_count = models.PositiveIntegerField(default=0)
    agreement = models.FloatField(null=True)  # None where no two people looked at the same fish
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[Published] = Published()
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
