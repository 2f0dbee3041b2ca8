"""Finds what a file or a person names: a video, or the work to export, which is the best ground truth, the
detector's or one person's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db.models import F, QuerySet

from annotator.assist.selectors import latest_detector_run
from annotator.behaviours import events
from annotator.behaviours.models import Event
from annotator.best.selectors import consolidation_statuses, current_annotation
from annotator.core.annotation import Annotation
from annotator.core.consensus.marks import with_surveyed_coverage
from annotator.core.errors import InputError
from annotator.core.formats.interface import safe_name
from annotator.core.formats.notes import Notes
from annotator.core.vision.detection import at_least
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project, User
from annotator.surveys.exporter import UNSETTLED_WARNING
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import file_name_key


class VideoFinder:
    """Finds a video by its name, or by `deployment/name` when two videos share a name."""

    def __init__(self, project: Project) -> None:
        self.videos = list(project.videos.select_related("deployment", "project"))
        self._by_name: dict[str, list[Video]] = defaultdict(list)
        for video in self.videos:
            for name in {video.name, safe_name(video.name), f"{video.deployment.name}/{video.name}"}:
                self._by_name[file_name_key(name)].append(video)

    @property
    def has_footage(self) -> bool:
        return any(video.state != VideoState.NO_FILE for video in self.videos)

    def find(self, names: Iterable[str]) -> Video | None:
        """The video called by the first of these names that matches any."""
        for name in names:
            found = self._by_name.get(file_name_key(name), [])
            found = [video for video in found if video.name == name] or found
            if len(found) > 1:
                choices = " or ".join(f"'{video.deployment.name}/{video.name}'" for video in found[:3])
                raise InputError(f"{len(found)} videos are called '{name}'; name the video as {choices}")
            if found:
                return found[0]
        return None

    def find_typed(self, name: str) -> Video | None:
        """Find a video by a name that a person typed, which is often its file's name with the suffix."""
        return self.find([name, PurePosixPath(name).stem])

    def require(self, name: str) -> Video:
        if (video := self.find_typed(name)) is None:
            raise InputError(f"The project has no video called '{name}'.")
        return video


BEST_SOURCE, DETECTOR_SOURCE = "best", "detector"
STALE_WARNING = "The best ground truth is out of date; consolidate, and export again"


@dataclass(frozen=True)
class WorkSource:
    title: str
    read: Callable[[Video, Notes], Annotation | None]
    events: Callable[[Video], QuerySet[Event]]
    advice: str  # for when there is none


def work_authors(project: Project) -> QuerySet[User]:
    return User.objects.filter(pk__in=_human_ground_truths(project).values("author")).order_by("username")


def _human_ground_truths(project: Project) -> QuerySet[GroundTruth]:
    return GroundTruth.objects.filter(
        video__project=project, kind__in=[GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED]
    )


def find_work_source(project: Project, source: str) -> WorkSource:
    if source == BEST_SOURCE:
        advice = "Submit or import some work first, or export a draft by its author's name."
        return WorkSource("best ground truth", _read_best, events.accepted_events, advice)
    if source == DETECTOR_SOURCE:
        return WorkSource(
            "work by the detector",
            _read_detected,
            lambda _: Event.objects.none(),
            "The detector has not been run.",
        )
    author = work_authors(project).filter(username__iexact=source).first()
    if author is None:
        others = ", ".join(
            [BEST_SOURCE, DETECTOR_SOURCE, *work_authors(project).values_list("username", flat=True)[:10]]
        )
        raise InputError(f"Nobody called '{source}' has work in {project.name}. Choose from: {others}.")

    def free_work(video: Video) -> QuerySet[GroundTruth]:
        theirs = _human_ground_truths(project).filter(video=video, author=author, task_start=None)
        return theirs.order_by(F("submission__submitted_at").desc(nulls_last=True), "-updated_at")

    def marked(video: Video) -> QuerySet[Event]:
        return events.events_marked_by(video, author, free_work(video).first())

    def read(video: Video, notes: Notes) -> Annotation | None:
        latest, *older = free_work(video) or [None]
        if latest is None:
            return _as_surveyed(store.merge_with_tasks(None, video, author))
        notes.add(
            f"Of {author.label}'s several ground truths, the last submitted was used", bool(older), "video"
        )
        notes.add("Drafts were exported as they now stand", latest.state == "draft", "video")
        return _as_surveyed(store.merge_with_tasks(store.read_ground_truth(latest), video, author))

    return WorkSource(f"work by {author.label}", read, marked, "Choose another video or person.")


def _as_surveyed(work: Annotation | None) -> Annotation | None:
    return work and with_surveyed_coverage(work)


def _read_best(video: Video, notes: Notes) -> Annotation | None:
    if (annotation := current_annotation(video)) is not None:
        (status,) = consolidation_statuses([video])
        notes.add(STALE_WARNING, status.stale, "video")
        notes.add(UNSETTLED_WARNING, len(status.best.unsettled) if status.best else 0, "value")
    return annotation


def _read_detected(video: Video, notes: Notes) -> Annotation | None:
    latest = latest_detector_run(video)
    return at_least(store.read_ground_truth(latest)) if latest else None
