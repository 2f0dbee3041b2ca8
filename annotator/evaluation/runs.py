"""What can be scored: uploaded files, the detector's work, the players', a person's, or one ground truth."""

from collections.abc import Callable, Sequence

from django.db.models import Q, QuerySet

from annotator.assist.selectors import latest_run
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats.notes import Notes
from annotator.core.progress import Progress, share
from annotator.evaluation.cautions import LINKED, add_file_notes
from annotator.exchange.gathering import uploaded
from annotator.exchange.matching import ImportOptions
from annotator.exchange.planning import plan_import
from annotator.exchange.reading import read_files
from annotator.exchange.sources import BEST, DETECTOR, authors, work_named
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project
from annotator.projects.storage import fetched
from annotator.videos.models import Video

FILES, EVERY_TRACK, PLAYERS, PERSON, GROUND_TRUTH = (
    "files",
    "every-track",
    "players",
    "person",
    "ground-truth",
)

Run = Callable[[Video], Annotation | None]


def choices(project: Project) -> dict[str, str]:
    """The title of each run that can be scored, by its source.

    A source is one of the `_SOURCE` constants, followed by `:` and a name or an id where it needs one.
    """
    kinds = set(
        GroundTruth.objects.filter(video__project=project)
        .values_list("kind", flat=True)
        .distinct()
        .order_by()
    )
    found: dict[str, str] = {}
    if Kind.DETECTED in kinds:
        found |= {DETECTOR: "The detector", EVERY_TRACK: "The detector, with its less certain tracks"}
    if Kind.CROWD in kinds:
        found[PLAYERS] = "The players"
    people = authors(project).exclude(username__in=[BEST, DETECTOR])
    found |= {f"{PERSON}:{user.username}": f"Work by {user.label}" for user in people}
    if project.releases.exists():
        found[BEST] = "The current best ground truth"
    return found


def stored(project: Project, source: str) -> Run:
    kind, _, name = source.partition(":")
    finders: dict[str, Callable[[Video], GroundTruth | None]] = {
        EVERY_TRACK: latest_run,
        PLAYERS: lambda video: video.ground_truths.filter(kind=Kind.CROWD).last(),
        GROUND_TRUTH: lambda video: video.ground_truths.filter(pk=name).first(),
    }
    if find := finders.get(kind):
        return lambda video: store.read(row) if (row := find(video)) else None
    work = work_named(project, name or kind)
    return lambda video: work.read(video, Notes())  # its notes are dropped: they speak of an export


def among(source: str, ground_truths: QuerySet[GroundTruth]) -> bool:
    """Whether any of these ground truths is part of the run."""
    kind, _, name = source.partition(":")
    tests = {PERSON: Q(author__username=name), GROUND_TRUTH: Q(pk=name), PLAYERS: Q(kind=Kind.CROWD)}
    return kind in tests and ground_truths.filter(tests[kind]).exists()


def from_files(
    project: Project, files: Sequence[Sequence[str]], video: Video | None, notes: Notes, progress: Progress
) -> Run:
    """Read uploaded files as an import would, without storing them."""
    with fetched(files) as sources:
        read = read_files(uploaded(sources), progress=share(progress, 0, 0.7))
    # One file on one video needs no matching name.
    named = (
        f"{video.deployment.name}/{video.name}" if video and [len(f.readings) for f in read] == [1] else ""
    )
    plan = plan_import(project, read, ImportOptions(video=named, add_videos=True), share(progress, 0.7, 1))
    found = {item.video.pk: item.annotation for item in plan.items if item.video.pk}
    if not found:
        first = plan.items[0]
        raise InputError(
            f"{first.file.source.name}: the project has no video called '{first.video.name}'. "
            "Name each file after its video, or choose the video under More options."
        )
    for item in plan.items:
        notes.add("Videos that the project lacks were left out", not item.video.pk, "video", item.video.name)
        notes.add(LINKED, item.reading.rows.untracked, "object")
    for file in read:
        add_file_notes(file, notes)
    return lambda video: found.get(video.pk)
