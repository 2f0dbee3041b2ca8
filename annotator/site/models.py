from datetime import datetime, timedelta

from django.db import models

from annotator.jobs.models import Job
from annotator.projects.models import Project, User
from annotator.videos.models import Video

KEPT_FOR = timedelta(days=30)


class Deletion(models.Model):
    """An entry in Recently deleted: a video that is marked as deleted, or with no video, a whole project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    video = models.OneToOneField(Video, models.CASCADE, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # purges it when it is due
    purging = models.BooleanField(default=False)  # from then on, there is no way back
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def name(self) -> str:
        return (self.video or self.project).name

    @property
    def kept_until(self) -> datetime:
        return self.deleted_at + KEPT_FOR
