"""Makes and changes plans, hands out their stretches as tasks, and takes tasks back. Changing a plan never
touches anyone's ground truth.
"""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import QuerySet

from annotator.assist.selectors import ready_videos
from annotator.core import sampler
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.core.progress import no_progress
from annotator.core.sampler import cut_into_stretches
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import insert_tracks
from annotator.groundtruth.services import free_ground_truths
from annotator.projects.models import Project, User
from annotator.projects.taxa import taxon_ids
from annotator.videos.models import COUNTED, Video, VideoState
from annotator.videos.selectors import video_dates
from annotator.work import selectors
from annotator.work.coverage import least_watched_frames, times_watched
from annotator.work.models import Plan, Stretch, StretchMethod, Task, TaskReleaseReason

MAX_STRETCHES = 5000  # in one plan
USUAL_PICTURES = 50  # in a stretch of an image set
NO_SITE, NO_DATE = "No site", "No date"
STRATA = {"site-date": "site and date", "site": "site", "date": "date", "project": "project as a whole"}


@dataclass(frozen=True)
class SampleDesign:
    seconds: float
    each: int
    strata: str
    seed: int
    sites: Sequence[str] = ()  # none means all
    since: str = ""  # ISO dates, both included
    until: str = ""
    pictures: int | None = None  # in a stretch of stills


def _site_name(video: Video) -> str:
    return video.deployment.site or NO_SITE


def _stretch_length(video: Video, seconds: float | None, pictures: int | None) -> int:
    """How many frames make one stretch. Dropped frames are no work, and so are not counted."""
    if video.is_stills and pictures:
        return pictures
    if not video.frames_are_linked:
        return USUAL_PICTURES
    return max(1, round(seconds * video.clock.usual_rate)) if seconds else video.frame_count


def _check_plan_size(count: int) -> None:
    if count > MAX_STRETCHES:
        raise InputError(f"A plan may hold {MAX_STRETCHES:,} stretches, and this would make {count:,}.")


def draw_sample(project: Project, method: str, design: SampleDesign) -> list[Stretch]:
    """Draw a sample of stretches. They are not saved, so that this serves as the preview too."""
    videos = list(ready_videos(project).filter(COUNTED).select_related("deployment"))
    dates = video_dates(project)
    videos.sort(key=lambda v: (dates[v.pk].timestamp, v.deployment.name, v.offset, v.name))
    recordings = []
    for at, video in enumerate(videos):
        day = dates[video.pk].day
        if design.sites and _site_name(video) not in design.sites:
            continue
        if (design.since or design.until) and not (day and design.since <= day <= (design.until or day)):
            continue
        parts = {"site": _site_name(video), "date": day or NO_DATE, "project": "All video"}
        stratum = ", ".join(parts[name] for name in design.strata.split("-"))
        length = _stretch_length(video, design.seconds, design.pictures)
        recordings.append(sampler.SampleRecording(at, stratum, video.frame_count, length))
    if not recordings:
        raise InputError("No playable video is from those sites and dates.")
    drawn = sampler.draw_stratified_sample(
        recordings, design.each, design.seed, systematic=method == StretchMethod.SYSTEMATIC
    )
    _check_plan_size(len(drawn))
    return [
        Stretch(
            video=videos[d.key], start=d.start, stop=d.stop, method=method, stratum=d.stratum, chance=d.chance
        )
        for d in drawn
    ]


@transaction.atomic
def save_sample(plan: Plan, design: SampleDesign, stretches: Sequence[Stretch]) -> None:
    plan.design = asdict(design)
    plan.save()
    for stretch in stretches:
        stretch.plan = plan
    Stretch.objects.bulk_create(stretches, 500)


