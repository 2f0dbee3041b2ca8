from django.db import models

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import Video


class ClusteringMethod(models.TextChoices):
    DEFAULT = "default", "Default"
    PAPER = "paper", "Paper"
    DBSCAN = "dbscan", "DBSCAN"


class Preferences(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    method = models.CharField(max_length=10, choices=ClusteringMethod, default=ClusteringMethod.DEFAULT)


class Player(models.Model):
    """A player's present quality in a project (S_u in the paper), which weighs all their plays."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    quality = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_quality_per_player")]


class Showing(models.Model):
    """How a video was shown in one play. The clicks are its ground truth's objects."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="showing")
    shown = models.JSONField()  # the frames, in order
    watched = models.JSONField()  # [start, stop) pairs, with the frames that subsampling skipped
    rate = models.FloatField()  # frames shown a second
    trail = models.BooleanField(default=False)  # one fish was followed with the pointer
    stayed = models.BooleanField(default=False)  # the player tapped on a later clip of the same level
    verdicts = models.JSONField(null=True)  # on each click, by the last consolidation


class Consolidation(models.Model):
    """The last consolidation of a video's plays."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="+")
    ground_truth = models.OneToOneField(GroundTruth, models.SET_NULL, null=True, related_name="+")
    digest = models.CharField(max_length=64)  # see `plays_digest`
    outliner = models.CharField(max_length=20, blank=True)  # what made the shapes; blank if nothing could
    prompts = models.BinaryField()  # each track's points as they were when it was shaped
    finished_at = models.DateTimeField(auto_now=True)
    rests_until = models.DateTimeField()


class Clustering(models.Model):
    """One method's points on a video, for the heatmap."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    method = models.CharField(max_length=10, choices=ClusteringMethod)
    digest = models.CharField(max_length=64)  # of the consolidation that it goes with
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["video", "method"], name="one_clustering_per_method")]
