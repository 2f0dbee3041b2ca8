from collections import Counter
from typing import Any

from django.http import HttpRequest

from annotator.assist import queueing, selectors
from annotator.assist.access import PROJECT_ROLE
from annotator.assist.detectors import UNTRAINED
from annotator.core.coverage import Coverage
from annotator.groundtruth.access import ground_truths_of, has_blind_task
from annotator.jobs.models import JobState
from annotator.projects.access import role_of, user_of
from annotator.projects.models import Project
from annotator.projects.slots import panel
from annotator.videos.models import Video, VideoState


@panel("video", "assist/video_panel.html", order=20)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not video.has_original or has_blind_task(user_of(request), video):
        return None
    context: dict[str, Any] = {
        "video": video,
        "ready": video.state == VideoState.READY,
        "job": queueing.shown_job(video),
    }
    if run := selectors.latest_run(video):
        found = selectors.findings_of(run)
        context |= {
            "run": run,
            "viewable": ground_truths_of(user_of(request), video).filter(pk=run.pk).exists(),
            "found": found,
            "species": Counter(found.species).most_common(),
            "trained": run.name not in ("", UNTRAINED.name),
            "stretches": [(start, stop - start) for start, stop in run.coverage],
            "analysed": len(Coverage.of(run.coverage)) / video.frame_count,
        }
    return context


@panel("videos", "assist/videos_panel.html", order=10)
def videos_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    if role_of(request.user, project.pk) != PROJECT_ROLE:
        return None
    ready, analysed = selectors.ready_videos(project).count(), len(selectors.analysed_in_full(project))
    jobs = queueing.unfinished_jobs(project)
    return {
        "project": project,
        "ready": ready,
        "analysed": analysed,
        "remaining": ready - analysed,
        "unfinished": jobs.count(),
        "live": jobs.exclude(state=JobState.PAUSED).exists(),
        "automatic": queueing.is_automatic(project),
    }
