"""Where a project stands in the loop from video to a better detector, and which step is due."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q

from annotator.best.models import BestGroundTruth
from annotator.best.review.selectors import disputes
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project, Role
from annotator.species.selectors import crops
from annotator.work.models import Method, Stretch
from games.models import Player

VIDEOS_TO_TRAIN = 5  # with fewer, a model seldom beats the motion detector


@dataclass(frozen=True)
class Standing:
    videos: int = 0
    people: int = 0
    stretches: int = 0
    annotated: int = 0
    players: int = 0
    merged: int = 0
    disputes: int = 0
    crops: int = 0
    named_crops: int = 0
    models: int = 0


@dataclass(frozen=True)
class Step:
    stage: str
    title: str
    url_name: str
    role: Role
    hint: str
    count: int | None = None
    unit: tuple[str, ...] = ()  # the singular, where one can stand alone, and then the plural
    total: int | None = None
    urgency: int = 0  # the most urgent step is the next; 0 is never due


def standing(project: Project) -> Standing:
    videos = project.videos.all()
    work = GroundTruth.objects.filter(video=OuterRef("pk"), submitted_revision__isnull=False)
    stretches = Stretch.objects.filter(plan__project=project, plan__removed=False)
    return Standing(
        videos=videos.count(),
        people=project.memberships.filter(role__gte=Role.ANNOTATOR).count(),
        stretches=stretches.exclude(method=Method.GOLD).count(),
        annotated=videos.filter(Exists(work.exclude(kind__in=[Kind.DETECTED, Kind.CROWD]))).count(),
        players=Player.objects.filter(arcade__project=project).count(),
        merged=videos.filter(Exists(BestGroundTruth.objects.filter(video=OuterRef("pk")))).count(),
        disputes=disputes(project, settled=False).count(),
        models=project.trained_models.count(),
        **crops(project)
        .filter(bad=False)
        .aggregate(crops=Count("pk"), named_crops=Count("pk", filter=Q(label__isnull=False))),
    )


def steps(now: Standing) -> list[Step]:
    """Inviting, planning and games are never due: one person can go round the loop without them."""
    could_help = not now.models and VIDEOS_TO_TRAIN <= now.merged < now.videos
    return [
        Step(
            "Set up",
            "Add video",
            "videos:list",
            Role.ADMIN,
            "Upload files, or add a folder.",
            now.videos,
            ("video", "videos"),
            urgency=6 * (not now.videos),
        ),
        Step(
            "Set up",
            "Invite",
            "projects:people",
            Role.ADMIN,
            "Send your team a link.",
            now.people,
            ("person", "people"),
        ),
        Step(
            "Set up",
            "Plan",
            "work:plans",
            Role.ADMIN,
            "Draw a sample of stretches to hand out.",
            now.stretches,
            ("stretch to hand out", "stretches to hand out"),
        ),
        Step(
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
        Step(
            "Annotate",
            "Play",
            "games:index",
            Role.ANNOTATOR,
            "Let the public find and match fish.",
            now.players,
            ("player", "players"),
        ),
        Step(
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
        Step(
            "Check",
            "Merge",
            "best:list",
            Role.EXPERT,
            "Submitted work becomes the best ground truth by itself.",
            now.merged,
            ("videos merged",),
            now.videos,
        ),
        Step(
            "Check",
            "Review",
            "best:disputes",
            Role.EXPERT,
            "Settle what people disagree on." if now.disputes else "No dispute is open.",
            now.disputes,
            ("open dispute", "open disputes"),
            urgency=5 * bool(now.disputes),
        ),
        Step("Results", "Count", "surveys:table", Role.EXPERT, "MaxN, richness and Darwin Core."),
        Step(
            "Results",
            "Export",
            "exchange:index",
            Role.ADMIN,
            "Download the best ground truth, or bring in other work.",
            urgency=int(bool(now.merged)),
        ),
        Step(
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


def next_step(offered: list[Step]) -> Step | None:
    return max((step for step in offered if step.urgency), key=lambda step: step.urgency, default=None)
