"""Handing out tasks, and taking them back."""

import random

from django.db import transaction
from django.db.models import QuerySet

from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.sampling import cut
from annotator.groundtruth.models import GroundTruth
from annotator.projects.models import Project, User
from annotator.videos.models import VideoState
from annotator.work import selectors
from annotator.work.coverage import least_watched, times_watched
from annotator.work.models import Method, Release, Stretch, Task

NEWCOMER_GOLD_TASKS = 3  # someone is a newcomer until they have submitted this many
NEWCOMER_GOLD_SHARE, GOLD_SHARE = 0.4, 0.1
UNPREDICTABLE = random.SystemRandom()


@transaction.atomic
def next_task(user: User, project: Project, rng: random.Random = UNPREDICTABLE) -> Task | None:
    """Return the user's unfinished task, or hand them a new one. Some new ones are gold, to measure them."""
    Project.objects.select_for_update().get(pk=project.pk)  # people who ask at once take turns
    unfinished = Task.objects.filter(selectors.unfinished(), stretch__plan__project=project)
    _release(unfinished.exclude(selectors.fresh()).exclude(user=user), Release.EXPIRED)
    if (task := unfinished.filter(user=user).first()) and task.ground_truth:
        task.ground_truth.save(update_fields=["updated_at"])
        return task
    stretch = next(selectors.open_to(user, project), None)
    if stretch is None:
        return selectors.left_unfinished(user, project)  # no gold, or the end of the queue would give it away
    start, stop = _frames_wanted(stretch)
    if rng.random() < _gold_share(user, project) and (gold := _gold_like(stretch, user, project, rng)):
        stretch, start, stop = gold, gold.start, gold.stop
    # Whoever has worked freely on a video has had its proposals already.
    can_be_blind = not stretch.video.ground_truths.filter(author=user, task_start=None).exists()
    ground_truth = stretch.video.ground_truths.create(
        author=user,
        name=f"task, frames {start}–{stop - 1}",
        task_start=start,
        task_stop=stop,
        blind=can_be_blind and 100 * rng.random() < stretch.plan.blind_percent,
    )
    return stretch.tasks.create(user=user, ground_truth=ground_truth)


def _frames_wanted(stretch: Stretch) -> tuple[int, int]:
    """The span from the first to the last of the stretch's frames that the fewest people have seen."""
    people = stretch.done + stretch.tasks.filter(selectors.unfinished()).count() + 1
    lacking = least_watched(stretch.start, stretch.stop, selectors.watched_in(stretch), people)
    return lacking.hull.ranges[0] if lacking else (stretch.start, stretch.stop)


@transaction.atomic
def recount(stretches: QuerySet[Stretch]) -> None:
    """Count again how many people have watched each stretch, after a submission came, changed or went."""
    for stretch in stretches.select_for_update():
        stretch.done = times_watched(stretch.start, stretch.stop, selectors.watched_in(stretch))
        stretch.save(update_fields=["done"])


def _gold_share(user: User, project: Project) -> float:
    done = selectors.tasks_of(user, project).filter(selectors.submitted(), stretch__method=Method.GOLD)
    return NEWCOMER_GOLD_SHARE if done.count() < NEWCOMER_GOLD_TASKS else GOLD_SHARE


def _gold_like(ordinary: Stretch, user: User, project: Project, rng: random.Random) -> Stretch | None:
    """A gold stretch that is new to the user, and about as long as the one that it stands in for."""
    spent = selectors.spent_frames(user, project)
    golds = GroundTruth.objects.filter(
        video__project=project, video__state=VideoState.READY, gold=True, submitted_revision__isnull=False
    )
    pieces = []
    for gold in golds.select_related("video"):
        length = max(1, round(ordinary.seconds * gold.video.frame_rate))
        for span in (Coverage.of(gold.coverage) - Coverage.of(spent[gold.video_id])).ranges:
            pieces += [(gold.video, a, b, min(1, (b - a) / length)) for a, b in cut(*span, length)]
    if not pieces:
        return None
    fullest = max(fullness for *_, fullness in pieces)
    video, start, stop, _ = rng.choice([piece for piece in pieces if piece[3] == fullest])
    return ordinary.plan.stretches.create(video=video, start=start, stop=stop, method=Method.GOLD)


@transaction.atomic
def skip(task: Task) -> None:
    same = Task.objects.filter(pk=task.pk)
    if done := same.filter(selectors.submitted()).first():
        if not done.unseen:
            raise InputError("This task has been submitted, so there is nothing to skip.")
        same.update(released=Release.SKIPPED)  # what they submitted stays, and the rest goes to others
        return
    _release(same, Release.SKIPPED)
    GroundTruth.objects.filter(task=task, tracks=None).delete()


def take_back(tasks: QuerySet[Task]) -> None:
    """Release those of the tasks that are still under way, so that they go to whoever asks next."""
    _release(tasks.filter(selectors.unfinished()), Release.RELEASED)


def _release(tasks: QuerySet[Task], why: Release) -> None:
    """Free the tasks' stretches for others.

    Each draft stays its author's, and counts if they submit it. They may see the proposals from now on.
    """
    ids = list(tasks.values_list("pk", flat=True))
    GroundTruth.with_deleted.filter(task__in=ids).update(blind=False)
    Task.with_deleted.filter(pk__in=ids).update(released=why)
