from typing import TYPE_CHECKING

from django.core.validators import MinValueValidator
from django.db import models

from annotator.best.models import Release
from annotator.core.lengths import LengthMethod, LengthRules
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, Taxon, User
from annotator.videos.models import Camera, Deployment, Video, VideoPart

if TYPE_CHECKING:
    from annotator.core.stereo.rig import Rig


class Calibration(models.Model):
    """The geometry of a rig's two cameras. Correcting it corrects every length that was measured with it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="calibrations")
    name = models.CharField(max_length=200)
    geometry = models.JSONField()  # a `Rig`, in millimetres
    source = models.CharField(max_length=600)  # where it came from, in words
    error_px = models.FloatField(null=True, blank=True)  # the RMS reprojection error, where it is known
    report = models.JSONField(default=dict, blank=True)  # a `BoardReport`, if it was made here
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_calibration_per_name")]

    @property
    def rig(self) -> "Rig":
        """At the size that was calibrated. To measure on footage, use `rigs.selectors.rig_for`."""
        from annotator.core.stereo.rig import Rig  # it brings OpenCV

        return Rig.from_json(self.geometry)


class StereoPair(models.Model):
    """The two cameras of a deployment that measure, and their calibration."""

    deployment = models.OneToOneField(Deployment, models.CASCADE, related_name="stereo_pair")
    left = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    right = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    calibration = models.ForeignKey(Calibration, models.SET_NULL, null=True, blank=True, related_name="pairs")


class SyncMethod(models.TextChoices):
    PICKED = "picked", "Picked by eye"
    SOUND = "sound", "By sound"
    IMPORTED = "imported", "Imported"


class SyncPoint(VideoPart):
    """Two frames that two cameras filmed together. It does not say which camera is the left."""

    video_paths = ("video", "other_video")

    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    frame = models.PositiveIntegerField()
    other_video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    other_frame = models.PositiveIntegerField()
    lag = models.FloatField(default=0)  # the seconds by which the other frame began later
    method = models.CharField(max_length=10, choices=SyncMethod)

    class Meta:
        ordering = ["pk"]


class Measurement(VideoPart):
    """One person's clicks on one fish. Its figures are worked out when it is read: see `selectors.py`."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="measurements")
    frame = models.PositiveIntegerField()
    points = models.JSONField(default=list)  # snout and tail. An import may give one point, or none.
    method = models.CharField(max_length=10, choices=[(each.value, each.label) for each in LengthMethod])
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    # What its author says of the fish. The best ground truth overrules the species and the stage.
    taxon = models.ForeignKey(Taxon, models.RESTRICT, null=True, blank=True, related_name="+")
    stage = models.CharField(max_length=200, blank=True)  # a stored value of the life stage
    number = models.PositiveIntegerField(default=1)
    # The box or dot of the fish that was measured, which may be on a nearby frame.
    mark = models.JSONField(null=True, blank=True)
    mark_frame = models.PositiveIntegerField(null=True, blank=True)
    # By two cameras. The length outlives the other camera's footage.
    calibration = models.ForeignKey(
        Calibration, models.RESTRICT, null=True, blank=True, related_name="measurements"
    )
    other_video = models.ForeignKey(Video, models.SET_NULL, null=True, blank=True, related_name="+")
    other_frame = models.PositiveIntegerField(null=True, blank=True)
    other_points = models.JSONField(default=list, blank=True)
    sizes = models.JSONField(default=list, blank=True)  # of the two frames
    video_is_left = models.BooleanField(default=True)
    out_of_sync = models.BooleanField(default=False)  # the sync now pairs `frame` with another frame
    # By one camera: two points on the frame, and the distance between them.
    scale_points = models.JSONField(default=list, blank=True)
    scale_mm = models.FloatField(null=True, blank=True)
    # Imported: the file's `LengthFigures`, and the ground truth that came with them.
    stated = models.JSONField(default=list, blank=True)
    ground_truth = models.ForeignKey(GroundTruth, models.CASCADE, null=True, blank=True, related_name="+")

    key = models.CharField(
        max_length=64, blank=True
    )  # the browser's own, so that sending it twice is harmless
    revision = models.PositiveIntegerField(default=1)
    removed = models.BooleanField(default=False)  # the row stays, so that a late request cannot bring it back
    rejected_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["video", "key"], condition=~models.Q(key=""), name="one_measurement_per_key"
            )
        ]


def _limit_field(label: str, default: float | None) -> "models.FloatField[float | None, float | None]":
    return models.FloatField(
        label, null=True, blank=True, default=default, validators=[MinValueValidator(0.1)]
    )


class ProjectRules(models.Model):
    """A project with no row has the default `LengthRules`."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    max_range_mm = _limit_field("greatest range (mm)", LengthRules.max_range_mm)
    max_rms_mm = _limit_field("greatest RMS (mm)", LengthRules.max_rms_mm)
    max_precision_percent = _limit_field(
        "worst precision (% of the length)", LengthRules.max_precision_percent
    )


class ReleasedLengths(models.Model):
    """A release's lengths as they were when it was made. A release without any has no row."""

    release = models.OneToOneField(Release, models.CASCADE, related_name="+")
    content = models.TextField()  # `FishLength`s as JSON
