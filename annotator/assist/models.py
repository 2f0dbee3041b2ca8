from django.db import models
from django.template.defaultfilters import pluralize
from django.utils import timezone

from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoPart


class Preferences(models.Model):
    """A project's settings for pre-annotation. A project with no row uses the defaults."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    preannotate_new_videos = models.BooleanField(default=True)


class Chunk(models.Model):
    """What an unfinished run has found on a range of frames, stored so that the run can resume after it."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    detector = models.CharField(max_length=100)
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    packed = models.BinaryField()
    warnings = models.JSONField(default=list)


class Findings(models.Model):
    """A summary of the detector's ground truth, so that pages do not have to read its objects."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="+")
    likely = models.PositiveIntegerField(default=0)  # tracks that reach the default certainty
    doubtful = models.PositiveIntegerField(default=0)  # the other tracks
    species = models.JSONField(null=True)  # likely tracks by name; None if the detector names nothing
    cautions = models.JSONField(default=list)  # [start, stop, warning], such as that the camera moves
    # The key of the detector that made all of the run, if one did and it covers the whole video.
    finished_by = models.CharField(max_length=100, blank=True, default="")

    @property
    def warnings(self) -> list[str]:
        from annotator.core.vision.detection.detector import merge_warnings  # it brings OpenCV and SciPy

        return merge_warnings([warning for _, _, warning in sorted(self.cautions)])

    @property
    def unknown(self) -> int:
        """The number of likely tracks whose species the model was unsure of."""
        return 0 if self.species is None else self.likely - sum(self.species.values())

    @property
    def naming(self) -> str:
        if self.species is None or not self.likely:
            return ""
        return f"Of the likely, {self.likely - self.unknown:,} named and {self.unknown:,} of unknown species."

    @property
    def summary(self) -> str:
        found = f"{self.likely:,} likely track{pluralize(self.likely)}, and {self.doubtful:,} less certain."
        return " ".join(filter(None, [found, self.naming, *self.warnings]))


class Rejection(models.Model):
    """A proposal that the author of a ground truth has turned down."""

    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, related_name="rejections", db_index=False)
    lineage = models.CharField(max_length=100)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["ground_truth", "lineage"], name="one_rejection_per_lineage")
        ]


class DetectorRecord(models.Model):
    """A detector that has proposed fish in a project. It outlives the model's file, as its proposals do."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.CharField(max_length=100)
    name = models.CharField(max_length=255)
    version = models.CharField(max_length=64, blank=True)  # its file's fingerprint, whatever it is called
    seen = models.JSONField(null=True)  # the marks of the footage that it learned from; None if unknown

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_record_per_detector")]


class DetectorPass(VideoPart):
    """One search of a video, or one import of proposals.

    It is kept once it has been replaced, since people may have accepted its proposals meanwhile.
    """

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    detector = models.ForeignKey(DetectorRecord, models.CASCADE, null=True, related_name="+")  # or an import
    name = models.CharField(max_length=255)  # the detector's, or the imported file's
    frames = models.JSONField()  # those that no later pass has replaced, as [start, stop) pairs
    created_at = models.DateTimeField(default=timezone.now)
    replaced_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]


class IgnoredRegions(VideoPart):
    """The parts of a video's picture in which no detector proposes fish."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="+")
    regions = models.JSONField()  # polygons, as `core.ignored_regions` takes them
    saved_at = models.DateTimeField(default=timezone.now)


class SetAside(models.Model):
    """The tracks that regions have cut or kept out of a run, which come back if the regions change."""

    ground_truth = models.OneToOneField(GroundTruth, models.CASCADE, related_name="+")
    regions = models.JSONField()  # those that were applied
    packed = models.BinaryField()  # with ids for taxa
    left_out = models.PositiveIntegerField()  # tracks of which the run has nothing
