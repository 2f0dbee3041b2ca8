from django.db import models

from annotator.projects.models import Project
from annotator.species.models import Crop, GameMode, Label
from games.models import Session

GAME = "match"


class Showing(models.Model):
    """An admin's permission to show crops to anyone who has the game's link. With no row, none is shown."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    uploads = models.BooleanField(default=False)
    videos = models.BooleanField(default=False)
    mode = models.CharField(max_length=10, choices=GameMode, blank=True)  # blank: drawn for each session


class Hand(models.Model):
    """The cards and queries that one session has been dealt."""

    session = models.OneToOneField(Session, models.CASCADE, related_name="match_hand")
    mode = models.CharField(max_length=10, choices=GameMode)


class Card(models.Model):
    """A species and its picture.

    The picture is the same in every query of a hand, whether or not it is the right answer.
    """

    hand = models.ForeignKey(Hand, models.CASCADE, related_name="cards")
    label = models.ForeignKey(Label, models.SET_NULL, null=True, related_name="+")
    crop = models.ForeignKey(Crop, models.SET_NULL, null=True, related_name="+")


class Query(models.Model):
    """One crop to be matched. The answer itself is a Vote."""

    hand = models.ForeignKey(Hand, models.CASCADE, related_name="queries")
    number = models.PositiveSmallIntegerField()  # from 1
    crop = models.ForeignKey(Crop, models.SET_NULL, null=True, related_name="+")
    candidates = models.JSONField()  # the ids of the cards on offer, in the order shown
    # what the player was told, so that a repeated request gets the same
    verdict = models.JSONField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["hand", "number"], name="one_query_per_number")]
