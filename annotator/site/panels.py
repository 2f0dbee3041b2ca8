"""A project's home page, which shows how far it is on the way from video to a better detector and which step
is due. Also the demo's progress and the site's links.
"""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest

from annotator.best.models import BestGroundTruth
from annotator.best.review.selectors import current_disputes
from annotator.common.pages import panel
from annotator.gallery.selectors import Pile
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.access import require_role, role_in_project, signed_in_user
from annotator.projects.models import Project, Role, User
from annotator.site.deletion import visible_deletions
from annotator.site.demo import recent_demo_jobs
from annotator.species.selectors import project_crops
from annotator.videos.models import VideoState
from annotator.work.models import Stretch, StretchMethod
from annotator.work.selectors import next_task_context
from games.models import Player

VIDEOS_TO_TRAIN = 5  # with fewer, a model seldom beats the motion detector


@dataclass(frozen=True)
class ProjectCounts:
    videos: int = 0
    people: int = 0
    stretches: int = 0
    waiting_tracks: int = 0
    annotated: int = 0
    players: int = 0
    merged: int = 0
    disputes: int = 0
    crops: int = 0
    named_crops: int = 0
    models: int = 0


@dataclass(frozen=True)
class WorkflowStep:
    stage: str
    title: str
    url_name: str
    role: Role
    hint: str
    count: int | None = None
    unit: tuple[str, ...] = ()  # the singular, where one can stand alone, and then the plural
    total: int | None = None
    urgency: int = 0  # the most urgent step is the next; 0 is never due


def project_counts(project: Project, user: User) -> ProjectCounts:
    videos = project.videos.all()
    work = GroundTruth.objects.filter(video=OuterRef("pk"), submitted_revision__isnull=False)
    stretches = Stretch.objects.filter(plan__project=project, plan__removed=False)
    return ProjectCounts(
        videos=videos.count(),
        people=project.memberships.filter(role__gte=Role.ANNOTATOR).count(),
        stretches=stretches.exclude(method=StretchMethod.GOLD).count(),
        waiting_tracks=Pile(user, project).count_waiting(),
        annotated=videos.filter(
            Exists(work.exclude(kind__in=[GroundTruthKind.DETECTED, GroundTruthKind.CROWD]))
        ).count(),
        players=Player.objects.filter(arcade__project=project).count(),
        merged=videos.filter(Exists(BestGroundTruth.objects.filter(video=OuterRef("pk")))).count(),
        disputes=current_disputes(project, settled=False).count(),
        models=project.trained_models.count(),
        **project_crops(project)
        .filter(bad=False)
        .aggregate(crops=Count("pk"), named_crops=Count("pk", filter=Q(label__isnull=False))),
    )


def workflow_steps(now: ProjectCounts) -> list[WorkflowStep]:
    """Inviting, planning and games are never due: one person can go round the loop without them."""
    could_help = not now.models and VIDEOS_TO_TRAIN <= now.merged < now.videos
    return [
        WorkflowStep(
            "Set up",
            "Add video",
            "videos:list",
            Role.ADMIN,
            "Upload files, or add a folder.",
            now.videos,
            ("video", "videos"),
            urgency=6 * (not now.videos),
        ),
        WorkflowStep(
            "Set up",
            "Invite",
            "projects:people",
            Role.ADMIN,
            "Send your team a link.",
            now.people,
            ("person", "people"),
        ),
        WorkflowStep(
            "Set up",
            "Plan",
            "work:plans",
            Role.ADMIN,
            "Draw a sample of stretches to hand out.",
            now.stretches,
            ("stretch to hand out", "stretches to hand out"),
        ),
        WorkflowStep(
            "Annotate",
            "Confirm",
            "gallery:project",
            Role.ANNOTATOR,
            "Confirm the detector's fish in the gallery, a page at a time.",
            now.waiting_tracks,
            ("track in the gallery", "tracks in the gallery"),
            urgency=3 * (now.waiting_tracks > 0 and now.annotated < now.videos),
        ),
        WorkflowStep(
            "Annotate",
            "Mark",
            "videos:list",
            Role.ANNOTATOR,
            "Outline and follow the fish, then submit.",
            now.annotated,
            ("videos with submitted work",),
            now.videos,
            urgency=2 * (now.annotated < now.videos),
        ),
        WorkflowStep(
            "Annotate",
            "Play",
            "games:index",
            Role.ANNOTATOR,
            "Let the public find and match fish.",
            now.players,
            ("player", "players"),
        ),
        WorkflowStep(
            "Annotate",
            "Name",
            "species:home",
            Role.ANNOTATOR,
            "Give species to whole clusters of crops.",
            now.named_crops,
            ("crops labelled",),
            now.crops,
            urgency=4 * (now.named_crops < now.crops),
        ),
        WorkflowStep(
            "Check",
            "Merge",
            "best:list",
            Role.EXPERT,
            "Submitted work becomes the best ground truth by itself.",
            now.merged,
            ("videos merged",),
            now.videos,
        ),
        WorkflowStep(
            "Check",
            "Review",
            "best:disputes",
            Role.EXPERT,
            "Settle what people disagree on." if now.disputes else "No dispute is open.",
            now.disputes,
            ("open dispute", "open disputes"),
            urgency=5 * bool(now.disputes),
        ),
        WorkflowStep("Results", "Count", "surveys:table", Role.EXPERT, "MaxN, richness and Darwin Core."),
        WorkflowStep(
            "Results",
            "Export",
            "exchange:index",
            Role.ADMIN,
            "Download the best ground truth, or bring in other work.",
            urgency=int(bool(now.merged)),
        ),
        WorkflowStep(
            "Results",
            "Train",
            "learning:list",
            Role.ADMIN,
            "Teach a detector to draw the next videos for you.",
            now.models,
            ("model", "models"),
            urgency=3 * could_help,
        ),
    ]


def next_step(offered: list[WorkflowStep]) -> WorkflowStep | None:
    return max((step for step in offered if step.urgency), key=lambda step: step.urgency, default=None)


SHOWN_VIDEOS = 4


@panel("project", "site/overview.html", order=0)
def project_overview(request: HttpRequest, project: Project) -> dict[str, Any]:
    user = signed_in_user(request)
    role = require_role(user, project.pk, Role.ANNOTATOR)
    steps = [step for step in workflow_steps(project_counts(project, user)) if role >= step.role]
    mine = GroundTruth.objects.filter(video__project=project, author=user, kind=GroundTruthKind.DRAWN)
    recent = mine.select_related("video").order_by("-updated_at")[:SHOWN_VIDEOS]
    untouched = project.videos.filter(state=VideoState.READY).exclude(pk__in=mine.values("video"))
    waiting = next_task_context(user, project)
    due = next_step(steps)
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
    return {"job": job} if job and role_in_project(user, job.project.pk) else None


@panel("site", "site/links.html", order=1)
def site_links(request: HttpRequest, user: User) -> dict[str, Any]:
    return {"is_site_admin": user.is_superuser, "has_deleted": visible_deletions(user).exists()}
