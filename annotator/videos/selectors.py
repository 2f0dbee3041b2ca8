from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet
from django.urls import reverse

from annotator.jobs.models import Job
from annotator.projects.models import Project
from annotator.videos.models import Video

INGEST = "videos.ingest"


def ingest_key(video: Video) -> str:
    return f"ingest:{video.pk}"


def ingest_jobs(videos: Iterable[Video]) -> QuerySet[Job]:
    """The ingest jobs of these videos, newest first."""
    return Job.objects.filter(kind=INGEST, key__in=[ingest_key(video) for video in videos])


def search_videos(project: Project, text: str = "") -> QuerySet[Video]:
    """The videos that have every word in their name or in their deployment's name, site or camera."""
    videos = project.videos.select_related("deployment")
    fields = ("name", "deployment__name", "deployment__site", "deployment__camera")
    for word in text.replace("\0", " ").split()[:10]:
        videos = videos.filter(Q(*((f"{field}__icontains", word[:255]) for field in fields), _connector=Q.OR))
    return videos


def player_props(video: Video) -> dict[str, Any]:
    """A video as the front end's player takes it."""
    return {
        "id": video.pk,
        "name": video.name,
        "playbackUrl": reverse("videos:api-playback", args=[video.pk]),
        "timesUrl": reverse("videos:api-times", args=[video.pk]),
        "width": video.width,
        "height": video.height,
        "pixelAspect": video.pixel_aspect,
        "frameCount": video.frame_count,
        "playbackRate": video.playback_rate,
        "frameRate": video.frame_rate,
        "generated": video.is_generated,
    }
