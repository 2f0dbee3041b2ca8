from django.db import models
from django.urls import reverse

from annotator.best.models import BestGroundTruth
from annotator.core.annotation import Track
from annotator.core.behaviour.rules import Rule
from annotator.core.packing import unpack_annotation
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import Video, VideoPart


class Source(models.TextChoices):
    BEST = "best", "Best ground truth"
    DETECTOR = "detector", "Detected tracks"


class PresenceTable(models.Model):
    """A compact copy of what rules read. It is deleted with the tracks that it was made from."""

    best = models.OneToOneField(BestGroundTruth, models.CASCADE, null=True, related_name="+")
    detector = models.OneToOneField(GroundTruth, models.CASCADE, null=True, related_name="+")
    tracks = models.JSONField()  # [key, taxon id] of each
    rows = models.BinaryField()  # see `core.behaviour.rules.ROW`


class Presets(models.Model):
    """A project's named rules and meanings. A project with no row uses those of the paper."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    rules = models.JSONField()  # {name, rule} of each
    meanings = models.JSONField()  # {species, solitary, pairing} of each


class Dataset(models.Model):
    """The samples of one behaviour, and how they were found."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="behaviour_datasets")
    label = models.CharField(max_length=100)
    rule = models.JSONField()  # a Rule's fields: see `as_rule`
    source = models.CharField(max_length=10, choices=Source, default=Source.BEST)
    sampling = models.JSONField(default=dict)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("behaviours:dataset", args=[self.pk])

    def as_rule(self) -> Rule:
        return Rule(**self.rule)


class Sample(VideoPart):
    """An excerpt that somebody accepted or discarded, with its own copy of the tracks."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    accepted = models.BooleanField()
    packed = models.BinaryField()  # see `core.packing.pack_annotation`
    # the taxon of each track, so that samples can be listed without unpacking them
    taxa = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "video", "start", "stop"], name="one_sample_per_span")
        ]

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def verdict(self) -> str:
        return "accepted" if self.accepted else "discarded"

    def tracks(self) -> tuple[Track, ...]:
        return unpack_annotation(self.packed).tracks


from annotator.behaviours.classifiers import models as _classifiers  # noqa: E402, F401
from annotator.behaviours.events import models as _events  # noqa: E402, F401
