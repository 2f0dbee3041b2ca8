from django.db import models

from annotator.projects.models import Deletable, Project, User


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (JobState.QUEUED, JobState.RUNNING, JobState.PAUSED)


class Job(Deletable):
    """The durable record of background work. The broker only wakes the workers.

    It is marked as deleted along with the video in its input, and waits until that is restored.
    """

    # Null for the site's own jobs, backups and purges. Their handlers never read it, so the type omits None.
    project: "models.ForeignKey[Project | None, Project]" = models.ForeignKey(  # type: ignore[assignment]
        Project, models.CASCADE, null=True, related_name="jobs"
    )
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="jobs")
    kind = models.CharField(max_length=50)
    key = models.CharField(max_length=100, blank=True)  # what it works on: jobs with one key take turns
    title = models.TextField()
    input = models.JSONField(default=dict)
    checkpoint = models.JSONField(default=dict)  # what a resumed run starts from
    result = models.JSONField(default=dict)  # the job page shows its "summary", and links to its "url"
    state = models.CharField(max_length=10, choices=JobState, default=JobState.QUEUED)
    priority = models.IntegerField(default=0)  # higher runs first
    due_at = models.DateTimeField(null=True)  # it does not start before this
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    error = models.TextField(blank=True)
    crashes = models.PositiveSmallIntegerField(default=0)
    claim = models.CharField(max_length=32, blank=True)  # set while a worker is inside the job
    heartbeat_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["state", "-priority", "id"]),
            models.Index(fields=["kind", "key"]),
            models.Index(fields=["claim"]),
        ]

    @property
    def active(self) -> bool:
        """Whether it will move on by itself."""
        return self.state in (JobState.QUEUED, JobState.RUNNING)


class Pulse(models.Model):
    """One row: when a worker, on any machine, last looked for work."""

    beat_at = models.DateTimeField()
