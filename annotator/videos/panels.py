from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.jobs.models import UNFINISHED, JobState
from annotator.projects.access import role_in_project
from annotator.projects.models import Role
from annotator.videos.files import awaits_check
from annotator.videos.ingest import latest_scan_job
from annotator.videos.models import Video


@panel("video", "videos/scan_panel.html", order=15)
def scan_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    job, unchecked = latest_scan_job(video), awaits_check(video)
    if not unchecked and (job is None or job.state != JobState.FAILED):
        return None
    stopped = job is None or job.state not in UNFINISHED
    return {
        "video": video,
        "job": job,
        "unchecked": unchecked,
        "can_start": stopped and role_in_project(request.user, video.project_id) == Role.ADMIN,
    }
