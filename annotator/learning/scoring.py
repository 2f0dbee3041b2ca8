"""Scores a model on videos that it has not seen, beside the detector that is in use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from annotator.assist.detectors import UNTRAINED, Detector
from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.core.learning import Example
from annotator.core.learning.holdout import fair_test
from annotator.core.learning.stretches import stretches
from annotator.core.metrics.scores import Pair, score
from annotator.core.progress import Progress, share
from annotator.core.vision.detection import at_least, stitch
from annotator.learning import material, store
from annotator.learning.models import TrainedModel
from annotator.videos.models import Video
from annotator.videos.registering import naming

MOTION = "Motion detector"
MAX_VIDEOS = 30
MAX_FRAMES = 15_000  # shared among the videos

Json = dict[str, Any]


def assess(model: TrainedModel, progress: Progress) -> Json:
    """Store and return the model's report. It has no `sides` if the model has seen every annotated video."""
    project = model.project
    rival = project.trained_models.filter(promoted=True).exclude(pk=model.pk).first()  # the model in use
    rival_seen = frozenset(rival.seen if rival else ())
    chosen, fair = fair_test(material.recordings(project), frozenset(model.seen), rival_seen)
    notes: list[str] = []
    examples = dict(material.examples(material.annotated(project, chosen)[:MAX_VIDEOS], notes))
    report: Json = {"at": timezone.now().isoformat(), "notes": notes}
    if examples:
        if rival and not fair:
            notes.append(f"{rival.name}, which is in use, learned from these videos. They would flatter it.")
        baseline = store.detector_of(rival) if rival and fair else replace(UNTRAINED, name=MOTION)
        report |= _compared([store.detector_of(model), baseline], examples, progress)
    TrainedModel.objects.filter(pk=model.pk).update(report=report)
    return report


def _compared(detectors: Sequence[Detector], examples: dict[Video, Example], progress: Progress) -> Json:
    pairs: list[list[Pair]] = [[] for _ in detectors]
    steps = len(examples) * len(detectors)
    for video, example in examples.items():
        parts = stretches(example.annotation.coverage, MAX_FRAMES // len(examples))
        truth = replace(example.annotation, coverage=example.annotation.coverage & Coverage.of(parts))
        for detector, own in zip(detectors, pairs, strict=True):
            done = sum(map(len, pairs))
            step = share(progress, done / steps, (done + 1) / steps, f"Scoring on {video.name}")
            own.append(Pair(str(video.pk), truth, _run(detector, example, parts, step)))
    scores = [score(own) for own in pairs]
    naming_scores = [each if d.names_species else None for d, each in zip(detectors, scores, strict=True)]
    return {
        "frames": sum(len(pair.truth.coverage) for pair in pairs[0]),
        "objects": scores[0].true,
        "sides": [
            {"name": detector.name, "precision": each.precision, "recall": each.recall, "f1": each.f1}
            | {"named_f1": named and named.with_species.f1, "ncs": named and named.ncs}
            for detector, each, named in zip(detectors, scores, naming_scores, strict=True)
        ],
        "videos": [
            {"name": video.name, "objects": scores[0].videos[str(video.pk)].true}
            | {"f1": [each.videos[str(video.pk)].f1 for each in scores]}
            for video in examples
        ],
        "species": [
            {"name": name, "objects": found.true}
            | {"f1": [each and each.species[name].f1 for each in naming_scores]}
            for name, found in sorted(scores[0].species.items(), key=lambda each: -each[1].true)
            if found.true
        ],
    }


def _run(
    detector: Detector, example: Example, parts: Sequence[tuple[int, int]], progress: Progress
) -> Annotation:
    """Run the detector and keep its likely tracks, which are what the editor offers and exports hold."""
    with naming(example.name):
        found = [
            detector.detect(example.footage, *part, share(progress, n / len(parts), (n + 1) / len(parts)))
            for n, part in enumerate(parts)
        ]
    return at_least(stitch(found).annotation)


def summary(report: Json) -> str:
    if "sides" not in report:
        return "It is not scored, as there is no annotated video that it has not seen."
    own, other = report["sides"]
    return f"F1 {own['f1']:.2f} on videos that it has not seen ({other['name']}: {other['f1']:.2f})."
