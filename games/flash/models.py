from functools import partial

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotator.core.annotation import Ints
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoPart
from games.flash.rules.clips import ClipCut, ClipReference
from games.flash.rules.scoring import ClickOutcome, QualityMeasure
from games.models import Session

GAME = "flash"
OUTCOMES = [(outcome.value, outcome.value) for outcome in ClickOutcome]
MEASURES = [
    (QualityMeasure.POOLED.value, "Pooled along paths (recommended)"),
    (QualityMeasure.PAPER.value, "The paper's text: false clicks and missed fish cost"),
    (QualityMeasure.EQUATION_1.value, "Equation 1 to the letter: only missed fish cost"),
]


class Preferences(models.Model):
    """A project's settings for the game. A project with no row uses the defaults."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    measure = models.CharField(max_length=10, choices=MEASURES, default=QualityMeasure.POOLED.value)


class Opening(VideoPart):
    """An admin's permission to show a video to anyone who has the game's link."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="flash_opening")
    opened_at = models.DateTimeField(auto_now_add=True)


class ServableClips(models.Manager["Clip"]):
    def get_queryset(self) -> models.QuerySet["Clip"]:
        from annotator.challenges.selectors import hidden_test_videos  # too much to load with every command

        opened = super().get_queryset().filter(video__flash_opening__isnull=False, video__deleted=False)
        return opened.exclude(pack="").exclude(video__in=hidden_test_videos())


class Clip(models.Model):
    """Frames start, start + step, ... of a video, as still pictures. Show players only `Clip.servable`."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="flash_clips")
    start = models.PositiveIntegerField()
    step = models.PositiveIntegerField()
    count = models.PositiveIntegerField()
    width = models.PositiveIntegerField()  # of the pictures
    height = models.PositiveIntegerField()
    pack = models.FileField(blank=True)  # JPEGs end to end; empty once the video has been cut differently
    sizes = models.JSONField(default=list)  # of each JPEG, in bytes
    packed_reference = models.BinaryField(default=b"")
    # where most of its fish come from: drawn, clicked or detected
    source = models.PositiveSmallIntegerField(default=0)
    fish_share = models.FloatField(default=0)  # the share of its pictures that have a fish
    packed_gold = models.BinaryField(null=True)  # the gold reference, if the whole clip is gold
    all_fish = models.BooleanField(default=False)  # whether that gold leaves no fish out
    watched = models.JSONField(default=list)  # for each picture, how many players have watched it
    watchers = models.PositiveIntegerField(default=0)  # the smallest number in `watched`

    objects = models.Manager()
    servable = ServableClips()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["video", "start", "step", "count"], name="one_clip_per_cut")
        ]

    @property
    def cut(self) -> ClipCut:
        return ClipCut(self.start, self.step, self.count)

    @property
    def reference(self) -> ClipReference:
        return ClipReference.unpack(self.packed_reference)


class AttemptState(models.TextChoices):
    READY = "ready"
    PLAYING = "playing"
    PAUSED = "paused"
    FINISHED = "finished"
    ABANDONED = "abandoned"


UNDER_WAY = (AttemptState.READY, AttemptState.PLAYING, AttemptState.PAUSED)


class Attempt(models.Model):
    """One try at one level. Its frames are counted by `index`, from 0, across its segments."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="flash_attempts")
    level = models.PositiveSmallIntegerField()
    rate = models.PositiveSmallIntegerField()
    frame_count = models.PositiveIntegerField()
    target = models.PositiveIntegerField()
    score = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=AttemptState, default=AttemptState.READY)
    shown = models.PositiveIntegerField(default=0)  # frames that are known to have been on screen
    # The clock stood at `clock` seconds at `clock_at`, and runs on from there while it is playing.
    clock = models.FloatField(default=0)
    clock_at = models.DateTimeField()
    pauses = models.PositiveSmallIntegerField(default=0)
    click_count = models.PositiveIntegerField(default=0)
    stored = models.BooleanField(default=False, db_index=True)  # whether it has become plays

    class Meta:
        ordering = ["pk"]

    @property
    def passed(self) -> bool:
        return self.state == AttemptState.FINISHED and self.score >= self.target


class Segment(models.Model):
    """Part of an attempt: `count` pictures of a clip after its first `skip`, shown from the index `first`."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="segments")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="segments")
    first = models.PositiveIntegerField()
    skip = models.PositiveIntegerField()
    count = models.PositiveIntegerField()
    # The reference as it was when the attempt was dealt, because the target was computed from it. It is
    # emptied when the attempt is stored.
    packed_reference = models.BinaryField()
    fresh = models.BooleanField()  # the player had seen none of it before
    play = models.OneToOneField(GroundTruth, models.SET_NULL, null=True, related_name="+")
    quality = models.JSONField(null=True)  # S_GT by each measure, if the segment is fresh and gold
    gold_objects = models.PositiveIntegerField(default=0)  # N_d in the paper

    class Meta:
        ordering = ["attempt_id", "first"]

    @property
    def frames(self) -> Ints:
        """The video's frame for each of its pictures."""
        return self.clip.cut.frames[self.skip : self.skip + self.count]

    @property
    def shown(self) -> int:
        return min(max(self.attempt.shown - self.first, 0), self.count)


class Click(models.Model):
    """One photo that a player took. It is on frame `segment.frames[index - segment.first]` of the video."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="clicks", db_index=False)
    segment = models.ForeignKey(Segment, models.CASCADE, related_name="clicks")
    number = models.PositiveIntegerField()  # given by the browser, so that a retry is harmless
    index = models.PositiveIntegerField()
    x = models.FloatField()  # as shares of the picture
    y = models.FloatField()
    fish = models.PositiveIntegerField(null=True)  # in the reference that it was scored on
    outcome = models.CharField(max_length=10, choices=OUTCOMES)
    points = models.PositiveSmallIntegerField(default=0)
    confirmed = models.BooleanField(null=True)  # other players' verdict; None until they have given one
    bonus = models.PositiveSmallIntegerField(default=0)
    told = models.BooleanField(default=False)  # whether the player has been told of the bonus

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["attempt", "number"], name="one_click_per_number")]


@receiver(post_delete, sender=Clip)
def delete_pack(instance: Clip, **_: object) -> None:
    """Deleting a video or a project is a lower app's work, which knows nothing of these files."""
    transaction.on_commit(partial(instance.pack.delete, save=False))
