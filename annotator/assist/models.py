from django.db import models

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project
from annotator.videos.models import Video


class Preferences(models.Model):
    """A project with no row has the defaults."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    preannotate_new_videos = models.BooleanField(default=True)


class Chunk(models.Model):
    """What an unfinished run has found on some frames, so that it can carry on from there."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    detector = models.CharField(max_length=100)
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    packed = models.BinaryField()
    warnings = models.JSONField(default=list)


class Caution(models.Model):
    """A warning from the detector about the frames [start, stop), such as that the camera moves."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="cautions")
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        ordering = ["start", "pk"]


class Rejection(models.Model):
    """A proposal that the author of a ground truth has turned down."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="rejections", db_index=False)
    lineage = models.CharField(max_length=100)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["ground_truth", "lineage"], name="one_rejection_per_lineage")
        ]
