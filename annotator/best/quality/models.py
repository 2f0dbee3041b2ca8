from django.db import models

from annotator.projects.models import User
from annotator.videos.models import Video


class VideoRecords(models.Model):
    """What one video's submissions show about the people who made them."""

    video = models.OneToOneField(Video, models.CASCADE, related_name="records")
    method = models.CharField(max_length=50)
    inputs = models.JSONField()  # see `describe_record_inputs`


class PersonEvidence(models.Model):
    """One part of one person's Record on a video, in columns so that the database can add them up."""

    records = models.ForeignKey(VideoRecords, models.CASCADE, related_name="evidence")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    part = models.CharField(max_length=10)  # a field of Record; the rest are the fields of Evidence
    found = models.FloatField()
    missed = models.FloatField()
    invented = models.FloatField()
    shapes = models.FloatField()
    error = models.FloatField()
    judged = models.PositiveIntegerField()  # Evidence.objects, renamed because Django uses that name


class Census(models.Model):
    """A version's figures for the dashboard, so that no page has to count objects."""

    best = models.OneToOneField("best.BestGroundTruth", models.CASCADE, related_name="census")
    size = models.JSONField()  # the video's width, height and frame count at the time
    by_objects = models.JSONField()  # surveyed frames that hold 0, 1, 2, ... objects
    by_coverage = models.JSONField()  # frames in each bin of COVERAGE_EDGES; empty if the size is unknown
    step = models.PositiveIntegerField()
    peaks = models.JSONField()  # the most objects on a frame, for every `step` frames
