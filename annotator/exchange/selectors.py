"""Finds what a file or a person names: a video, or the work to export, which is the best ground truth, the
detector's or one person's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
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
from annotator.videos.selectors import export_folders, file_name_key

COUNTED_CAMERA_NOTE = (
    "Several cameras have a video of this name, and the counted camera's was taken. "
    "For another's, name it as deployment/camera/name"
)


class VideoFinder:
    """Finds a video by its name, or by `deployment/name` or `deployment/camera/name` if it shares that."""

    def __init__(self, project: Project) -> None:
        self.videos = list(project.videos.select_related("deployment", "project", "recording__camera"))
        self._by_name: dict[str, list[Video]] = defaultdict(list)
        for video in self.videos:
            homes = (video.deployment.name, f"{video.deployment.name}/{video.camera.name}")
            for name in {video.name, safe_name(video.name), *(f"{home}/{video.name}" for home in homes)}:
                self._by_name[file_name_key(name)].append(video)

    @property
    def has_footage(self) -> bool:
        return any(video.state != VideoState.NO_FILE for video in self.videos)

    def find(
        self, names: Sequence[str], folders: Sequence[str] = (), notes: Notes | None = None
    ) -> Video | None:
        """The video called by the first of these names that matches any.

        Of namesakes, it takes the one whose deployment or camera is named by the `folders` that the file lies
        in, or by those within a name. Failing that, among one deployment's cameras it takes the counted one.
        """
        hints = [*folders, *(part for name in names for part in name.replace("\\", "/").split("/")[:-1])]
        for name in names:
            found = self._by_name.get(file_name_key(name), [])
            found = [video for video in found if video.name == name] or found
            if len(found) > 1:
                return _choose_namesake(name, found, hints, notes or Notes())
            if found:
                return found[0]
        return None

    def find_typed(self, name: str) -> Video | None:
        """Find a video by a name that a person typed, which is often its file's name with the suffix."""
        return self.find([name, name.removesuffix(PurePosixPath(name).suffix), PurePosixPath(name).stem])

    def require(self, name: str) -> Video:
        if (video := self.find_typed(name)) is None:
            raise InputError(f"The project has no video called '{name}'.")
        return video


def _choose_namesake(name: str, videos: list[Video], folders: Sequence[str], notes: Notes) -> Video:
    def in_folder(among: list[Video], names_of: Callable[[Video], Iterable[str]]) -> list[Video]:
        for folder in map(file_name_key, reversed(folders)):
            if inside := [
                each for each in among if folder in map(file_name_key, map(safe_name, names_of(each)))
            ]:
                return inside
        return among

    videos = in_folder(videos, lambda video: (video.deployment.name, _camera_folder(video)))
    if len({video.deployment_id for video in videos}) == 1:
        videos = in_folder(videos, lambda video: (video.camera.name, _camera_folder(video)))
        if len(videos) > 1 and (counted := [video for video in videos if video.camera.counted]):
            notes.add(COUNTED_CAMERA_NOTE, 1, "video", name)
            videos = counted
    if len(videos) > 1:
        homes = export_folders(videos)
        choices = " or ".join(f"'{homes[video]}/{video.name}'" for video in videos[:3])
        raise InputError(f"{len(videos)} videos are called '{name}'; name the video as {choices}")
    return videos[0]


def _camera_folder(video: Video) -> str:
    return f"{video.deployment.name}/{video.camera.name}"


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
