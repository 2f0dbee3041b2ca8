from django.db import models

from annotator.projects.models import Project, User

MOST_SHOWN = 30  # images on a sheet (Fish4Knowledge D5.6, section 6.1)


class Pile(models.TextChoices):
    CLUSTERS = "clusters"
    DOUBTFUL = "doubtful"
    BLIND = "blind"


class Sheet(models.Model):
    """The images dealt to one expert at once.

    It is stored, so that reloading the page shows the same images.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="sheets")
    expert = models.ForeignKey(User, models.CASCADE, related_name="+")
    pile = models.CharField(max_length=10, choices=Pile)
    cluster = models.ForeignKey("species.Cluster", models.SET_NULL, null=True, related_name="sheets")
    crops = models.ManyToManyField("species.Crop", related_name="sheets")
    sampled = models.BooleanField(default=False)  # other experts get copies of it
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies")
    dealt_at = models.DateTimeField(auto_now=True)
    answered_at = models.DateTimeField(null=True)
    clicks = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)

    @property
    def vote_key(self) -> str:
        """The value of `Vote.screen` for the votes that were cast here."""
        return f"sheet-{self.pk}"

    @property
    def blind(self) -> bool:
        """Whether suggested names are hidden.

        They are also hidden from the first expert of a sampled sheet, because they would bias the agreement
        figures.
        """
        return self.sampled or self.pile == Pile.BLIND


class Difficulty(models.IntegerChoices):
    VERY_EASY = 1, "Very easy"
    EASY = 2
    MIDDLING = 3, "Neither easy nor hard"
    HARD = 4
    VERY_HARD = 5, "Very hard"


class Obstacle(models.TextChoices):
    QUALITY = "quality", "The images are too small, dark or blurred"
    ALIKE = "alike", "Some species look very alike"
    SIZE = "size", "The fish's true size cannot be seen"
    POSE = "pose", "The fish is turned away or partly hidden"
    UNFAMILIAR = "unfamiliar", "I do not know some of these species well"


class Questionnaire(models.Model):
    """An expert's answers about how hard the naming was."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="questionnaires")
    expert = models.ForeignKey(User, models.CASCADE, related_name="+")
    years = models.PositiveSmallIntegerField(null=True, blank=True)
    difficulty = models.PositiveSmallIntegerField(choices=Difficulty)
    obstacles = models.JSONField(default=list, blank=True)
    comment = models.TextField(max_length=2000, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "expert"], name="one_questionnaire_each")]
