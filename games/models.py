import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotator.projects.models import Project, User


def new_token() -> str:
    """A random token for a link. It is short, so that its QR code can be read from across a room."""
    return secrets.token_urlsafe(12)


class Arcade(models.Model):
    """A project's games. Members can always play; anyone else needs the link, while it is open."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="arcade")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    open = models.BooleanField(default=False)
    renewed_at = models.DateTimeField(default=timezone.now)

    @property
    def path(self) -> str:
        return reverse("games:landing", args=[self.token])


class Event(models.Model):
    """An open day. It has its own link and leaderboards, and does not need the public link to be open."""

    arcade = models.ForeignKey(Arcade, models.CASCADE, related_name="events")
    name = models.CharField(max_length=80)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    open = models.BooleanField(default=True)
    # the one that the admin chose, if the machine has several
    address = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def path(self) -> str:
        return reverse("games:landing", args=[self.token])


class Player(models.Model):
    """How someone appears on an arcade's leaderboards."""

    arcade = models.ForeignKey(Arcade, models.CASCADE, related_name="players")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    nickname = models.CharField(max_length=40)
    name_hidden = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["arcade", "user"], name="one_player_per_user"),
            models.UniqueConstraint(fields=["arcade", "nickname"], name="one_player_per_nickname"),
        ]

    def name(self, *, at_event: bool) -> str:
        return self.nickname if at_event or self.name_hidden or self.user.is_guest else self.user.label


class Session(models.Model):
    """One player's run through one game, from its first level to its last."""

    arcade = models.ForeignKey(Arcade, models.CASCADE, related_name="sessions")
    user = models.ForeignKey(User, models.CASCADE, related_name="game_sessions")
    game = models.CharField(max_length=20)
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="sessions")
    score = models.IntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["arcade", "game", "-score"])]

    @property
    def lobby_path(self) -> str:
        """Where a game sends its player when they leave it."""
        return reverse("games:leave", args=[self.pk])
