"""An admin's choices: which videos the game shows, at what true rate, and how players are weighed."""

from collections.abc import Sequence

from django.db import transaction

from annotator.assist.selectors import latest_detector_run
from annotator.assist.services import queue_preannotation
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.projects.models import Project, User
from annotator.videos.metadata import edit_video
from annotator.videos.models import Video, VideoState
from games.flash import attempts, job_queue, results
from games.flash.clips import drawn_frames
from games.flash.models import UNDER_WAY, Attempt, Opening, Preferences
from games.flash.rules.scoring import QualityMeasure


def open_videos(videos: Sequence[Video], user: User | None = None) -> None:
    """Open videos to the game, and run the detector where no fish are known.

    Opening a video again brings its clips up to date. An image set has no clips: opening it only lets
    other games show its crops.
    """
    if unready := [video.name for video in videos if video.state != VideoState.READY]:
        raise InputError(f"{unready[0]}: a video can be opened once it has its file and is ready.")
    for video in videos:
        Opening.objects.get_or_create(video=video)
        if not video.frames_are_linked:
            continue
        job_queue.queue_clip_preparation(video, user)
        run = latest_detector_run(video)
        known = drawn_frames(video) | Coverage.of(run.coverage if run else ())
        if unknown := (Coverage.whole(video.frame_count) - known).ranges:
            queue_preannotation(video, user, unknown[0][0], unknown[-1][1])


def close_videos(videos: Sequence[Video]) -> None:
    Opening.objects.filter(video__in=videos).delete()
    end_levels_showing(videos)


def end_levels_showing(videos: Sequence[Video]) -> None:
    """End the attempts that are showing one of these videos. They keep their points and clicks."""
    for attempt in Attempt.objects.filter(state__in=UNDER_WAY, segments__clip__video__in=videos).distinct():
        attempts.end_attempt(attempt)


@transaction.atomic
def set_true_rate(videos: Sequence[Video], rate: float, user: User | None = None) -> None:
    opened = set(Opening.objects.filter(video__in=videos).values_list("video", flat=True))
    for video in videos:
        edit_video(video, frame_rate=rate)
        if video.pk in opened:
            job_queue.queue_clip_preparation(video, user)


def set_measure(project: Project, measure: QualityMeasure) -> None:
    Preferences.objects.update_or_create(project=project, defaults={"measure": measure.value})
    for user in results.player_qualities(project):
        results.publish_quality(project, User.objects.get(pk=user))
