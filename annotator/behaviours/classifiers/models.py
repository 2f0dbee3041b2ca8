from django.db import models


class Classifier(models.Model):
    """A dataset's latest HMM, and how it did on the videos that it did not learn from."""

    dataset = models.OneToOneField("behaviours.Dataset", models.CASCADE, related_name="classifier")
    recogniser = models.JSONField()  # see `Recogniser.to_json`
    videos = models.JSONField()  # the ids of the videos that it was trained on
    counts = models.JSONField()  # the numbers of samples and videos, for training and for testing
    outcomes = models.JSONField()  # an Outcome's fields for each way of detecting
    fingerprint = models.CharField(max_length=64)  # of the dataset at the time of training
    trained_at = models.DateTimeField(auto_now=True)
