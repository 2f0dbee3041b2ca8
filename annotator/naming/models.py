"""How fish look, as `core.appearance` describes them. All of it can be made again from the footage."""

from django.db import models

from annotator.groundtruth.models import Track
from annotator.projects.models import Project
from annotator.videos.models import Video


class StoredFeatures(models.Model):
    embedder = models.CharField(max_length=300)
    features = models.BinaryField()  # float16

    class Meta:
        abstract = True


class ProposalFeatures(StoredFeatures):
    """They go by lineage, which a proposal keeps when it is accepted, or when a later run repeats it."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+", db_index=False)
    lineage = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["video", "lineage"], name="features_once_per_lineage")]


class Example(StoredFeatures):
    """A named fish to learn from. The name is read from its track, and so follows every edit."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    track = models.OneToOneField(Track, models.CASCADE, related_name="+")
    # The track's revision when it was described. None if that was done in haste, from one frame.
    revision = models.PositiveIntegerField(null=True)
