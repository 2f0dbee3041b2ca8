"""Fits a model to a project, on all but what is kept back to score it or hidden by a challenge.

The button and the `train` command both come here. A project's training and scoring jobs run one at a time.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotator.best.selectors import consolidation_statuses
from annotator.challenges.hidden_footage import hidden_frames
from annotator.core import learning
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.core.learning import Example
from annotator.core.learning.held_pictures import PictureRule, StillPicture, held_frames
from annotator.core.learning.selection import AnnotatedRecording, choose_held_out
from annotator.core.progress import Progress, sub_progress
from annotator.core.wording import format_count
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.jobs.services import enqueue_job
from annotator.learning import selectors, store
from annotator.learning.models import TrainedModel
from annotator.projects.models import Project, User
from annotator.species.models import Crop
from annotator.videos.footage_marks import EVERY_FRAME, project_pictures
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


def choose_recordings_to_hold(project: Project) -> list[AnnotatedRecording]:
    """The recordings to keep from the next model, so that it can be compared with the one in use.

    The best for that are new to the model in use, and were annotated without accepting proposals.
    """
    hidden, current = hidden_frames(project), store.promoted_model(project)
    recordings = [each for each in selectors.project_recordings(project) if each.videos[0] not in hidden]
    seen, assisted = frozenset(current.seen if current else ()), selectors.assisted_video_ids(project)
    flattering = seen.union(*(each.marks for each in recordings if assisted.intersection(each.videos)))
    any_fair = any(each.boxes and not each.is_among(flattering) for each in recordings)
    return choose_held_out(recordings, flattering if any_fair else seen)


def train_model(
    project: Project,
    out: Path,
    progress: Progress,
    effort: str = "full",
    held: Sequence[AnnotatedRecording] | None = None,
) -> TrainingOutcome:
    """Write a model that has learned from all but a data set's validation and test pictures, and the
    footage that open challenges test on.

    For a model that is to be scored, give the recordings to be `held` out, even if there are none. Some
    pictures of each image set that has no split are then held out too.
    """
    require_training_data(project)
    progress(0, "Reading the ground truth")
    withheld = {video for recording in held or () for video in recording.videos}
    recordings = [each for each in selectors.project_recordings(project) if withheld.isdisjoint(each.videos)]
    notes: list[str] = []
    videos = selectors.annotated_videos(project, recordings) + selectors.annotated_sets(project)
    hidden, pictures = hidden_frames(project), project_pictures(project)
    if count := sum(video.pk in hidden for video in videos):
        notes.append(
            f"It did not learn from what an open challenge tests on ({format_count(count, 'video')})."
        )
    shown = {video: ~hidden.get(video.pk, Coverage()) for video in videos}
    readable = dict(selectors.training_examples(filter(shown.get, videos), notes))
    examples, held_pictures = _hold_out_pictures(
        _clip_examples(readable, shown), pictures, notes, to_score=held is not None
    )
    if stale := sum(status.stale for status in consolidation_statuses(list(examples))):
        notes.append(
            f"The best ground truth of {format_count(stale, 'video')} was older than the submitted work."
        )
    progress(READING_SHARE / 2, "Reading the crops")
    kept_back = held_pictures | dict.fromkeys(withheld, EVERY_FRAME)
    kept_back |= {pk: frames | kept_back.get(pk, Coverage()) for pk, frames in hidden.items()}
    crops = dict(selectors.training_crops(project, kept_back))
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
    """The marks of the recordings, and of the pictures of stills, that a model has learned from."""
    learned = {(crop.video_id, crop.frame) for crop in crops}
    used = {video.pk for video in examples} | {video for video, _ in learned}
    marks = {mark for each in recordings if not used.isdisjoint(each.videos) for mark in each.marks}
    for video, own in pictures.items():
        if video.frames_are_linked:
            marks |= {picture.mark for picture in own if video.pk in used}
        else:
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


def score_afresh(model: TrainedModel, user: User) -> Job:
    """Score a model whose options have changed, in place of any scoring that is under way."""
    stale = learning_jobs(model.project).filter(kind=SCORE_JOB, input__model=model.pk, state__in=UNFINISHED)
    stale.update(state=JobState.CANCELLED, finished_at=timezone.now())
    return queue_scoring(model, user)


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
