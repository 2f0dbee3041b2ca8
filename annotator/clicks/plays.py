"""Plays into the shared schema."""

import numpy as np
from django.db import transaction
from numpy.typing import ArrayLike

from annotator.clicks import queueing
from annotator.clicks.models import Player, Showing
from annotator.core.annotation import Annotation, Floats, Ints, Track
from annotator.core.clicks import Play
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project, User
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
    annotation = Annotation(_tracks(on, at, trail), Coverage.of_frames(seen))
    with transaction.atomic():
        play = store.write(video, annotation, author=user, kind=Kind.PLAYED, submitted=True, quality=quality)
        watched = Coverage() if trail else Play("", "", seen, rate, on, at, stayed=stayed).watched
        Showing.objects.create(
            ground_truth=play,
            shown=seen.tolist(),
            watched=watched.as_lists(),
            rate=rate,
            trail=trail,
            stayed=stayed,
        )
        store.publish([play])
        if not video.deleted:  # restoring it queues the work
            queueing.queue(video)
    return play


def _tracks(frames: Ints, points: Floats, trail: bool) -> tuple[Track, ...]:
    """Make one track of a trail, with one point a frame, or else one track for each click.

    Nobody knows yet which single clicks are on the same fish.
    """
    boxes = np.hstack([points, np.zeros_like(points)])
    if trail:
        distinct, rows = np.unique(frames, return_index=True)
        return (Track.of(distinct, boxes[rows]),)
    return tuple(Track.of([frame], box) for frame, box in zip(frames, boxes, strict=True))


@transaction.atomic
def set_quality(user: User, project: Project, quality: float) -> None:
    """Store the quality that weighs a player's plays. A small change waits for each video's next run."""
    before = Player.objects.filter(project=project, user=user).values_list("quality", flat=True).first()
    Player.objects.update_or_create(project=project, user=user, defaults={"quality": quality})
    if before is None or round(before, 1) != round(quality, 1):
        for video in project.videos.filter(pk__in=GroundTruth.plays.filter(author=user).values("video")):
            queueing.queue(video)
