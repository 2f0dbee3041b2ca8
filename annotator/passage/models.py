"""No crossing of a track is stored. Only what people drew, logged and judged is, and it names no track."""

from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from annotator.best.models import Release
from annotator.projects.models import Taxon, User
from annotator.videos.models import Video, VideoPart

if TYPE_CHECKING:
    from annotator.core.passage.crossings import Line

MAX_DIRECTION_NAME = 40


class CountingLine(VideoPart):
    """Each of a camera's videos has its own copy, which goes with it if it is moved."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="+")
    ends = models.JSONField()  # x1, y1, x2 and y2, as shares of the picture
    forward = models.CharField(max_length=MAX_DIRECTION_NAME)
    backward = models.CharField(max_length=MAX_DIRECTION_NAME)
    saved_at = models.DateTimeField(default=timezone.now)

    @property
    def line(self) -> "Line":
        from annotator.core.passage.crossings import Line  # it brings SciPy

        return Line(*self.ends)


class StoredPaths(VideoPart):
    """A video's tracks reduced to what its line needs, so that no page has to read objects."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+", db_index=False)
    by_machine = models.BooleanField()
    made_from = models.CharField(max_length=300)  # they are passed over once this is out of date
    paths = models.TextField()  # a list of `FishPath` as JSON, with ids for taxa

    class Meta:
        constraints = [models.UniqueConstraint(fields=["video", "by_machine"], name="one_set_of_paths")]


class SeenCrossing(VideoPart):
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    key = models.CharField(max_length=64)
    frame = models.PositiveIntegerField()
    heading = models.JSONField()  # its way in the picture, which outlasts the line's place and names
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, related_name="+")

    class Meta:
        abstract = True


class LoggedCrossing(SeenCrossing):
    """Its key is made by the sender, so that sending twice is harmless."""

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["video", "person", "key"], name="one_log_per_key")]


class CrossingVerdict(SeenCrossing):
    """An expert's review of one crossing. Of those with one key, the latest holds."""

    page = models.PositiveBigIntegerField()  # the sender's number for the screenful, to take it back by
    by_machine = models.BooleanField()  # whether the crossing was the detector's
    ends = models.JSONField()  # of the line at the time
    box = models.JSONField(null=True)
    number = models.PositiveIntegerField()
    rejected = models.BooleanField()
    renames = models.BooleanField()  # if not, the crossing's name follows its track

    class Meta:
        ordering = ["pk"]


class Watch(VideoPart):
    """The frames that one person watched while logging crossings."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    frames = models.JSONField(default=list)  # [start, stop) pairs

    class Meta:
        constraints = [models.UniqueConstraint(fields=["video", "person"], name="one_watch_per_person")]


class ReleasedPassage(models.Model):
    release = models.OneToOneField(Release, models.CASCADE, related_name="+")
    content = models.TextField()  # a list of `Passage`, as text because PostgreSQL would rewrite JSON
