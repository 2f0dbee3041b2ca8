"""Fits a model to a project, and scores it on videos that it has not seen, beside the detector that is in
use.

The button and the `train` command both come here. A project's training and scoring jobs run one at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.assist.detectors import UNTRAINED_DETECTOR, Detector
from annotator.best.selectors import consolidation_statuses
from annotator.core import learning
from annotator.core.annotation import Annotation, Coverage
from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats.notes import format_count
from annotator.core.learning import Example
from annotator.core.learning.selection import AnnotatedRecording, choose_fair_test, choose_stretches
from annotator.core.metrics.scores import Pair, score
from annotator.core.progress import Progress, sub_progress
from annotator.core.vision.detection import at_least, stitch
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.learning import selectors, store
from annotator.learning.models import TrainedModel
from annotator.projects.models import Project, User
from annotator.videos.models import Video

EFFORTS = {"full": 1.0, "quick": 0.15}
READING_SHARE = 0.02  # of the progress bar


@dataclass(frozen=True)
class TrainingOutcome:
    origin: str  # what it learned from, in words
    notes: list[str]


def may_use_network() -> bool:
    """Whether the neural network is turned on and installed.

    This check is quick, so it does not find out whether the starting weights can be downloaded.
    """
    return settings.BACKBONE_MODEL != "off" and find_spec("torch") is not None


def require_training_data(project: Project) -> None:
    if not selectors.usable_best_truths(project).filter(object_count__gt=0).exists():
        raise InputError(
            f"{project.name} has no best ground truth with fish, on a video that has its file. "
            "Annotate or import some, and consolidate."
        )


def train_model(
    project: Project,
    out: Path,
    progress: Progress,
    effort: str = "full",
    held: Sequence[AnnotatedRecording] = (),
) -> TrainingOutcome:
    """Write a model that has learned from all but the `held` recordings."""
    require_training_data(project)
    progress(0, "Reading the ground truth")
    withheld = {video for recording in held for video in recording.videos}
    recordings = [each for each in selectors.project_recordings(project) if withheld.isdisjoint(each.videos)]
    notes: list[str] = []
    examples = dict(selectors.training_examples(selectors.annotated_videos(project, recordings), notes))
    boxes = sum(example.annotation.object_count for example in examples.values())
    if not boxes:
        raise InputError(" ".join(["No video with annotated fish is left to learn from.", *notes[:1]]))
    if stale := sum(status.stale for status in consolidation_statuses(list(examples))):
        notes.append(
            f"The best ground truth of {format_count(stale, 'video')} was older than the submitted work."
        )
    progress(READING_SHARE / 2, "Reading the crops")
    crops = list(selectors.training_crops(project, without=withheld))
    backbone = settings.BACKBONE_MODEL or learning.BACKBONE
    kind = learning.best_kind(backbone) if may_use_network() else "light"
    if may_use_network() and kind == "light":
        notes.append(f"{backbone} could not be found or downloaded, so this is the light model.")
    model = learning.fit(
        list(examples.values()),
        [crop for _, crop in crops],
        sub_progress(progress, READING_SHARE, 1),
        kind=kind,
        effort=EFFORTS[effort],
        backbone=backbone,
    )
    used = {video.pk for video in examples} | {video for video, _ in crops}
    seen = frozenset(mark for each in recordings if not used.isdisjoint(each.videos) for mark in each.marks)
    learning.save(model, out, seen)
    sources = f"{format_count(boxes, 'object')} in {format_count(len(examples), 'video')}"
    sources += f", and {format_count(len(crops), 'crop')}" * bool(crops)
    return TrainingOutcome(f"{effort.capitalize()} training on {sources}", notes)


MOTION_DETECTOR_NAME = "Motion detector"
MAX_SCORED_VIDEOS = 30
MAX_SCORED_FRAMES = 15_000  # shared among the videos

Json = dict[str, Any]


def score_trained_model(model: TrainedModel, progress: Progress) -> Json:
    """Store and return the model's report. It has no `sides` if the model has seen every annotated video."""
    project = model.project
    rival = project.trained_models.filter(promoted=True).exclude(pk=model.pk).first()  # the model in use
    rival_seen = frozenset(rival.seen if rival else ())
    chosen, fair = choose_fair_test(selectors.project_recordings(project), frozenset(model.seen), rival_seen)
    notes: list[str] = []
    examples = dict(
        selectors.training_examples(selectors.annotated_videos(project, chosen)[:MAX_SCORED_VIDEOS], notes)
    )
    report: Json = {"at": timezone.now().isoformat(), "notes": notes}
    if examples:
        if rival and not fair:
            notes.append(f"{rival.name}, which is in use, learned from these videos. They would flatter it.")
        baseline = (
            store.load_detector(rival)
            if rival and fair
            else replace(UNTRAINED_DETECTOR, name=MOTION_DETECTOR_NAME)
        )
        report |= _compare_detectors([store.load_detector(model), baseline], examples, progress)
    TrainedModel.objects.filter(pk=model.pk).update(report=report)
    return report


