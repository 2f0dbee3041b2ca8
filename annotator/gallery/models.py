from django.db import models

from annotator.core import annotation as core
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, Taxon, User
from annotator.videos.models import Video, VideoPart


def pack_track(track: core.Track) -> bytes:
    return pack_annotation(core.Annotation((track,)), lambda name: None)


class Proposal(models.Model):
    """One track of a detector's run, ranked so that dealing a page does not have to read any objects."""

    run = models.ForeignKey(GroundTruth, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    lineage = models.CharField(max_length=100)
    worth = models.FloatField()
    marked_by = models.ManyToManyField(User, related_name="+")  # those found to have this fish already

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_proposal_per_track")]


class Page(models.Model):
    """One screenful that a person was dealt, of tiles or of stretches."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    dealt_at = models.DateTimeField(auto_now_add=True)
    answered = models.BooleanField(default=False)


class PackedTrack(VideoPart):
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    packed = models.BinaryField()

    class Meta:
        abstract = True

    @property
    def track(self) -> core.Track:
        return unpack_annotation(self.packed).tracks[0]


class DrawnFish(PackedTrack):
    """A missed fish that a person boxed on a stretch, as it was then followed. It waits to be confirmed."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    first_frame = models.PositiveIntegerField()
    last_frame = models.PositiveIntegerField()
    answered = models.BooleanField(default=False)


class Tile(PackedTrack):
    """A track as it was shown. That is what gets confirmed, even if the detector has run again since."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="tiles")
    drawn = models.ForeignKey(DrawnFish, models.CASCADE, null=True, related_name="+")
    lineage = models.CharField(max_length=100)
    taxon = models.ForeignKey(Taxon, models.SET_NULL, null=True, related_name="+")  # the detector's
    # What its answer did, so that it can be taken back.
    answered_in = models.ForeignKey(GroundTruth, models.SET_NULL, null=True, related_name="+")
    fish_key = models.CharField(max_length=64, blank=True)  # the fish that it became, or became part of
    replaced_dots = models.JSONField(default=list)  # as an edit's `tracks`


class Stretch(VideoPart):
    """Frames that a person was asked to search for missed fish. One that is answered outlives its page."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    page = models.ForeignKey(Page, models.SET_NULL, null=True, related_name="stretches")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    has_bad_end = models.BooleanField(default=False)
    # Fish that only other people have confirmed are boxed on it, so this person's marks are not all of them.
    shows_others_fish = models.BooleanField(default=False)
    answered = models.BooleanField(default=False)
    incomplete = models.BooleanField(default=False)  # the person says that some fish still have no box
    covered = models.BooleanField(default=False)  # in the person's ground truth
