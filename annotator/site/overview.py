"""The project's home page: where the work stands, and what to do next."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from annotator.best.models import BestGroundTruth
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.access import require, user_of
from annotator.projects.models import Project, Role
from annotator.projects.slots import panel
from annotator.videos.models import VideoState
from annotator.work.models import Method, Stretch
from annotator.work.selectors import waiting_for

SHOWN_VIDEOS = 4


@dataclass(frozen=True)
class Step:
    title: str
    count: int
    unit: str
    hint: str
    url: str
    role: Role
    total: int | None = None


def _steps(project: Project) -> list[Step]:
    def url(name: str) -> str:
        return reverse(name, args=[project.pk])

    videos = project.videos.count()
    work = GroundTruth.objects.filter(video__project=project, submitted_revision__isnull=False)
    annotated = work.exclude(kind__in=[Kind.DETECTED, Kind.CROWD]).values("video").distinct().count()
    best = BestGroundTruth.objects.filter(video__project=project).values("video").distinct().count()
    people = project.memberships.filter(role__gte=Role.ANNOTATOR).count()
    stretches = Stretch.objects.filter(plan__project=project, plan__removed=False)
    planned = stretches.exclude(method=Method.GOLD).count()
    return [
        Step("Add video", videos, "videos", "Upload files, or add a folder.", url("videos:list"), Role.ADMIN),
        Step("Invite", people, "people", "Send your team a link.", url("projects:people"), Role.ADMIN),
        Step(
            "Plan",
            planned,
            "stretches to hand out",
            "Draw a sample, or choose stretches.",
            url("work:plans"),
            Role.ADMIN,
        ),
        Step(
            "Annotate",
            annotated,
            "videos with submitted work",
            "Outline and follow the fish, then submit.",
            url("videos:list"),
            Role.ANNOTATOR,
            videos,
        ),
        Step(
            "Review",
            best,
            "videos with a best ground truth",
            "Settle the disputes.",
            url("best:list"),
            Role.EXPERT,
            videos,
        ),
    ]


def _next_step(steps: list[Step], role: Role, task_waiting: bool) -> Step | None:
    """The first step not begun. After that, experts review and annotators annotate, by task if they can."""
    if role == Role.ANNOTATOR:
        return None if task_waiting else steps[0]
    return next((step for step in steps if not step.count), steps[-1])


@panel("project", "site/overview.html", order=0)
def overview(request: HttpRequest, project: Project) -> dict[str, Any]:
    user = user_of(request)
    role = require(user, project.pk, Role.ANNOTATOR)
    steps = [step for step in _steps(project) if role >= step.role]
    mine = GroundTruth.objects.filter(video__project=project, author=user, kind=Kind.DRAWN)
    recent = mine.select_related("video").order_by("-updated_at")[:SHOWN_VIDEOS]
    untouched = project.videos.filter(state=VideoState.READY).exclude(pk__in=mine.values("video"))
    waiting = waiting_for(user, project)
    return {
        **waiting,
        "project": project,
        "steps": steps,
        "next": _next_step(steps, role, waiting["available"]),
        "can_export": role == Role.ADMIN,
        "recent": recent,
        "untouched": untouched[:SHOWN_VIDEOS],
    }
