"""Stores plays, and consolidates a video's plays into one ground truth of the players, which is an input of
the best ground truth.

A video has one waiting job, however many plays come in. Boxes and contours are made again only where a
track's points have moved.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from numpy.typing import ArrayLike

from annotator.clicks import selectors
from annotator.clicks.models import Clustering, Consolidation, Player, Preferences, Showing
from annotator.core.annotation import Annotation, Coverage, Floats, Ints, Track
from annotator.core.clicks import ClickPlay, consolidate_clicks, shape_tracks
from annotator.core.clicks.shapes import ShapedTrack, reuse_shapes
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.core.video import Footage
from annotator.core.vision.outline import DEFAULT_SAM, ClassicalOutliner, Outliner, SamOutliner
from annotator.core.vision.pretrained import ModelMissing
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.models import Project, User
from annotator.videos.files import open_footage
from annotator.videos.models import Video


def store_play(
    video: Video,
    user: User,
    shown: ArrayLike,
    rate: float,
    frames: ArrayLike,
    points: ArrayLike,
    quality: float | None = None,
    trail: bool = False,
    stayed: bool = False,
) -> GroundTruth:
    """Store one play as a ground truth, and queue the video's consolidation.

    `shown` has the frames in the order shown, at `rate` a second. `frames` and `points` are the clicks.
    """
    seen, on = np.asarray(shown, dtype=np.int64), np.asarray(frames, dtype=np.int64)
    at = np.asarray(points, dtype=np.float64).reshape(-1, 2)
    if not len(seen) or seen.min() < 0 or seen.max() >= video.frame_count or not rate > 0:
        raise InputError(f"A play must show some of frames 0 to {video.frame_count - 1}, at a rate above 0.")
    if len(on) != len(at) or not np.isfinite(at).all() or ((on < 0) | (on >= video.frame_count)).any():
        raise InputError("Each click needs a frame of the video and a finite point.")
    annotation = Annotation(_click_tracks(on, at, trail), Coverage.of_frames(seen))
    with transaction.atomic():
        play = store.write_ground_truth(
            video, annotation, author=user, kind=GroundTruthKind.PLAYED, submitted=True, quality=quality
        )
        watched = Coverage() if trail else ClickPlay("", "", seen, rate, on, at, stayed=stayed).watched
        Showing.objects.create(
            ground_truth=play,
            shown=seen.tolist(),
            watched=watched.as_lists(),
            rate=rate,
            trail=trail,
            stayed=stayed,
        )
        store.publish_ground_truths([play])
        if not video.deleted:  # restoring it queues the work
            queue_play_consolidation(video)
    return play


def _click_tracks(frames: Ints, points: Floats, trail: bool) -> tuple[Track, ...]:
    """Make one track of a trail, with one point a frame, or else one track for each click.

    Nobody knows yet which single clicks are on the same fish.
    """
    boxes = np.hstack([points, np.zeros_like(points)])
    if trail:
        distinct, rows = np.unique(frames, return_index=True)
        return (Track.of(distinct, boxes[rows]),)
    return tuple(Track.of([frame], box) for frame, box in zip(frames, boxes, strict=True))


@transaction.atomic
def set_player_quality(user: User, project: Project, quality: float) -> None:
    """Store the quality that weighs a player's plays. A small change waits for each video's next run."""
    before = Player.objects.filter(project=project, user=user).values_list("quality", flat=True).first()
    Player.objects.update_or_create(project=project, user=user, defaults={"quality": quality})
    if before is None or round(before, 1) != round(quality, 1):
        for video in project.videos.filter(pk__in=GroundTruth.plays.filter(author=user).values("video")):
            queue_play_consolidation(video)


CONSOLIDATE_PLAYS_JOB = "clicks.consolidate"
JOB_PRIORITY = -1  # behind submissions and rulings, which somebody is waiting for


def queue_play_consolidation(video: Video, user: User | None = None) -> Job:
    """Queue a consolidation of the video's plays.

    After a heavy run the next one waits, and gathers the plays that come meanwhile, unless `user` asks for
    it.
    """
    rest = Consolidation.objects.filter(video=video).values_list("rests_until", flat=True).first()
    job = enqueue_job(
        CONSOLIDATE_PLAYS_JOB,
        video.project,
        title=f"Consolidate the plays of {video.name}",
        input={"video": video.pk},
        user=user,
        key=_job_key(video),
        priority=JOB_PRIORITY,
        due_at=rest,
    )
    if user:
        Job.objects.filter(pk=job.pk).update(due_at=None, created_by=user)
    return job


def _tidy_jobs_after_run(video: Video, rests_until: datetime) -> None:
    """Hold back the job that plays queued during this run, and keep old runs out of the list of jobs."""
    _video_jobs(video).filter(state=JobState.QUEUED, created_by=None).update(due_at=rests_until)
    _video_jobs(video).filter(state=JobState.DONE).delete()


def last_consolidation_job(video: Video) -> Job | None:
    return _video_jobs(video).filter(state=JobState.RUNNING).first() or latest_job(
        CONSOLIDATE_PLAYS_JOB, _job_key(video)
    )


def _video_jobs(video: Video) -> QuerySet[Job]:
    return Job.objects.filter(kind=CONSOLIDATE_PLAYS_JOB, key=_job_key(video))


def _job_key(video: Video) -> str:
    return f"clicks:{video.pk}"


HEAVY_RUN = timedelta(seconds=5)
REST_FACTOR = (
    3  # times its own length after a heavy run, so that one video takes at most a quarter of a worker
)
LONGEST_REST = timedelta(minutes=10)


def consolidate_plays(video: Video, progress: Progress = no_progress) -> bool:
    """Bring the players' ground truth up to date. Returns whether anything had to be done."""
    started, digest, last = timezone.now(), selectors.plays_digest(video), selectors.last_consolidation(video)
    if last and last.digest == digest and last.ground_truth:
        return False
    progress(0, "Clustering the clicks")
    method = selectors.clustering_method(video.project)
    footage = open_footage(video) if video.has_frames else None
    clicked = consolidate_clicks(selectors.load_plays(video), (video.width, video.height), method)
    points = clicked.annotation
    _store_verdicts(video, clicked.verdicts)
    store_clustering(video, method, digest, points)

    outliner, shaped = "", [ShapedTrack(track, track) for track in points.tracks]
    if footage and points.tracks:
        outliner, outlining = load_outliner()[0], sub_progress(progress, 0.1, 0.95, "Outlining the fish")
        shaped = shape_changed_tracks(points, footage, _earlier_shapes(video, outliner), outlining)
    result = replace(points, tracks=tuple(each.shapes for each in shaped))
    prompts = pack_annotation(Annotation(tuple(each.points for each in shaped)))
    _replace_crowd_truth(video, result, {"digest": digest, "outliner": outliner, "prompts": prompts}, started)
    return True


