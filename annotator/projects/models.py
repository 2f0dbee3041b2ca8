import secrets
from typing import ClassVar, Self, TypeVar

from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower

from annotator.core.attributes import MAX_NAME, AppliesTo, AttributeDefinition, AttributeKind, AttributeRole


class User(AbstractUser):
    """A superuser is the site admin: they create projects, and are an admin of all of them."""

    is_simulated = models.BooleanField(default=False)
    is_guest = models.BooleanField(default=False)  # plays the games, and can reach nothing else

    @property
    def label(self) -> str:
        """The name to show. A simulated person is always called that."""
        unmarked = self.is_simulated and "simulated" not in self.username
        return f"{self.username} (simulated)" if unmarked else self.username

    @property
    def can_sign_in(self) -> bool:
        """Somebody who is known only from an import has no password."""
        return self.is_active and self.has_usable_password()


class Role(models.IntegerChoices):
    """Each role can do all that the ones before it can."""

    PLAYER = 1
    ANNOTATOR = 2
    EXPERT = 3
    ADMIN = 4


Row = TypeVar("Row", bound=models.Model)
NOT_DELETED = models.Q(deleted=False)
PROJECT_NAME_TAKEN = "Project with this Name already exists."


class NotDeleted(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(NOT_DELETED)


class Deletable(models.Model):
    """A marked row is kept so that it can be restored. `objects` and related managers leave it out."""

    deleted = models.BooleanField(default=False)

    objects: ClassVar[models.Manager[Self]] = NotDeleted()
    with_deleted: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Project(Deletable):
    """Nobody has a role in a deleted project, which is what keeps all that it holds out of reach."""

    name = models.CharField(max_length=100)
    description = models.TextField(blank=True, max_length=2000)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["name"],
                condition=NOT_DELETED,
                name="one_project_per_name",
                violation_error_message=PROJECT_NAME_TAKEN,
            )
        ]


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Invitation(models.Model):
    """A link that gives a role to whoever opens it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    token = models.CharField(max_length=64, unique=True, default=new_token)
    uses_left = models.PositiveIntegerField()
    expires_at = models.DateTimeField()


class Rank(models.TextChoices):
    SPECIES = "species"
    GENUS = "genus"
    FAMILY = "family"


class Taxon(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="taxa")
    name = models.CharField("scientific name", max_length=200)
    common_name = models.CharField(max_length=200, blank=True)
    rank = models.CharField(max_length=10, choices=Rank, default=Rank.SPECIES)
    genus = models.CharField(max_length=200, blank=True)
    family = models.CharField(max_length=200, blank=True)
    synonyms = models.JSONField(default=list, blank=True)
    fishbase_url = models.URLField("FishBase link", max_length=500, blank=True)
    aphia_id = models.PositiveIntegerField(
        "AphiaID", null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(2**31 - 1)]
    )
    weight_a = models.FloatField("length-weight a", null=True, blank=True)  # see core/length_weight.py
    weight_b = models.FloatField("length-weight b", null=True, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("project", Lower("name"), name="one_taxon_per_name")]


ATTRIBUTE_KINDS = [
    (AttributeKind.CHOICE.value, "A choice"),
    (AttributeKind.NUMBER.value, "A number"),
    (AttributeKind.YES_NO.value, "Yes or no"),
    (AttributeKind.TEXT.value, "Text"),
]
ATTRIBUTE_HOLDERS = [(AppliesTo.TRACK.value, "The whole track"), (AppliesTo.OBJECT.value, "Each frame")]


class Attribute(models.Model):
    """Something that a project records about its fish. The values are in tracks' and objects' JSON."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="attributes")
    key = models.CharField(max_length=MAX_NAME)
    name = models.CharField(max_length=MAX_NAME)
    applies_to = models.CharField(max_length=10, choices=ATTRIBUTE_HOLDERS, default=AppliesTo.TRACK.value)
    kind = models.CharField(max_length=10, choices=ATTRIBUTE_KINDS, default=AttributeKind.CHOICE.value)
    choices = models.JSONField(default=list)  # [stored value, label] pairs
    role = models.CharField(max_length=10, blank=True)
    # For each of its digits, the choice that it sets, or None if the attribute is of another kind.
    shortcuts = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_attribute_per_key"),
            models.UniqueConstraint(
                fields=["project", "role"], condition=~models.Q(role=""), name="one_attribute_per_role"
            ),
        ]

    @property
    def definition(self) -> AttributeDefinition:
        return AttributeDefinition(
            self.key,
            self.name,
            AppliesTo(self.applies_to),
            AttributeKind(self.kind),
            dict(self.choices),
            AttributeRole(self.role),
        )


class Tally(models.Model):
    """Requests counted against one rate limit."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
