"""What an admin is told about the game's videos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Max, QuerySet

from annotator.assist.queueing import JOB_KIND as DETECT
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.projects.models import Project
from annotator.videos.models import Video
from games.flash.dealing import playable_clips
from games.flash.models import Opening
from games.flash.queueing import PREPARE
from games.flash.rules.dealing import ENOUGH_PLAYERS

_REFERENCES = {Kind.DRAWN: "Drawn", Kind.IMPORTED: "Drawn", Kind.CROWD: "Clicks", Kind.DETECTED: "Detector"}


@dataclass(frozen=True)
class Row:
    video: Video
    open: bool
    references: list[str]  # the most trusted first
    clips: int
    settled: int  # clips that have a consensus
    plays: int
    players: int
    job: Job | None  # the job that it is waiting for, or one that failed


def missing(project: Project) -> list[str]:
    if playable_clips(project).exists():
        return []
    if not Opening.objects.filter(video__project=project).exists():
        return ["No video is open to the game yet. Open one or more."]
    if is_busy(project):
        return ["The opened videos are being prepared. The game can be played as soon as one has a clip."]
    return ["No fish are known in the opened videos. Open others, or draw or import some fish."]


def _jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind__in=[PREPARE, DETECT])


def is_busy(project: Project) -> bool:
    return _jobs(project).filter(state__in=[JobState.QUEUED, JobState.RUNNING]).exists()


def gold_advice(project: Project) -> str:
    """Why level 1 has no gold, or an empty string if it has some or may soon.

    The reason is "none" (the project has no gold), "closed" (no gold video is open) or "unusable".
    """
    gold = GroundTruth.objects.filter(video__project=project, gold=True)
    if playable_clips(project).exclude(packed_gold=None).exists():
        return ""
    if not gold.filter(video__flash_opening__isnull=False).exists():
        return "closed" if gold.exists() else "none"
    return "" if is_busy(project) else "unusable"


def rows(project: Project, videos: Sequence[Video]) -> list[Row]:
    """A row for each video on the set-up page, read in a fixed number of queries."""
    opened = set(Opening.objects.filter(video__in=videos).values_list("video", flat=True))
    known, watchers = defaultdict(set), defaultdict(list)
    truths = GroundTruth.objects.filter(video__in=videos)
    for pk, kind, gold, submitted in truths.values_list("video", "kind", "gold", "submitted_revision"):
        if submitted is not None or kind == Kind.DETECTED:
            known[pk].add("Gold" if gold else _REFERENCES[Kind(kind)])
    for pk, count in playable_clips(project).filter(video__in=videos).values_list("video", "watchers"):
        watchers[pk].append(count)
    played = GroundTruth.plays.filter(video__in=videos).order_by().values_list("video")
    plays = {pk: rest for pk, *rest in played.annotate(Count("pk"), Count("author", distinct=True))}
    jobs = _pending(project, opened)
    return [
        Row(
            video,
            video.pk in opened,
            [name for name in ("Gold", "Drawn", "Clicks", "Detector") if name in known[video.pk]],
            len(watchers[video.pk]),
            sum(count >= ENOUGH_PLAYERS for count in watchers[video.pk]),
            plays.get(video.pk, (0, 0))[0],
            plays.get(video.pk, (0, 0))[1],
            jobs.get(video.pk),
        )
        for video in videos
    ]


def _pending(project: Project, videos: set[int]) -> dict[int, Job]:
    keys = [f"{kind}:{pk}" for pk in videos for kind in (PREPARE, DETECT)]
    newest = _jobs(project).filter(key__in=keys).order_by().values("key").annotate(last=Max("pk"))
    jobs = Job.objects.filter(pk__in=newest.values("last"), state__in=[*UNFINISHED, JobState.FAILED])
    return {job.input["video"]: job for job in sorted(jobs, key=lambda job: job.state == JobState.RUNNING)}
