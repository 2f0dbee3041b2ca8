"""Where stretches and plans stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator.core.annotation import Coverage
from annotator.core.proposals import MissCounts
from annotator.core.stills import FootageKind
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.selectors import SUBMITTED_COVERAGE
from annotator.projects.models import Project, User
from annotator.videos.models import CLOCK_FIELDS, Video, VideoState, true_clock
from annotator.work.coverage import least_watched_frames
from annotator.work.models import Plan, Stretch, StretchMethod, Task

TASK_IDLE_LIMIT = timedelta(hours=24)  # since a task's last edit
DISAGREEMENT_LIMIT = 0.2  # the disagreement above which one more person is asked


def submitted_filter(path: str = "") -> Q:
    """A filter for submitted tasks. `path`, such as "tasks__", applies it through a relation."""
    return Q(**{f"{path}ground_truth__submitted_revision__isnull": False})


def unfinished_filter(path: str = "") -> Q:
    terms = {"released": "", "ground_truth__isnull": False, "ground_truth__submitted_revision__isnull": True}
    return Q(**{path + name: value for name, value in terms.items()})


def recently_edited_filter(path: str = "") -> Q:
    """A filter for tasks that were edited within `TASK_IDLE_LIMIT`."""
    return Q(**{f"{path}ground_truth__updated_at__gte": timezone.now() - TASK_IDLE_LIMIT})


def user_tasks(user: User, project: Project) -> QuerySet[Task]:
    tasks = Task.objects.filter(user=user, stretch__plan__project=project)
    return tasks.select_related("stretch__video", "ground_truth")


def tasks_under_way(user: User) -> QuerySet[Task]:
    return Task.objects.filter(unfinished_filter(), user=user)


def without_earlier_help(ground_truths: QuerySet[GroundTruth]) -> QuerySet[GroundTruth]:
    """The blind ones, unless their author had worked freely on the video, and so had seen its proposals."""
    free_before = GroundTruth.objects.filter(
        video=OuterRef("video"),
        author=OuterRef("author"),
        task_start=None,
        created_at__lte=OuterRef("created_at"),
    )
    return ground_truths.filter(~Exists(free_before), blind=True)


class StretchStatus(NamedTuple):
    """How many people have done one stretch, how many are doing it, and whether it needs more."""

    plan: Plan
    judged: int
    disagreement: float | None
    done: int
    held: int  # being worked on

    @property
    def disputed(self) -> bool:
        return self.judged >= self.plan.people and (self.disagreement or 0) > DISAGREEMENT_LIMIT

    @property
    def wanted(self) -> int:
        """How many people it needs. Where they disagree, one more is asked after each consolidation."""
        return min(self.judged + 1, self.plan.most) if self.disputed else self.plan.people

    @property
    def finished(self) -> bool:
        return self.done >= self.wanted

    @property
    def has_room(self) -> bool:
        return self.done + self.held < self.wanted


def with_held_counts(stretches: QuerySet[Stretch]) -> QuerySet[Any]:
    """The stretches that are not gold, each annotated with `held`, the number of its tasks under way."""
    return stretches.exclude(method=StretchMethod.GOLD).annotate(
        held=Count("tasks", filter=unfinished_filter("tasks__") & recently_edited_filter("tasks__")),
    )


def stretch_status(row: Any) -> StretchStatus:
    """The status of a stretch that was loaded through `with_held_counts`."""
    return StretchStatus(row.plan, row.judged, row.disagreement, row.done, row.held)


def frames_already_seen(user: User, project: Project) -> defaultdict[int, list[tuple[int, int]]]:
    """The spans that the user has been handed before or has submitted as free work, by video id."""
    spans = defaultdict(list)
    handed = user_tasks(user, project).values_list("stretch__video", "stretch__start", "stretch__stop")
    for video, start, stop in handed.order_by():
        spans[video].append((start, stop))
    own = GroundTruth.objects.filter(video__project=project, author=user, submitted_revision__isnull=False)
    for video, coverage in own.order_by().values_list("video", SUBMITTED_COVERAGE):
        spans[video] += coverage
    return spans


def available_stretches(user: User, project: Project) -> Iterator[Stretch]:
    """The stretches that the user could be handed. Begun ones come first, so that results arrive early."""
    spent, plans = (
        frames_already_seen(user, project),
        project.plans.filter(paused=False, removed=False).in_bulk(),
    )
    stretches = Stretch.objects.filter(plan__in=list(plans), video__state=VideoState.READY)
    rows = with_held_counts(stretches).order_by("-done", "-held", "pk")
    columns = ("pk", "video", "start", "stop", "plan", *StretchStatus._fields[1:])
    for pk, video, start, stop, plan, *state in rows.values_list(*columns).iterator():
        if StretchStatus(plans[plan], *state).has_room and not any(
            a < stop and start < b for a, b in spent[video]
        ):
            yield from stretches.filter(pk=pk).select_related("plan", "video")


def partly_watched_task(user: User, project: Project) -> Task | None:
    """A task that the user submitted without seeing all of it, while its stretch still lacks people."""
    own = user_tasks(user, project).filter(
        submitted_filter(), released="", stretch__plan__paused=False, stretch__plan__removed=False
    )
    short = {
        task.stretch_id: task
        for task in own.exclude(stretch__done__gte=F("stretch__plan__most"))
        if task.unseen
    }
    rows = with_held_counts(Stretch.objects.filter(pk__in=list(short))).select_related("plan").order_by("pk")
    wanted = (row for row in rows if stretch_status(row).has_room)
    return next((short[row.pk] for row in wanted if _could_fill_in(short[row.pk], row)), None)


def submitted_coverages(stretch: Stretch) -> list[Coverage]:
    return [*map(Coverage.of, stretch.tasks.filter(submitted_filter()).values_list("watched", flat=True))]


def _could_fill_in(task: Task, stretch: Stretch) -> bool:
    lacking = least_watched_frames(
        stretch.start, stretch.stop, submitted_coverages(stretch), stretch.done + 1
    )
    own = task.ground_truth.stretch if task.ground_truth else None
    return bool(own and (lacking & Coverage.of([own])) - Coverage.of(task.watched))


def next_task_context(user: User, project: Project) -> dict[str, Any]:
    """The context that a Next task button needs."""
    current = user_tasks(user, project).filter(unfinished_filter()).first()
    return {
        "current": current,
        "available": bool(
            current or next(available_stretches(user, project), None) or partly_watched_task(user, project)
        ),
    }


@dataclass
class PlanProgress:
    plan: Plan
    stretches: int = 0
    finished: int = 0
    disputed: int = 0
    seconds: float = 0  # of video
    pictures: int = 0  # of stills
    wanted: int = 0  # this and the rest count tasks
    done: int = 0
    held: int = 0


def plan_progress(plans: QuerySet[Plan]) -> list[PlanProgress]:
    totals = {plan.pk: PlanProgress(plan) for plan in plans.filter(removed=False)}
    stretches = Stretch.objects.filter(plan__in=list(totals)).exclude(method=StretchMethod.GOLD).order_by()
    timed = Video.objects.filter(pk__in=stretches.values("video"), kind=FootageKind.VIDEO)
    clocks = {pk: true_clock(*values) for pk, *values in timed.values_list("pk", *CLOCK_FIELDS)}
    for plan, video, start, stop in stretches.values_list("plan", "video", "start", "stop"):
        if video in clocks:
            totals[plan].seconds += clocks[video].seconds_in([(start, stop)])
        else:
            totals[plan].pictures += stop - start
    for (plan, *state), alike in Counter(
        with_held_counts(stretches).values_list(*StretchStatus._fields)
    ).items():
        total = totals[plan]
        each = StretchStatus(total.plan, *state)
        total.stretches += alike
        total.finished += alike * each.finished
        total.disputed += alike * each.disputed
        total.wanted += alike * max(each.wanted, each.done)
        total.done += alike * each.done
        total.held += alike * each.held
    return list(totals.values())


def measured_stretches(project: Project) -> QuerySet[Stretch]:
    """The stretches on which blind work has been compared with the proposals."""
    return Stretch.objects.filter(
        submitted_filter("tasks__"),
        tasks__ground_truth__blind=True,
        plan__project=project,
        misses__isnull=False,
    )


def project_misses(project: Project) -> tuple[MissCounts, int]:
    """The project's counts of missed fish, and how many stretches they come from."""
    stretches = measured_stretches(project)
    rows = dict(stretches.values_list("pk", "misses")).values()
    return sum((MissCounts(**row) for row in rows if row), MissCounts()), len(rows)
