"""What the queue learns from finished tasks: where people disagree, and what the proposals hide."""

from dataclasses import asdict

from django.db.models import QuerySet

from annotator.assist.selectors import latest_run
from annotator.best import inputs
from annotator.best import selectors as best
from annotator.core.consensus import fuse
from annotator.core.coverage import Coverage
from annotator.core.misses import Misses, count_misses
from annotator.core.progress import Progress, silent
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.projects.models import Project
from annotator.videos.models import Video
from annotator.work import selectors
from annotator.work.coverage import times_watched
from annotator.work.models import Method, Stretch, Task


def weigh(video: Video) -> None:
    """Store how far people disagree on each of the video's stretches, in the current best ground truth."""
    if (current := best.current(video)) is None:
        return
    merged = [each["ground_truth"] for each in current.inputs if "ground_truth" in each]
    tasks = Task.objects.filter(stretch__video=video, ground_truth__in=merged)
    video.stretches.filter(judged__gt=0).exclude(tasks__in=tasks).update(judged=0, disagreement=None)
    for stretch in video.stretches.filter(tasks__in=tasks).exclude(method=Method.GOLD).distinct():
        watched = map(Coverage.of, tasks.filter(stretch=stretch).values_list("watched", flat=True))
        stretch.judged = times_watched(stretch.start, stretch.stop, watched)
        stretch.disagreement = best.disagreement(video, stretch.start, stretch.stop)
        stretch.save(update_fields=["judged", "disagreement"])


def done_blind(video: Video) -> QuerySet[Stretch]:
    return video.stretches.filter(selectors.submitted("tasks__"), tasks__ground_truth__blind=True).distinct()


def measure_misses(video: Video, progress: Progress = silent) -> None:
    if (run := latest_run(video)) is None:
        return
    proposals = at_least(store.read(run))
    stretches = list(done_blind(video))
    for done, stretch in enumerate(stretches):
        progress(done / len(stretches))
        work = store.submitted(video).filter(task__stretch=stretch)
        blind = fuse(inputs.opinions(list(work.filter(blind=True)))).annotation
        sighted = [store.read_submitted(each) for each in work.filter(task__had_proposals=True)]
        proposed = proposals.clip(Coverage.span(stretch.start, stretch.stop))
        stretch.misses = asdict(count_misses(blind, proposed, sighted)) if proposed.coverage else None
        stretch.save(update_fields=["misses"])


def misses(project: Project) -> tuple[Misses, int]:
    """The project's counts of missed fish, and how many stretches they come from."""
    stretches = Stretch.objects.filter(
        selectors.submitted("tasks__"),
        tasks__ground_truth__blind=True,
        plan__project=project,
        misses__isnull=False,
    )
    rows = dict(stretches.values_list("pk", "misses")).values()
    return sum((Misses(**row) for row in rows if row), Misses()), len(rows)
