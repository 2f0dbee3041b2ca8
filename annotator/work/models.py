from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from annotator.core.annotation import Coverage
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import Video, VideoPart
from annotator.work.coverage import is_watched

PEOPLE_VALIDATORS = [MinValueValidator(1), MaxValueValidator(20)]


class StretchMethod(models.TextChoices):
    CHOSEN = "chosen", "Chosen by hand"
    RANDOM = "random", "Random sample"
    SYSTEMATIC = "systematic", "Systematic sample"
    GOLD = "gold", "Gold"


class Plan(models.Model):
    """Stretches that were chosen in one way, and how many people each needs."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="plans")
    name = models.CharField(max_length=200)
    method = models.CharField(max_length=10, choices=StretchMethod, default=StretchMethod.CHOSEN)
    design = models.JSONField(default=dict)  # all that a sample was drawn with, its seed included
    people = models.PositiveSmallIntegerField(
        "people for each stretch", default=2, validators=PEOPLE_VALIDATORS
    )
    most = models.PositiveSmallIntegerField(
        "at most, where they disagree", default=4, validators=PEOPLE_VALIDATORS
    )
    blind_percent = models.PositiveSmallIntegerField(
        "tasks without proposals (%)", default=10, validators=[MaxValueValidator(100)]
    )
    paused = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)  # kept, to say how its finished stretches were chosen
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]


class Stretch(VideoPart):
    """Frames [start, stop) of a video. A gold one is made for one task, and is no part of the survey."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="stretches")
    video = models.ForeignKey(Video, models.CASCADE, related_name="stretches")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    method = models.CharField(max_length=10, choices=StretchMethod)
    stratum = models.CharField(max_length=255, blank=True)
    chance = models.FloatField(null=True)  # of being drawn; None if it was not sampled
    done = models.PositiveSmallIntegerField(default=0)  # people who have seen it all: see `recount_watchers`
    # From the last consolidation: how many people's work on it was used, and how far they disagreed.
    judged = models.PositiveSmallIntegerField(default=0)
    disagreement = models.FloatField(null=True)
    misses = models.JSONField(null=True)  # core.proposals.MissCounts, once it has been done blind

    class Meta:
        ordering = ["pk"]

    @property
    def last(self) -> int:
        return self.stop - 1

    @property
    def seconds(self) -> float:
        """Its length in time. Stills are measured in `pictures` instead, which is what takes the work."""
        return 0 if self.video.is_stills else self.video.clock.seconds_in([(self.start, self.stop)])

    @property
    def pictures(self) -> int:
        return self.stop - self.start if self.video.is_stills else 0


class TaskReleaseReason(models.TextChoices):
    SKIPPED = "skipped"
    EXPIRED = "expired"
    RELEASED = "released"  # by an admin, or when its holder left


class Task(VideoPart):
    """One stretch, handed to one person. It counts for the frames that they had seen when they submitted."""

    video_paths = ("stretch__video",)

    stretch = models.ForeignKey(Stretch, models.CASCADE, related_name="tasks")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    ground_truth = models.OneToOneField(GroundTruth, models.SET_NULL, null=True, related_name="task")
    released = models.CharField(max_length=10, choices=TaskReleaseReason, blank=True)
    watched = models.JSONField(default=list)  # those frames, as [start, stop) pairs
    had_proposals = models.BooleanField(default=False)  # when it was submitted
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["stretch", "user"], name="one_task_per_person")]

    @property
    def unseen(self) -> int:
        """How many of its frames had not been looked at when it was submitted. 0 if few enough were left."""
        frames, watched = self.ground_truth and self.ground_truth.stretch, Coverage.of(self.watched)
        if not frames or is_watched(*frames, watched, linked=self.stretch.video.frames_are_linked):
            return 0
        return len(Coverage.of([frames]) - watched)
