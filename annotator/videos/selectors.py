"""Reads about videos: searches, ingest jobs, where a video lies in its deployment's analysed period, and how
an annotation file describes a video.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from annotator.core.camera_files import natural_key
from annotator.core.formats.interface import safe_name
from annotator.core.survey.dates import FileDate, date_files
from annotator.core.survey.timeline import (
    WHOLE_DEPLOYMENT,
    AnalysedPeriod,
    DeploymentFile,
    PlacedFile,
    in_order_of_time,
    lay_out_files,
)
from annotator.jobs.models import Job
from annotator.projects.models import Project
from annotator.videos.models import (
    CLOCK_FIELDS,
    IN_SAMPLES,
    UNSORTED,
    Camera,
    Deployment,
    Period,
    Video,
    VideoState,
    true_clock,
)

INGEST_JOB = "videos.ingest"


def ingest_job_key(video: Video) -> str:
    return f"ingest:{video.pk}"


def ingest_jobs(videos: Iterable[Video]) -> QuerySet[Job]:
    """The ingest jobs of these videos, newest first."""
    return Job.objects.filter(kind=INGEST_JOB, key__in=[ingest_job_key(video) for video in videos])


def with_ingest_jobs(videos: list[Video]) -> list[tuple[Video, Job | None]]:
    """Pair each video with its latest ingest job, or with None if it is not waiting for one to succeed."""
    waiting = [video for video in videos if video.state in (VideoState.PENDING, VideoState.FAILED)]
    latest = {job.input["video"]: job for job in ingest_jobs(waiting).order_by("pk")}
    return [(video, latest.get(video.pk)) for video in videos]


def search_videos(project: Project, text: str = "") -> QuerySet[Video]:
    """The videos that have every word in their name or in their deployment's name, site or camera."""
    videos = project.videos.select_related("deployment", "recording__camera")
    fields = ("name", "deployment__name", "deployment__site", "deployment__camera")
    for word in text.replace("\0", " ").split()[:10]:
        within = Q(*((f"{field}__icontains", word[:255]) for field in fields), _connector=Q.OR)
        # Only a camera's whole name counts, or every "Camera 1" would answer a search for 1.
        videos = videos.filter(within | Q(recording__camera__name__iexact=word[:255]))
    return videos


def video_player_props(video: Video) -> dict[str, Any]:
    """A video as the front end's player takes it."""
    return {
        "id": video.pk,
        "name": video.name,
        "kind": video.kind,
        "playbackUrl": reverse("videos:api-playback", args=[video.pk]),
        "copyIsStored": bool(video.playback),
        "framesUrl": reverse("videos:api-frame", args=[video.pk, 0]).removesuffix("0/"),
        "timesUrl": reverse("videos:api-times", args=[video.pk]),
        "width": video.width,
        "height": video.height,
        "pixelAspect": video.pixel_aspect,
        "frameCount": video.frame_count,
        "playbackRate": video.playback_rate,
        "frameRate": video.frame_rate,
        "generated": video.is_generated,
    }


def in_name_order(deployments: Iterable[Deployment]) -> list[Deployment]:
    """With numbers as numbers, which the database cannot do."""
    return sorted(deployments, key=lambda deployment: natural_key(deployment.name))


def cameras_in_use() -> QuerySet[Camera]:
    """The counted cameras, and the others while they have a video that is not deleted."""
    has_video = Exists(Video.objects.filter(recording__camera=OuterRef("pk")))
    return Camera.objects.filter(Q(counted=True) | has_video)


def _files_by_camera(videos: QuerySet[Video]) -> defaultdict[tuple[int, int], list[DeploymentFile]]:
    """The videos as the core's timeline takes them, by the ids of their deployment and camera."""
    fields = ("deployment", "recording__camera", "pk", "name", "offset", "recorded_at", "recording")
    rows = videos.order_by().values_list(*fields, *CLOCK_FIELDS)
    files = defaultdict(list)
    for deployment, camera, pk, name, offset, recorded_at, recording, *clock in rows:
        file = DeploymentFile(pk, name, true_clock(*clock), offset, recorded_at, recording)
        files[deployment, camera].append(file)
    return files


def videos_among(subject: Project | Deployment, among: Collection[int] | None) -> QuerySet[Video]:
    """The videos of the deployments with these ids, such as those on one page. None means all."""
    return subject.videos.all() if among is None else subject.videos.filter(deployment__in=among)


