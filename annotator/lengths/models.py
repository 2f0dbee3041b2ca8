from django.db import models

from annotator.core.stereo.rig import Rig
from annotator.projects.models import Project, User
from annotator.videos.models import Camera, Deployment, Video, VideoPart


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
    def rig(self) -> Rig:
        """At the size that was calibrated. To measure on footage, use `rigs.selectors.rig_for`."""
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
