from django.db import models
from django.urls import reverse

from annotator.projects.models import Project, User
from annotator.videos.models import Video


class Release(models.Model):
    """A named, citable copy of some videos' best ground truth. Once it has a checksum, it never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    creators = models.JSONField(default=list)  # names, in the order in which they are cited
    date = models.DateField()
    species = models.JSONField(default=list)  # the species list as it was
    checksum = models.CharField(max_length=64, blank=True)  # empty until every video has been copied
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["project", "title"], name="one_release_per_title")]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("releases:detail", args=[self.pk])


class ReleasedVideo(models.Model):
    """One video in a release. All that an export needs is copied, so that no later change reaches it."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="videos")
    video = models.ForeignKey(Video, models.RESTRICT, related_name="released")
    version = models.PositiveIntegerField()
    method = models.CharField(max_length=50)
    inputs = models.JSONField()  # "ground_truths" (see `labelled_inputs`), and the version's `review`
    track_count = models.PositiveIntegerField()
    object_count = models.PositiveIntegerField()
    clip = models.JSONField()  # the fields of a `Clip`, but for its annotation
    packed = models.BinaryField(default=b"")  # the annotation, compressed
    checksum = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["release", "video"], name="one_video_per_release")]

    def __str__(self) -> str:
        return f"{self.clip['name']}, version {self.version}"
