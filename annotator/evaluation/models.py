from django.db import models
from django.urls import reverse

from annotator.best.models import Release
from annotator.jobs.models import Job
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoPart

FAULTS = {  # by the values that the scoring gives
    "missed": "Missed fish",
    "false": "False box",
    "misnamed": "Wrong species",
    "switched": "Change of track",
}


class Evaluation(models.Model):
    """One run scored against the truth as it then was. It keeps its own copy, so later edits leave it be."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="evaluations")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    title = models.TextField()
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="+")  # or the current best
    scores = models.JSONField(null=True)  # `scores_json` without its videos; None until the job is done
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("evaluation:detail", args=[self.pk])


class ScoredVideo(VideoPart):
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="videos")
    video = models.ForeignKey(Video, models.CASCADE, related_name="+")
    name = models.TextField()  # unique within the evaluation
    coverage = models.JSONField()  # the frames that counted
    scores = models.JSONField(default=dict)
    wrong = models.PositiveIntegerField(default=0)  # boxes missed or false, species aside


class Drawing(models.Model):
    """The truth's and the run's objects on a few frames: see `drawings.py`."""

    scored = models.ForeignKey(ScoredVideo, models.CASCADE, related_name="drawings", db_index=False)
    part = models.PositiveIntegerField()
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scored", "part"], name="one_drawing_per_part")]


class Mistake(VideoPart):
    """The fields of the core's `Mistake`."""

    video_paths = ("scored__video",)

    scored = models.ForeignKey(ScoredVideo, models.CASCADE, related_name="mistakes")
    fault = models.CharField(max_length=10, choices=FAULTS)
    track = models.PositiveIntegerField()
    true_taxon = models.TextField(blank=True)
    given_taxon = models.TextField(blank=True)
    first = models.PositiveIntegerField()
    last = models.PositiveIntegerField()
    frame = models.PositiveIntegerField()
    boxes = models.PositiveIntegerField()

    class Meta:
        ordering = ["-boxes", "pk"]
