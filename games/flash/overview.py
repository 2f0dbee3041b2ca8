"""What an admin is told about the game's videos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Max, QuerySet

from annotator.assist.services import PREANNOTATE_JOB
from annotator.core.stills import FootageKind
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.projects.models import Project
from annotator.videos.models import Video
from games.flash.dealer import playable_clips
from games.flash.job_queue import PREPARE
from games.flash.models import Opening
from games.flash.rules.levels import ENOUGH_PLAYERS

_REFERENCES = {
    GroundTruthKind.DRAWN: "Drawn",
    GroundTruthKind.IMPORTED: "Drawn",
    GroundTruthKind.CROWD: "Clicks",
    GroundTruthKind.DETECTED: "Detector",
}


@dataclass(frozen=True)
class VideoSetupRow:
    video: Video
    open: bool
    references: list[str]  # the most trusted first
    clips: int
    settled: int  # clips that have a consensus
    plays: int
    players: int
    job: Job | None  # the job that it is waiting for, or one that failed


def missing_requirements(project: Project) -> list[str]:
    if playable_clips(project).exists():
        return []
    if not Opening.objects.filter(video__project=project).exclude(video__kind=FootageKind.SET).exists():
        return ["No video is open to the game yet. Open one or more."]
    if is_preparing(project):
        return ["The opened videos are being prepared. The game can be played as soon as one has a clip."]
    return ["No fish are known in the opened videos. Open others, or draw or import some fish."]


def _preparation_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind__in=[PREPARE, PREANNOTATE_JOB])


def is_preparing(project: Project) -> bool:
    return _preparation_jobs(project).filter(state__in=[JobState.QUEUED, JobState.RUNNING]).exists()


def gold_advice(project: Project) -> str:
    """Why level 1 has no gold, or an empty string if it has some or may soon.

    The reason is "none" (the project has no gold), "closed" (no gold video is open) or "unusable".
    """
    gold = GroundTruth.objects.filter(video__project=project, gold=True).exclude(video__kind=FootageKind.SET)
    if playable_clips(project).exclude(packed_gold=None).exists():
        return ""
    if not gold.filter(video__flash_opening__isnull=False).exists():
        return "closed" if gold.exists() else "none"
    return "" if is_preparing(project) else "unusable"


def video_setup_rows(project: Project, videos: Sequence[Video]) -> list[VideoSetupRow]:
    """A row for each video on the set-up page, read in a fixed number of queries."""
    opened = set(Opening.objects.filter(video__in=videos).values_list("video", flat=True))
    known, watchers = defaultdict(set), defaultdict(list)
    truths = GroundTruth.objects.filter(video__in=videos)
    for pk, kind, gold, submitted in truths.values_list("video", "kind", "gold", "submitted_revision"):
        if submitted is not None or kind == GroundTruthKind.DETECTED:
            known[pk].add("Gold" if gold else _REFERENCES[GroundTruthKind(kind)])
    for pk, count in playable_clips(project).filter(video__in=videos).values_list("video", "watchers"):
        watchers[pk].append(count)
    played = GroundTruth.plays.filter(video__in=videos).order_by().values_list("video")
    plays = {pk: rest for pk, *rest in played.annotate(Count("pk"), Count("author", distinct=True))}
    jobs = _pending_jobs(project, opened)
    return [
        VideoSetupRow(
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


def _pending_jobs(project: Project, videos: set[int]) -> dict[int, Job]:
    keys = [f"{kind}:{pk}" for pk in videos for kind in (PREPARE, PREANNOTATE_JOB)]
    newest = _preparation_jobs(project).filter(key__in=keys).order_by().values("key").annotate(last=Max("pk"))
    jobs = Job.objects.filter(pk__in=newest.values("last"), state__in=[*UNFINISHED, JobState.FAILED])
    return {job.input["video"]: job for job in sorted(jobs, key=lambda job: job.state == JobState.RUNNING)}