def files_by_deployment(
    subject: Project | Deployment, among: Collection[int] | None = None
) -> defaultdict[int, list[DeploymentFile]]:
    """The videos and sequences of the counted cameras, by deployment id."""
    found = _files_by_camera(videos_among(subject, among).filter(IN_SAMPLES))
    return defaultdict(list, {deployment: files for (deployment, _), files in found.items()})


def periods_by_deployment(subject: Project | Deployment) -> defaultdict[int, list[AnalysedPeriod]]:
    """The periods in order of time, by deployment id. A deployment with none is analysed whole."""
    rows = Period.objects.exclude(deployment__name=UNSORTED)
    if isinstance(subject, Project):
        rows = rows.filter(deployment__project=subject, deployment__deleted=False)
    else:
        rows = rows.filter(deployment=subject)
    periods = defaultdict(list)
    columns = ("deployment", "start", "end", "name", "pk", "number")
    for deployment, start, end, name, pk, number in rows.values_list(*columns):
        periods[deployment].append(AnalysedPeriod(start, end, name, pk, number))
    return periods


def deployment_timeline(
    deployment: Deployment, period: AnalysedPeriod = WHOLE_DEPLOYMENT
) -> list[PlacedFile]:
    """The counted camera's videos in order, each with its place on the clock and its frames in the period."""
    files = files_by_deployment(deployment)[deployment.pk]
    return lay_out_files(files, period, deployment.started_at, deployment.time_zone)


def video_dates(
    subject: Project | Deployment, among: Collection[int] | None = None
) -> defaultdict[int, FileDate]:
    """When each video of every camera was filmed, by its id. Use this, and never `recorded_at` alone."""
    by_camera = _files_by_camera(videos_among(subject, among))
    deployments = subject.deployments.defer("columns") if isinstance(subject, Project) else [subject]
    homes = {deployment.pk: deployment for deployment in deployments}
    dates: defaultdict[int, FileDate] = defaultdict(FileDate)
    for (deployment, _), files in by_camera.items():
        home, ordered = homes[deployment], in_order_of_time(files)
        if home.is_unsorted:
            found = [date_files([file], None, home.time_zone)[0] for file in ordered]
        else:
            found = date_files(ordered, home.started_at, home.time_zone)
        dates.update(zip((file.id for file in ordered), found, strict=True))
    return dates


def file_name_key(name: str) -> str:
    # macOS spells accented file names with other code points, and Windows ignores their case.
    return unicodedata.normalize("NFC", name).casefold()


def export_folders(videos: Sequence[Video]) -> dict[Video, str]:
    """What tells each video from its namesakes: nothing, its deployment, or that and its camera."""
    keys = {video: file_name_key(safe_name(video.name)) for video in videos}
    uses = Counter(keys.values())
    # Another camera's namesake counts even if it is not among these, so that an import finds the right one.
    projects = {video.project_id for video in videos}
    rigs = Camera.objects.filter(deployment__project__in=projects, counted=False).values("deployment")
    filmed = Video.objects.filter(deployment__in=rigs).order_by()
    rows = filmed.values_list("pk", "deployment", "name", "recording__camera__name")
    in_rig = Counter((deployment, file_name_key(safe_name(name))) for _, deployment, name, _ in rows)
    cameras = {pk: camera for pk, _, _, camera in rows}

    def folder(video: Video) -> str:
        if video.pk in cameras and in_rig[video.deployment_id, keys[video]] > 1:
            return f"{video.deployment.name}/{cameras[video.pk]}"
        return video.deployment.name if uses[keys[video]] > 1 else ""

    return {video: folder(video) for video in videos}


def qualified_names(videos: Sequence[Video]) -> dict[Video, str]:
    """For each video, a name that no other has: its own, after its `export_folders` if it needs one."""
    folders = export_folders(videos)
    return {video: f"{folder}/{video.name}" if folder else video.name for video, folder in folders.items()}


def clip_fields(video: Video, folder: str) -> dict[str, Any]:
    """How an annotation file describes the video: every field of a `Clip` but its annotation, as JSON."""
    return {
        "name": video.name,
        "width": video.width,
        "height": video.height,
        "frame_count": video.frame_count,
        "rate": float(video.frame_rate),
        "metadata": {"site": video.deployment.site, "camera": video.deployment.camera},
        "folder": folder,
        "timing": video.clock.to_json(),
        "file_timing": video.file_clock.to_json(),
    }