@transaction.atomic
def add_stretches(
    plan: Plan,
    spans: Sequence[tuple[Video, int, int]],
    seconds: float | None = None,
    pictures: int | None = None,
) -> int:
    """Add frames [start, stop) of some videos to a plan, cut into pieces. Returns how many were added.

    Frames that the plan already has are left out.
    """
    _require_by_hand(plan)
    planned = plan.stretches.filter(method=StretchMethod.CHOSEN)
    pieces = []
    for video, start, stop in spans:
        if not 0 <= start < stop <= video.frame_count:
            frames = f"frames 0 to {video.frame_count - 1} of {video.name}"
            raise InputError(f"Choose a stretch that runs forward, within {frames}.")
        had = Coverage.of(planned.filter(video=video).values_list("start", "stop"))
        length = _stretch_length(video, seconds, pictures)
        pieces += [(video, *span, length) for span in (Coverage.of([(start, stop)]) - had).ranges]
    _check_plan_size(
        planned.count() + sum(sampler.count_stretches(b - a, length) for _, a, b, length in pieces)
    )
    added = [
        Stretch(plan=plan, video=video, start=start, stop=stop, method=StretchMethod.CHOSEN)
        for video, first, end, length in pieces
        for start, stop in sampler.cut_into_stretches(first, end, length)
    ]
    return len(Stretch.objects.bulk_create(added, 500))


def _require_by_hand(plan: Plan) -> None:
    if plan.method != StretchMethod.CHOSEN:
        raise InputError("Changing a sample's stretches by hand would bias it. Make another plan.")


@transaction.atomic
def drop_stretch(stretch: Stretch) -> None:
    _require_by_hand(stretch.plan)
    if stretch.tasks.filter(ground_truth__isnull=False).exists():
        raise InputError("Someone has worked on this stretch, so it stays.")
    stretch.delete()


@transaction.atomic
def remove_plan(plan: Plan) -> None:
    plan.stretches.filter(tasks=None).delete()
    plan.removed = True
    plan.save(update_fields=["removed"])


NEWCOMER_GOLD_TASKS = 3  # someone is a newcomer until they have submitted this many
NEWCOMER_GOLD_SHARE, GOLD_SHARE = 0.4, 0.1
SYSTEM_RANDOM = random.SystemRandom()


@transaction.atomic
def assign_next_task(user: User, project: Project, rng: random.Random = SYSTEM_RANDOM) -> Task | None:
    """Return the user's unfinished task, or hand them a new one. Some new ones are gold, to measure them."""
    Project.objects.select_for_update().get(pk=project.pk)  # people who ask at once take turns
    unfinished = Task.objects.filter(selectors.unfinished_filter(), stretch__plan__project=project)
    _release_tasks(
        unfinished.exclude(selectors.recently_edited_filter()).exclude(user=user), TaskReleaseReason.EXPIRED
    )
    if (task := unfinished.filter(user=user).first()) and task.ground_truth:
        task.ground_truth.save(update_fields=["updated_at"])
        return task
    stretch = next(selectors.available_stretches(user, project), None)
    if stretch is None:
        return selectors.partly_watched_task(
            user, project
        )  # no gold, or the end of the queue would give it away
    start, stop = _frames_wanted(stretch)
    # Whoever has worked freely on a video has had its proposals already, so they could measure nothing.
    has_free_work = stretch.video.ground_truths.filter(author=user, task_start=None).exists()
    blind_share = 0 if has_free_work else stretch.plan.blind_percent / 100
    if gold := _similar_gold_stretch(stretch, user, project, rng):
        gold_share = _gold_share(user, project)
        # As many ordinary tasks go without proposals as gold ones do, or that alone would give gold away.
        blind_share = max(blind_share, gold_share / (1 - gold_share))
        if rng.random() < gold_share:
            gold.save()
            # The machine may have learnt a gold task's answers, so such a task is done without its help.
            stretch, start, stop, blind_share = gold, gold.start, gold.stop, 1
    ground_truth = stretch.video.ground_truths.create(
        author=user,
        name=f"task, frames {start}–{stop - 1}",
        task_start=start,
        task_stop=stop,
        blind=rng.random() < blind_share,
    )
    if not ground_truth.blind:
        _copy_confirmed_fish(user, ground_truth, Coverage.span(start, stop))
    return stretch.tasks.create(user=user, ground_truth=ground_truth)


