from django.db import models

from annotator.projects.models import Project, User


class Deployment(models.Model):
    """One camera at one site for one period."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="deployments")
    name = models.CharField(max_length=200)
    site = models.CharField(max_length=200, blank=True)
    camera = models.CharField(max_length=200, blank=True)
    latitude = models.FloatField(null=True, blank=True)
    longitude = models.FloatField(null=True, blank=True)
    depth = models.FloatField("depth (m)", null=True, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_deployment_per_name")]


class VideoState(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    FAILED = "failed"
    NO_FILE = "no_file"


class Video(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="videos")
    deployment = models.ForeignKey(Deployment, models.CASCADE, related_name="videos")
    name = models.CharField(max_length=255)
    state = models.CharField(max_length=10, choices=VideoState, default=VideoState.PENDING)
    is_generated = models.BooleanField(default=False)
    recorded_at = models.DateTimeField(null=True, blank=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    pixel_aspect = models.FloatField(default=1)
    frame_count = models.PositiveIntegerField(default=0)
    playback_rate = models.FloatField(default=25)  # the constant rate of the playback copy
    frame_rate = models.FloatField(default=25)  # the true rate
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["deployment", "name"], name="one_video_per_name")]