def _compare_detectors(
    detectors: Sequence[Detector], examples: dict[Video, Example], progress: Progress
) -> Json:
    pairs: list[list[Pair]] = [[] for _ in detectors]
    steps = len(examples) * len(detectors)
    for video, example in examples.items():
        parts = choose_stretches(example.annotation.coverage, MAX_SCORED_FRAMES // len(examples))
        truth = replace(example.annotation, coverage=example.annotation.coverage & Coverage.of(parts))
        for detector, own in zip(detectors, pairs, strict=True):
            done = sum(map(len, pairs))
            step = sub_progress(progress, done / steps, (done + 1) / steps, f"Scoring on {video.name}")
            own.append(Pair(str(video.pk), truth, _detect_likely_tracks(detector, example, parts, step)))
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


def _detect_likely_tracks(
    detector: Detector, example: Example, parts: Sequence[tuple[int, int]], progress: Progress
) -> Annotation:
    """Run the detector and keep its likely tracks, which are what the editor offers and exports hold."""
    with prefix_errors(example.name):
        found = [
            detector.detect(
                example.footage, *part, sub_progress(progress, n / len(parts), (n + 1) / len(parts))
            )
            for n, part in enumerate(parts)
        ]
    return at_least(stitch(found).annotation)


def summarise_report(report: Json) -> str:
    if "sides" not in report:
        return "It is not scored, as there is no annotated video that it has not seen."
    own, other = report["sides"]
    return f"F1 {own['f1']:.2f} on videos that it has not seen ({other['name']}: {other['f1']:.2f})."


TRAIN_JOB, SCORE_JOB = "learning.train", "learning.score"
JOB_PRIORITY = -1  # behind ingests and imports, and ahead of pre-annotation that nobody is waiting for


@transaction.atomic
def queue_training(project: Project, user: User, effort: str) -> Job:
    if effort not in EFFORTS:
        raise InputError(f"The effort is one of: {', '.join(EFFORTS)}.")
    require_training_data(project)
    if learning_jobs(project).filter(kind=TRAIN_JOB, state__in=UNFINISHED).exists():
        raise InputError("A model is being trained already. Wait for it, or stop it.")
    return _enqueue_job(TRAIN_JOB, project, user, f"Train a model ({effort})", effort=effort)


def queue_scoring(model: TrainedModel, user: User) -> Job:
    return _enqueue_job(SCORE_JOB, model.project, user, f"Score {model.name}", model=model.pk)


def _enqueue_job(kind: str, project: Project, user: User, title: str, **input: object) -> Job:
    return enqueue_job(
        kind, project, title=title, input=input, user=user, key=_job_key(project), priority=JOB_PRIORITY
    )


def _job_key(project: Project) -> str:
    return f"learning:{project.pk}"


def learning_jobs(project: Project) -> QuerySet[Job]:
    """The project's training and scoring jobs, newest first."""
    return Job.objects.filter(kind__in=[TRAIN_JOB, SCORE_JOB], key=_job_key(project))


def latest_model_job(model: TrainedModel) -> Job | None:
    """The latest job that was to score this model, or else the job that trained it."""
    return learning_jobs(model.project).filter(kind=SCORE_JOB, input__model=model.pk).first() or model.job
