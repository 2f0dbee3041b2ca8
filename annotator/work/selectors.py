"""Where stretches and plans stand."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotator.core.coverage import Coverage
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import VideoState
from annotator.work.models import Method, Plan, Stretch, Task

PATIENCE = timedelta(hours=24)  # since a task's last edit
DISPUTED = 0.2  # the disagreement above which one more person is asked


def submitted(path: str = "") -> Q:
    """A filter on tasks, or on what reaches them by `path`."""
    return Q(**{f"{path}ground_truth__submitted_revision__isnull": False})


def unfinished(path: str = "") -> Q:
    terms = {"released": "", "ground_truth__isnull": False, "ground_truth__submitted_revision__isnull": True}
    return Q(**{path + name: value for name, value in terms.items()})


def fresh(path: str = "") -> Q:
    return Q(**{f"{path}ground_truth__updated_at__gte": timezone.now() - PATIENCE})


def tasks_of(user: User, project: Project) -> QuerySet[Task]:
    tasks = Task.objects.filter(user=user, stretch__plan__project=project)
    return tasks.select_related("stretch__video", "ground_truth")


@dataclass(frozen=True)
class Standing:
    stretch: Stretch
    done: int
    held: int  # being worked on

    @property
    def disputed(self) -> bool:
        return self.stretch.judged >= self.stretch.plan.people and (self.stretch.disagreement or 0) > DISPUTED

    @property
    def wanted(self) -> int:
        """More people are asked one at a time, each after the last one's work has been weighed."""
        plan = self.stretch.plan
        return min(self.stretch.judged + 1, plan.most) if self.disputed else plan.people

    @property
    def finished(self) -> bool:
        return self.done >= self.wanted

    @property
    def has_room(self) -> bool:
        return self.done + self.held < self.wanted


def counted(stretches: QuerySet[Stretch]) -> QuerySet[Any]:
    return (
        stretches.exclude(method=Method.GOLD)
        .select_related("plan", "video")
        .annotate(
            done=Count("tasks", filter=submitted("tasks__")),
            held=Count("tasks", filter=unfinished("tasks__") & fresh("tasks__")),
        )
    )


def standing(row: Any) -> Standing:
    """Of a row from `counted`."""
    return Standing(row, row.done, row.held)


def spent_frames(user: User, project: Project) -> defaultdict[int, Coverage]:
    """By video, the frames that the user has been handed before, or has submitted as free work."""
    spans = defaultdict(list)
    handed = tasks_of(user, project).values_list("stretch__video", "stretch__start", "stretch__stop")
    for video, start, stop in handed:
        spans[video].append((start, stop))
    own = GroundTruth.objects.filter(video__project=project, author=user, submitted_revision__isnull=False)
    for video, coverage in own.values_list("video", "coverage"):
        spans[video] += coverage
    return defaultdict(Coverage, {video: Coverage.of(ranges) for video, ranges in spans.items()})


def open_to(user: User, project: Project) -> Iterator[Stretch]:
    """What the user could be handed. Begun stretches come first, so that results arrive early."""
    spent = spent_frames(user, project)
    stretches = Stretch.objects.filter(
        plan__project=project, plan__paused=False, plan__removed=False, video__state=VideoState.READY
    )
    for row in counted(stretches).order_by("-done", "-held", "pk").iterator(200):
        seen = any(start < row.stop and row.start < stop for start, stop in spent[row.video_id].ranges)
        if standing(row).has_room and not seen:
            yield row


def waiting_for(user: User, project: Project) -> dict[str, Any]:
    """What a Next task button needs."""
    current = tasks_of(user, project).filter(unfinished()).first()
    return {"current": current, "available": bool(current or next(open_to(user, project), None))}


@dataclass
class Progress:
    plan: Plan
    stretches: int = 0
    finished: int = 0
    disputed: int = 0
    seconds: float = 0
    wanted: int = 0  # this and the rest count tasks
    done: int = 0
    held: int = 0


def progress(plans: QuerySet[Plan]) -> list[Progress]:
    totals = {plan.pk: Progress(plan) for plan in plans.filter(removed=False)}
    for each in map(standing, counted(Stretch.objects.filter(plan__in=list(totals))).iterator(500)):
        total = totals[each.stretch.plan_id]
        total.stretches += 1
        total.finished += each.finished
        total.disputed += each.disputed
        total.seconds += each.stretch.seconds
        total.wanted += max(each.wanted, each.done)
        total.done += each.done
        total.held += each.held
    return list(totals.values())
