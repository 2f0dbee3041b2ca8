"""Fits a model to a project, and scores it on videos that it has not seen, beside the detector that is in
use.

The button and the `train` command both come here. A project's training and scoring jobs run one at a time.
"""

from collections.abc import Iterable, Mapping, Sequence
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
from annotator.core.learning.held_pictures import PictureRule, StillPicture, held_frames, unseen_frames
from annotator.core.learning.selection import (
    AnnotatedRecording,
    choose_fair_test,
    choose_pictures,
    choose_stretches,
)
from annotator.core.metrics.scores import Pair, score
from annotator.core.progress import Progress, sub_progress
from annotator.core.vision.detection import at_least, stitch
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.learning import selectors, store
from annotator.learning.models import TrainedModel
from annotator.projects.models import Project, User
from annotator.species.models import Crop
from annotator.videos.footage_marks import project_pictures
from annotator.videos.models import Video

EFFORTS = {"full": 1.0, "quick": 0.15}
READING_SHARE = 0.02  # of the progress bar
LIGHT_ON_SETS = (
    "The light model learned the species of image sets, but cannot find fish in them. "
    "That takes a neural network, which needs the “ai” extra."
)
SPLIT_IGNORED = "No training picture has a fish, so the data set's split was ignored."

Examples = dict[Video, Example]
Pictures = dict[Video, list[StillPicture]]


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
    held: Sequence[AnnotatedRecording] | None = None,
) -> TrainingOutcome:
    """Write a model that has learned from all but a data set's validation and test pictures.

    For a model that is to be scored, give the recordings to be `held` out, even if there are none. Some
    pictures of each image set that has no split are then held out too.
    """
    require_training_data(project)
    progress(0, "Reading the ground truth")
    withheld = {video for recording in held or () for video in recording.videos}
    recordings = [each for each in selectors.project_recordings(project) if withheld.isdisjoint(each.videos)]
    notes: list[str] = []
    videos = selectors.annotated_videos(project, recordings) + selectors.annotated_sets(project)
    pictures = project_pictures(project)
    examples, held_pictures = _hold_out_pictures(
        dict(selectors.training_examples(videos, notes)), pictures, notes, to_score=held is not None
    )
    if stale := sum(status.stale for status in consolidation_statuses(list(examples))):
        notes.append(
            f"The best ground truth of {format_count(stale, 'video')} was older than the submitted work."
        )
    progress(READING_SHARE / 2, "Reading the crops")
    crops = dict(selectors.training_crops(project, held_pictures | dict.fromkeys(withheld, ~Coverage())))
    backbone = settings.BACKBONE_MODEL or learning.BACKBONE
    kind = learning.best_kind(backbone) if may_use_network() else "light"
    if may_use_network() and kind == "light":
        notes.append(f"{backbone} could not be found or downloaded, so this is the light model.")
    if kind == "light" and not all(video.frames_are_linked for video in examples):
        notes.append(LIGHT_ON_SETS)
    model = learning.fit(
        list(examples.values()),
        list(crops.values()),
        sub_progress(progress, READING_SHARE, 1),
        kind=kind,
        effort=EFFORTS[effort],
        backbone=backbone,
    )
    learning.save(model, out, _seen_marks(recordings, pictures, examples, crops))
    return TrainingOutcome(
        f"{effort.capitalize()} training on {_describe_sources(examples, len(crops))}", notes
    )


def _hold_out_pictures(
    examples: Examples, pictures: Pictures, notes: list[str], *, to_score: bool
) -> tuple[Examples, dict[int | None, Coverage]]:
    """What is left to learn from, and each video's held frames, by the first rule that leaves a fish."""
    rules = [PictureRule.SPLIT_OR_NAME, PictureRule.BY_NAME] if to_score else [PictureRule.SPLIT]
    for rule in (*rules, PictureRule.NONE):
        held: dict[int | None, Coverage] = {
            video.pk: held_frames(own, rule, linked=video.frames_are_linked)
            for video, own in pictures.items()
        }
        left = _clip_examples(examples, {video: ~held.get(video.pk, Coverage()) for video in examples})
        if _count_objects(left):
            if rule != rules[0] and any(each.split for own in pictures.values() for each in own):
                notes.append(SPLIT_IGNORED)
            return left, held
    raise InputError(" ".join(["No video with annotated fish is left to learn from.", *notes[:1]]))


def _clip_examples(examples: Examples, frames: Mapping[Video, Coverage]) -> Examples:
    """Each example on only these frames, without those of which no frame is left."""
    clipped = {
        video: replace(each, annotation=each.annotation.clip(frames[video]))
        for video, each in examples.items()
    }
    return {video: each for video, each in clipped.items() if each.annotation.coverage}


def _count_objects(examples: Examples) -> int:
    return sum(example.annotation.object_count for example in examples.values())


