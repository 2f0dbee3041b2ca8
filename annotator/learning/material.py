"""What a project has to learn from: its best ground truth, by recording, and its named crops."""

from collections.abc import Collection, Iterable, Iterator

from django.db.models import QuerySet

from annotator.assist.selectors import ready_videos
from annotator.best.models import BestGroundTruth
from annotator.best.selectors import current_annotation
from annotator.core.errors import InputError
from annotator.core.learning import Example, LabelledCrop
from annotator.core.learning.holdout import Recording, recordings_of
from annotator.projects.models import Project
from annotator.species import selectors as species
from annotator.species.models import SUREST_FIRST, Crop
from annotator.species.store import pixels_of
from annotator.videos.frames import footage_of
from annotator.videos.models import Video
from annotator.videos.recordings import video_identities

CROPS_PER_SPECIES = 400


def bests(project: Project) -> QuerySet[BestGroundTruth]:
    """The current best ground truth of each video that has its footage and was annotated by someone."""
    current = BestGroundTruth.objects.current().filter(video__in=ready_videos(project), people__gt=0)
    return current.exclude(coverage=[])


def recordings(project: Project) -> list[Recording]:
    """Group all the project's videos by recording.

    A video with no ground truth may still have given crops.
    """
    return recordings_of(video_identities(project), dict(bests(project).values_list("video", "object_count")))


def annotated(project: Project, among: Iterable[Recording]) -> list[Video]:
    """The videos of these recordings that have a best ground truth, in the order of the recordings."""
    videos = {video.pk: video for video in project.videos.filter(pk__in=bests(project).values("video"))}
    return [videos[pk] for recording in among for pk in recording.videos if pk in videos]


def examples(videos: Iterable[Video], notes: list[str]) -> Iterator[tuple[Video, Example]]:
    """Yield a training example for each video.

    A video whose file is missing is skipped, and added to `notes`.
    """
    for video in videos:
        try:
            footage = footage_of(video)
        except InputError as error:
            notes.append(f"Left out {error}")
            continue
        if annotation := current_annotation(video):
            yield video, Example(video.name, footage, annotation)


def named_crops(project: Project) -> QuerySet[Crop]:
    """The crops whose consensus is one taxon, and not "A or B"."""
    named = species.crops(project).filter(label__taxon__isnull=False, alternative=None)
    return named.filter(bad=False, doubtful=False)


def crops(project: Project, without: Collection[int]) -> Iterator[tuple[int | None, LabelledCrop]]:
    """Yield the most certain crops of each species with their videos' ids, except from `without` videos."""
    usable = named_crops(project).exclude(video__in=without)
    for label, name in usable.values_list("label", "label__taxon__name").distinct().order_by("label"):
        for crop in usable.filter(label=label).order_by(*SUREST_FIRST)[:CROPS_PER_SPECIES]:
            yield crop.video_id, LabelledCrop(pixels_of(crop), name)
