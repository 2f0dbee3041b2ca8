from typing import Any

from django.http import HttpRequest

from annotator.assist.provenance import join_names, project_makers
from annotator.common.pages import panel
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role
from annotator.videos.models import Video, VideoState
from annotator.work import selectors
from annotator.work.access import PLAN_ROLE
from annotator.work.models import StretchMethod
from annotator.work.services import USUAL_PICTURES


@panel("video", "work/video_panel.html", order=40)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if role_in_project(request.user, video.project_id) != PLAN_ROLE or video.state != VideoState.READY:
        return None
    planned = video.stretches.filter(plan__removed=False).exclude(method=StretchMethod.GOLD)
    return {
        "video": video,
        "stretches": [(start, stop - start) for start, stop in planned.values_list("start", "stop")],
        "usual_pictures": USUAL_PICTURES,
        "plans": video.project.plans.filter(removed=False, method=StretchMethod.CHOSEN).order_by("-pk"),
    }


@panel("dashboard", "work/dashboard.html", order=10)
def dashboard_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    role = role_in_project(request.user, project.pk) or Role.PLAYER
    if role < Role.EXPERT:
        return None
    counts, stretches = selectors.project_misses(project)
    makers = project_makers(project.pk, selectors.measured_stretches(project).values("video"))
    rates = [
        (f"{join_names(makers.values()) or 'The detector'} missed", counts.unproposed, counts.fish, "fish"),
        (
            "People missed, if not proposed",
            counts.unproposed_missed,
            counts.unproposed_chances,
            "chances",
        ),
        (
            "People missed, if proposed",
            counts.proposed_missed,
            counts.proposed_chances,
            "chances",
        ),
    ]
    return {
        "project": project,
        "plans": selectors.plan_progress(project.plans.all()),
        "may_plan": role == PLAN_ROLE,
        "stretches": stretches,
        "rates": [(*rate, rate[1] / rate[2] if rate[2] else None) for rate in rates],
    }