def _seen_marks(
    recordings: Sequence[AnnotatedRecording], pictures: Pictures, examples: Examples, crops: Iterable[Crop]
) -> frozenset[str]:
    """The marks of the recordings, and of the pictures of image sets, that a model has learned from."""
    learned = {(crop.video_id, crop.frame) for crop in crops}
    used = {video.pk for video in examples} | {video for video, _ in learned}
    marks = {mark for each in recordings if not used.isdisjoint(each.videos) for mark in each.marks}
    for video, own in pictures.items():
        if not video.frames_are_linked:
            frames = examples[video].annotation.coverage.frames().tolist() if video in examples else []
            learned |= {(video.pk, frame) for frame in frames}
            marks |= {picture.mark for picture in own if (video.pk, picture.frame) in learned}
    return frozenset(marks)


def _describe_sources(examples: Examples, crops: int) -> str:
    videos = sum(video.frames_are_linked for video in examples)
    pictures = sum(
        len(each.annotation.coverage) for video, each in examples.items() if not video.frames_are_linked
    )
    places = [
        format_count(count, noun) for count, noun in ((videos, "video"), (pictures, "picture")) if count
    ]
    objects = f"{format_count(_count_objects(examples), 'object')} in {' and '.join(places)}"
    return objects + f", and {format_count(crops, 'crop')}" * bool(crops)


MOTION_DETECTOR_NAME = "Motion detector"
MAX_SCORED_VIDEOS = 30
MAX_SCORED_FRAMES = 15_000  # shared among the videos
MAX_SCORED_PICTURES = 1000  # of each image set

Json = dict[str, Any]


def score_trained_model(model: TrainedModel, progress: Progress) -> Json:
    """Store and return the model's report. It has no `sides` if the model has seen every annotated video."""
    project = model.project
    rival = project.trained_models.filter(promoted=True).exclude(pk=model.pk).first()  # the model in use
    rival_seen = frozenset(rival.seen if rival else ())
    chosen, fair = choose_fair_test(selectors.project_recordings(project), frozenset(model.seen), rival_seen)
    notes: list[str] = []
    sets: Examples = {}
    if model.searches_sets:
        sets, to_both = _unseen_pictures(project, frozenset(model.seen), rival_seen, notes)
        if to_both and not fair:
            chosen, fair = [], True
        sets = to_both if fair else sets
    videos = selectors.annotated_videos(project, chosen)[:MAX_SCORED_VIDEOS]
    examples = dict(selectors.training_examples(videos, notes)) | sets
    report: Json = {"at": timezone.now().isoformat(), "notes": notes}
    if examples:
        if rival and not fair:
            notes.append(f"{rival.name}, which is in use, learned from these videos. They would flatter it.")
        baseline = (
            store.load_detector(rival)
            if rival and fair
            else replace(UNTRAINED_DETECTOR, name=MOTION_DETECTOR_NAME)
        )
        detectors = [store.load_detector(model)]
        if videos or baseline.searches_sets:
            detectors.append(baseline)
            if sets and not baseline.searches_sets:
                notes.append(f"{baseline.name} cannot search image sets. Their fish count as missed by it.")
        report |= _compare_detectors(detectors, examples, progress)
    TrainedModel.objects.filter(pk=model.pk).update(report=report)
    return report


def _unseen_pictures(
    project: Project, seen: frozenset[str], rival_seen: frozenset[str], notes: list[str]
) -> tuple[Examples, Examples]:
    """The image sets' labelled pictures that are new to a model, and those that are new to its rival too.

    Either is empty unless it has a fish.
    """
    pictures = project_pictures(project)
    sets = dict(selectors.training_examples(selectors.annotated_sets(project)[:MAX_SCORED_VIDEOS], notes))

    def new_to(marks: frozenset[str]) -> Examples:
        unseen = _clip_examples(sets, {video: unseen_frames(pictures[video], marks) for video in sets})
        return unseen if _count_objects(unseen) else {}

    return new_to(seen), new_to(seen | rival_seen)


def _compare_detectors(detectors: Sequence[Detector], examples: Examples, progress: Progress) -> Json:
    pairs: list[list[Pair]] = [[] for _ in detectors]
    steps = len(examples) * len(detectors)
    for video, example in examples.items():
        if video.frames_are_linked:
            parts = choose_stretches(example.annotation.coverage, MAX_SCORED_FRAMES // len(examples))
        else:
            parts = choose_pictures(example.annotation.coverage, MAX_SCORED_PICTURES)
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
    linked = example.footage.kind.frames_are_linked
    if not (linked or detector.searches_sets):
        return Annotation()
    with prefix_errors(example.name):
        found = [
            detector.detect(
                example.footage, *part, sub_progress(progress, n / len(parts), (n + 1) / len(parts))
            )
            for n, part in enumerate(parts)
        ]
    return at_least(stitch(found, linked=linked).annotation)


def summarise_report(report: Json) -> str:
    if "sides" not in report:
        return "It is not scored, as there is no annotated video that it has not seen."
    own, *others = report["sides"]
    beside = "".join(f" ({other['name']}: {other['f1']:.2f})" for other in others)
    return f"F1 {own['f1']:.2f} on footage that it has not seen{beside}."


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