def _store_verdicts(video: Video, verdicts: Mapping[str, ArrayLike]) -> None:
    given = {int(key): np.asarray(each).tolist() for key, each in verdicts.items()}
    rows = Showing.objects.filter(ground_truth__video=video).values_list("pk", "ground_truth", "verdicts")
    changed = [Showing(pk=pk, verdicts=given[play]) for pk, play, old in rows if given.get(play, old) != old]
    Showing.objects.bulk_update(changed, ["verdicts"], batch_size=200)


def store_clustering(video: Video, method: str, digest: str, points: Annotation) -> None:
    fields = {"digest": digest, "packed": pack_annotation(points)}
    Clustering.objects.update_or_create(video=video, method=method, defaults=fields)


def _earlier_shapes(video: Video, outliner: str) -> list[ShapedTrack]:
    last = Consolidation.objects.filter(video=video, outliner=outliner).first()
    if not last or not last.ground_truth:
        return []
    prompts = {track.key: track for track in unpack_annotation(last.prompts).tracks}
    return [
        ShapedTrack(prompts[track.key], track) for track in store.read_submission(last.ground_truth).tracks
    ]


def _replace_crowd_truth(
    video: Video, result: Annotation, run: Mapping[str, object], started: datetime
) -> None:
    """Put `result` in place of the players' ground truth.

    Until enough players have watched some frame, they have no ground truth.
    """
    crowds = video.ground_truths.filter(kind=GroundTruthKind.CROWD)
    new: Sequence[GroundTruth] = []
    if result.tracks or result.coverage:
        number = max(crowds.values_list("revision", flat=True), default=0) + 1
        carried: dict[str, Any] = {"revision": number, "shared": crowds.filter(shared=True).exists()}
        new = [
            store.write_ground_truth(
                video, result, author=None, kind=GroundTruthKind.CROWD, submitted=True, **carried
            )
        ]
    took = timezone.now() - started
    rests_until = timezone.now() + (
        min(REST_FACTOR * took, LONGEST_REST) if took > HEAVY_RUN else timedelta()
    )
    with transaction.atomic():
        Video.objects.select_for_update(no_key=True).get(pk=video.pk)
        old = list(crowds.all())
        crowds.update(hidden=True)
        store.publish_ground_truths(new)
        fields = {**run, "ground_truth": next(iter(new), None), "rests_until": rests_until}
        Consolidation.objects.update_or_create(video=video, defaults=fields)
        _tidy_jobs_after_run(video, rests_until)
    store.discard_ground_truths(old)


def consolidate_project_plays(project: Project, progress: Progress) -> list[str]:
    """Consolidate the plays of every played video. Returns a message for each one that failed."""
    videos, refusals = list(selectors.played_videos(project)), []
    for done, video in enumerate(videos):
        label = f"The plays of {video.name}"
        try:
            consolidate_plays(
                video, sub_progress(progress, done / len(videos), (done + 1) / len(videos), label)
            )
        except InputError as error:
            refusals.append(f"{label}: {error}")
    return refusals


@transaction.atomic
def set_clustering_method(project: Project, method: str) -> None:
    if method != selectors.clustering_method(project):
        Preferences.objects.update_or_create(project=project, defaults={"method": method})
        for video in selectors.played_videos(project):
            queue_play_consolidation(video)


logger = logging.getLogger(__name__)


@cache
def load_outliner() -> tuple[str, Outliner]:
    """The outlining model, loaded once in a process, or else the classical method, each with its name."""
    if settings.OUTLINE_MODEL.lower() != "off":
        try:
            return "model", SamOutliner(settings.OUTLINE_MODEL or DEFAULT_SAM)
        except ModelMissing as error:
            logger.warning("%s Players' fish are outlined by the classical method.", error)
    return "classical", ClassicalOutliner()


def shape_changed_tracks(
    points: Annotation, footage: Footage, earlier: list[ShapedTrack], progress: Progress
) -> list[ShapedTrack]:
    kept, changed = reuse_shapes(points.tracks, earlier)
    if not changed:
        return kept
    prompts = {track.key: track for track in changed}
    made = shape_tracks(replace(points, tracks=tuple(changed)), footage, load_outliner()[1], progress)
    shaped = kept + [ShapedTrack(prompts[track.key], track) for track in made.tracks if len(track)]
    return sorted(shaped, key=lambda each: (each.shapes.frames[0], each.shapes.key))
