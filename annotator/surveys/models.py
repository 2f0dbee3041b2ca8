from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from annotator.best.models import BestGroundTruth, Release
from annotator.core.survey.checks import CheckVerdict
from annotator.core.survey.eml import LICENCES
from annotator.core.survey.guided import ChosenBy
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, Taxon, User
from annotator.videos.models import Video, VideoPart


class Tally(models.Model):
    """A version's peaks within each window that counts, so that no page has to count objects."""

    best = models.OneToOneField(BestGroundTruth, models.CASCADE, related_name="tally")
    # For each window: its start, its stop, the ranges of it that were watched, and its peaks. A peak is
    # [taxon id or None, MaxN, its frame, the first frame with any]. If the project has life stages, each
    # stage's peaks follow, as [taxon id or None, stage, MaxN, its frame, the first frame with any].
    windows = models.JSONField(default=list)
    stages = models.TextField(blank=True)  # the project's life stages at the time: see `describe_stages`


class Check(VideoPart):
    """What a second person said of one taxon on one MaxN frame."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="maxn_checks", db_index=False)
    key = models.CharField(max_length=64)  # made by the sender, so that sending twice is harmless
    checker = models.ForeignKey(User, models.PROTECT, related_name="+")
    frame = models.PositiveIntegerField()
    taxon = models.ForeignKey(Taxon, models.CASCADE, null=True, related_name="+")
    verdict = models.CharField(max_length=10, choices=[(each.value, each.value) for each in CheckVerdict])
    before = models.PositiveIntegerField()  # the fish that the checker was shown
    fish = models.JSONField()  # those that they left, by the stored value of their stage; "" is none
    rulings = models.JSONField(default=list)  # the ids of those that its corrections became
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["video", "key"], name="one_check_per_key")]


class CountedFrame(VideoPart):
    """A frame that somebody answered in a guided count. Its fish are in their ground truth."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="counted_frames")
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="+")
    frame = models.PositiveIntegerField()
    chosen_by = models.CharField(max_length=10, choices=[(each.value, each.value) for each in ChosenBy])
    skipped = models.BooleanField(default=False)  # they could not count it, so it says nothing
    is_higher = models.BooleanField(default=False)  # as in `GuidedFrame`
    # For taking the answer back: the fish that the ground truth had on this frame, and whether it covered it.
    fish_before = models.JSONField(default=list)
    covered_before = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]


class ScreenedStretch(VideoPart):
    """Frames [start, stop) that a detector searched for a guided count which is finished."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="screened_stretches")
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()


class ReleasedSurvey(models.Model):
    """The places, periods, species and description that go with a release."""

    release = models.OneToOneField(Release, models.CASCADE, related_name="survey")
    content = models.TextField()  # a `FrozenSurvey`, as text because PostgreSQL would rewrite JSON


class Publication(models.Model):
    """What GBIF and OBIS need to know of a project as a whole."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="publication")
    title = models.CharField(max_length=300, blank=True)
    description = models.TextField(max_length=5000, blank=True)
    publisher = models.CharField(max_length=200, blank=True)
    licence = models.CharField(max_length=20, blank=True, choices=[(name, name) for name in LICENCES])
    creators = models.TextField(max_length=5000, blank=True)
    contact = models.CharField(max_length=200, blank=True)
    email = models.EmailField("contact's email", blank=True)
    identified_by = models.TextField("who identified the fish", max_length=1000, blank=True)
    references = models.TextField("identification guides", max_length=1000, blank=True)
    protocol = models.CharField("sampling protocol", max_length=200, blank=True)
    uncertainty = models.FloatField(
        "uncertainty of positions (m)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01), MaxValueValidator(20_000_000)],
    )