def _copy_confirmed_fish(user: User, task: GroundTruth, frames: Coverage) -> None:
    """A task replaces its author's free work on its frames, so it starts with the fish they confirmed."""
    free = free_ground_truths(user).filter(video=task.video, submitted_revision__isnull=False).last()
    if free and (tracks := store.read_submission(free).clip(frames).tracks):
        insert_tracks(task.pk, tracks, taxon_ids(task.video.project_id), no_progress)
        task.last_number = len(tracks)
        task.save(update_fields=["last_number"])


def _frames_wanted(stretch: Stretch) -> tuple[int, int]:
    """The span from the first to the last of the stretch's frames that the fewest people have seen."""
    people = stretch.done + stretch.tasks.filter(selectors.unfinished_filter()).count() + 1
    lacking = least_watched_frames(
        stretch.start, stretch.stop, selectors.submitted_coverages(stretch), people
    )
    return lacking.hull.ranges[0] if lacking else (stretch.start, stretch.stop)


@transaction.atomic
def recount_watchers(stretches: QuerySet[Stretch]) -> None:
    """Count again how many people have watched each stretch, after a submission came, changed or went."""
    for stretch in stretches.select_for_update().prefetch_related("video"):
        watched, linked = selectors.submitted_coverages(stretch), stretch.video.frames_are_linked
        stretch.done = times_watched(stretch.start, stretch.stop, watched, linked=linked)
        stretch.save(update_fields=["done"])


def _gold_share(user: User, project: Project) -> float:
    done = selectors.user_tasks(user, project).filter(
        selectors.submitted_filter(), stretch__method=StretchMethod.GOLD
    )
    return NEWCOMER_GOLD_SHARE if done.count() < NEWCOMER_GOLD_TASKS else GOLD_SHARE


def _similar_gold_stretch(
    ordinary: Stretch, user: User, project: Project, rng: random.Random
) -> Stretch | None:
    """A gold stretch that is new to the user, and of the same kind and about as long as the ordinary one.

    It is not saved.
    """
    golds = GroundTruth.objects.filter(
        video__project=project, video__state=VideoState.READY, gold=True, submitted_revision__isnull=False
    )
    if not (golds := golds.filter(video__kind=ordinary.video.kind).select_related("video")):
        return None
    spent, pieces = selectors.frames_already_seen(user, project), []
    for gold in golds:
        length = _stretch_length(gold.video, ordinary.seconds, ordinary.pictures)
        for span in (Coverage.of(gold.coverage) - Coverage.of(spent[gold.video_id])).ranges:
            pieces += [
                (gold.video, a, b, min(1, (b - a) / length)) for a, b in cut_into_stretches(*span, length)
            ]
    if not pieces:
        return None
    fullest = max(fullness for *_, fullness in pieces)
    video, start, stop, _ = rng.choice([piece for piece in pieces if piece[3] == fullest])
    return Stretch(plan=ordinary.plan, video=video, start=start, stop=stop, method=StretchMethod.GOLD)


@transaction.atomic
def skip_task(task: Task) -> None:
    same = Task.objects.filter(pk=task.pk)
    if done := same.filter(selectors.submitted_filter()).first():
        if not done.unseen:
            raise InputError("This task has been submitted, so there is nothing to skip.")
        same.update(
            released=TaskReleaseReason.SKIPPED
        )  # what they submitted stays, and the rest goes to others
        return
    _release_tasks(same, TaskReleaseReason.SKIPPED)
    GroundTruth.objects.filter(task=task, tracks=None).delete()


def release_unfinished_tasks(tasks: QuerySet[Task]) -> None:
    """Release those of the tasks that are still under way, so that they go to whoever asks next."""
    _release_tasks(tasks.filter(selectors.unfinished_filter()), TaskReleaseReason.RELEASED)


def _release_tasks(tasks: QuerySet[Task], why: TaskReleaseReason) -> None:
    """Free the tasks' stretches for others.

    Each draft stays its author's, and counts if they submit it. They may see the proposals from now on.
    """
    ids = list(tasks.values_list("pk", flat=True))
    GroundTruth.with_deleted.filter(task__in=ids).update(blind=False)
    Task.with_deleted.filter(pk__in=ids).update(released=why)
