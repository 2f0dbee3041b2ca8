from django.db import models

from annotator.projects.models import User
from annotator.videos.models import Video, VideoPart
from games.models import Session


class BonusKind(models.TextChoices):
    FOLLOW = "follow"
    MATCH = "match"


class Round(models.Model):
    """One offer of one bonus level."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="bonus_rounds", db_index=False)
    kind = models.CharField(max_length=10, choices=BonusKind)
    offer = models.PositiveSmallIntegerField()  # counted from 1
    key = models.JSONField()  # the answer key, which never leaves the server
    verdict = models.JSONField(null=True)  # the result, as the player was told it
    dealt_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "kind", "offer"], name="one_round_per_offer")
        ]


class Picture(models.Model):
    """A fish, identified by video, frame and box, which stay valid when a clip's reference changes."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    frame = models.PositiveIntegerField()
    x = models.FloatField()
    y = models.FloatField()
    w = models.FloatField()
    h = models.FloatField()

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.w, self.h


class SameSpeciesVote(VideoPart):
    """A player's vote that two pictures show the same species."""

    video_paths = ("reference__video", "chosen__video")

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    reference = models.OneToOneField(Picture, models.CASCADE, related_name="+")
    chosen = models.OneToOneField(Picture, models.CASCADE, related_name="+")
    choices = models.PositiveSmallIntegerField()  # how many photos there were to choose from
    match = models.FloatField()  # 1 if the likeness score also ranked the chosen photo first
    created_at = models.DateTimeField(auto_now_add=True)
