from collections import Counter
from typing import Any

from django.http import HttpRequest

from annotator.assist import regions, selectors, services
from annotator.assist.access import PROJECT_ROLE
from annotator.assist.provenance import run_makers
from annotator.common.pages import panel
from annotator.core.annotation import Coverage
from annotator.groundtruth.access import has_blind_task, is_admin, visible_ground_truths
from annotator.jobs.models import JobState
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoState


@panel("video", "assist/video_panel.html", order=20)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not video.has_original or has_blind_task(signed_in_user(request), video):
        return None
    context: dict[str, Any] = {
        "video": video,
        "ready": video.state == VideoState.READY,
        "job": regions.applying_job(video) or services.job_to_show(video),
        "regions": len(regions.regions_of(video)),
        "may_draw_regions": is_admin(signed_in_user(request), video),
        "searchable": selectors.is_searchable(video),
        "may_train": not video.frames_are_linked and is_admin(signed_in_user(request), video),
    }
    if run := selectors.latest_detector_run(video):
        found = selectors.run_findings(run)
        context |= {
            "run": run,
            "viewable": visible_ground_truths(signed_in_user(request), video).filter(pk=run.pk).exists(),
            "found": found,
            "left_out": regions.count_left_out(run),
            "species": Counter(found.species).most_common(),
            "makers": run_makers(run),
            "stretches": [(start, stop - start) for start, stop in run.coverage],
            "analysed": len(Coverage.of(run.coverage)) / video.frame_count,
        }
    return context


@panel("videos", "assist/videos_panel.html", order=10)
def videos_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    if role_in_project(request.user, project.pk) != PROJECT_ROLE:
        return None
    ready, analysed = selectors.searchable_videos(project).count(), len(selectors.fully_analysed_ids(project))
    jobs, arriving = services.unfinished_jobs(project), len(services.awaiting_first_decode(project))
    return {
        "project": project,
        "ready": ready,
        "analysed": analysed,
        "remaining": ready - analysed - arriving,
        "arriving": arriving,
        "unfinished": jobs.count(),
        "live": arriving or jobs.exclude(state=JobState.PAUSED).exists(),
        "automatic": services.preannotates_new_videos(project),
    }
