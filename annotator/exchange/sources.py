"""Whose work an export holds: the best ground truth, the detector's, or one person's."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import F, QuerySet

from annotator.assist.selectors import latest_run
from annotator.behaviours.events import selectors as events
from annotator.behaviours.events.models import Event
from annotator.best.selectors import current_annotation, statuses
from annotator.core.annotation import Annotation
from annotator.core.consensus.footprints import as_surveyed
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project, User
from annotator.surveys.exporting import UNSETTLED
from annotator.videos.models import Video

BEST, DETECTOR = "best", "detector"
STALE = "The best ground truth is out of date; consolidate, and export again"


@dataclass(frozen=True)
class Work:
    title: str
    read: Callable[[Video, Notes], Annotation | None]
    events: Callable[[Video], QuerySet[Event]]
    advice: str  # for when there is none


def authors(project: Project) -> QuerySet[User]:
    return User.objects.filter(pk__in=_by_people(project).values("author")).order_by("username")


def _by_people(project: Project) -> QuerySet[GroundTruth]:
    return GroundTruth.objects.filter(video__project=project, kind__in=[Kind.DRAWN, Kind.IMPORTED])


def work_named(project: Project, source: str) -> Work:
    if source == BEST:
        advice = "Submit or import some work first, or export a draft by its author's name."
        return Work("best ground truth", _best, events.counting, advice)
    if source == DETECTOR:
        return Work(
            "work by the detector",
            _detected,
            lambda _: Event.objects.none(),
            "The detector has not been run.",
        )
    author = authors(project).filter(username__iexact=source).first()
    if author is None:
        others = ", ".join([BEST, DETECTOR, *authors(project).values_list("username", flat=True)[:10]])
        raise InputError(f"Nobody called '{source}' has work in {project.name}. Choose from: {others}.")

    def free_work(video: Video) -> QuerySet[GroundTruth]:
        theirs = _by_people(project).filter(video=video, author=author, task_start=None)
        return theirs.order_by(F("submission__submitted_at").desc(nulls_last=True), "-updated_at")

    def marked(video: Video) -> QuerySet[Event]:
        return events.marked_by(video, author, free_work(video).first())

    def read(video: Video, notes: Notes) -> Annotation | None:
        latest, *older = free_work(video) or [None]
        if latest is None:
            return _as_surveyed(store.with_tasks(None, video, author))
        notes.add(
            f"Of {author.label}'s several ground truths, the last submitted was used", bool(older), "video"
        )
        notes.add("Drafts were exported as they now stand", latest.state == "draft", "video")
        return _as_surveyed(store.with_tasks(store.read(latest), video, author))

    return Work(f"work by {author.label}", read, marked, "Choose another video or person.")


def _as_surveyed(work: Annotation | None) -> Annotation | None:
    return work and as_surveyed(work)


def _best(video: Video, notes: Notes) -> Annotation | None:
    if (annotation := current_annotation(video)) is not None:
        (status,) = statuses([video])
        notes.add(STALE, status.stale, "video")
        notes.add(UNSETTLED, len(status.best.unsettled) if status.best else 0, "value")
    return annotation


def _detected(video: Video, notes: Notes) -> Annotation | None:
    latest = latest_run(video)
    return at_least(store.read(latest)) if latest else None
