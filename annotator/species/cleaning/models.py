from django.db import models

from annotator.projects.models import Project, User

IDS = "<i8"


class CleaningMode(models.TextChoices):
    GROUPS = "groups", "What is left, largest groups first"
    RARE = "rare", "Crops unlike everything labelled"
    NEIGHBOURS = "neighbours", "The nearest neighbours of a crop"
    CLUSTER = "cluster", "One cluster"


class CleaningScreen(models.Model):
    """A grid of crops that was handed to a person. While it is open, other people are given other crops."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="cleaning_screens")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    mode = models.CharField(max_length=10, choices=CleaningMode)
    crops = models.JSONField()  # ids: the representative, then the grid in order
    second_opinion = models.BooleanField(default=False)
    opened_at = models.DateTimeField(auto_now_add=True)
    answered_at = models.DateTimeField(null=True)
    made_label = models.ForeignKey("species.Label", models.SET_NULL, null=True, related_name="+")
    # The ids of the crops that it labelled or marked as bad. They are packed, because making a new screen
    # reads them from every earlier screen.
    settled = models.BinaryField(default=bytes)
    clicks = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)

    @property
    def vote_key(self) -> str:
        """The value of `Vote.screen` for the votes that were cast here."""
        return f"cleaning-{self.pk}"

    @property
    def settled_count(self) -> int:
        return len(self.settled) // 8
