"""The project's home page, which says where the work stands and what to do next, and the site's links."""

from typing import Any

from django.http import HttpRequest

from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.access import require, role_of, user_of
from annotator.projects.models import Project, Role, User
from annotator.projects.slots import panel
from annotator.site import loop
from annotator.site.deletion.access import deletions_of
from annotator.site.demo.services import recent_demo_jobs
from annotator.videos.models import VideoState
from annotator.work.selectors import waiting_for

SHOWN_VIDEOS = 4


@panel("project", "site/overview.html", order=0)
def overview(request: HttpRequest, project: Project) -> dict[str, Any]:
    user = user_of(request)
    role = require(user, project.pk, Role.ANNOTATOR)
    steps = [step for step in loop.steps(loop.standing(project)) if role >= step.role]
    mine = GroundTruth.objects.filter(video__project=project, author=user, kind=Kind.DRAWN)
    recent = mine.select_related("video").order_by("-updated_at")[:SHOWN_VIDEOS]
    untouched = project.videos.filter(state=VideoState.READY).exclude(pk__in=mine.values("video"))
    waiting = waiting_for(user, project)
    due = loop.next_step(steps)
    # One thing comes next. A task is it for an annotator, but an expert's time is better spent elsewhere.
    task_first = waiting["available"] and (role == Role.ANNOTATOR or waiting["current"] or not due)
    return {
        **waiting,
        "project": project,
        "steps": steps,
        "task_first": task_first,
        "next": None if task_first else due,
        "recent": recent,
        "untouched": untouched[:SHOWN_VIDEOS],
    }


@panel("project", "site/demo_panel.html", order=-1)
def demo_on_overview(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    job = recent_demo_jobs().filter(project=project).first()
    return {"job": job, "on_overview": True} if job else None


@panel("projects", "site/demo_panel.html", order=-1)
def demo_on_project_list(request: HttpRequest, user: User) -> dict[str, Any] | None:
    job = recent_demo_jobs().filter(project__in=Project.objects.all()).first()
    return {"job": job} if job and role_of(user, job.project.pk) else None


@panel("site", "site/links.html", order=1)
def links(request: HttpRequest, user: User) -> dict[str, Any]:
    return {"is_site_admin": user.is_superuser, "has_deleted": deletions_of(user).exists()}
