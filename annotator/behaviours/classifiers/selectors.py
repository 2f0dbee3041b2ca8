import json
from hashlib import sha256

from annotator.behaviours.classifiers.models import Classifier
from annotator.behaviours.models import Dataset
from annotator.core.behaviour import splitting
from annotator.videos.recordings import recording_numbers


def classifier_of(dataset: Dataset) -> Classifier | None:
    return Classifier.objects.filter(dataset=dataset).first()


def fingerprint(dataset: Dataset) -> str:
    """A hash of the dataset's rule, source and verdicts. Renaming or merely saving it again has no effect."""
    samples = sorted(dataset.samples.values_list("video", "start", "stop", "accepted"))
    return sha256(json.dumps([dataset.rule, dataset.source, samples], sort_keys=True).encode()).hexdigest()


def shortfall(dataset: Dataset) -> str:
    recordings, samples = recording_numbers(dataset.project), dataset.samples.values_list("video", "accepted")
    return splitting.describe_missing_samples([(recordings[video], accepted) for video, accepted in samples])
