from datetime import datetime, timedelta

from django.db import models

from annotator.jobs.models import Job
from annotator.projects.models import Project, User

KEPT_FOR = timedelta(days=30)


class Deletion(models.Model):
    """A project or a video that can still be restored."""

    # The deleted project itself, or a hidden one that was made to hold a video from `home`.
    holder = models.OneToOneField(Project, models.CASCADE, related_name="+")
    home = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    name = models.CharField(max_length=255)
    moves = models.JSONField(default=list)  # see `deletion.moving`
    paused = models.JSONField(default=list)  # the ids of the jobs that it stopped
    was_playable = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # purges it when it is due
    purging = models.BooleanField(default=False)  # from then on, there is no way back
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    @property
    def kept_until(self) -> datetime:
        return self.deleted_at + KEPT_FOR
