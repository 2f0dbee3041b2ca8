import zlib
from collections.abc import Iterator

from django.db.models import Count, F, QuerySet, Sum

from annotator.best.models import BestGroundTruth
from annotator.best.releases.models import Release, ReleasedVideo
from annotator.core.annotation import Annotation
from annotator.core.errors import InputError
from annotator.core.formats import checksum
from annotator.core.formats.base import Clip
from annotator.core.packing import unpack_annotation
from annotator.projects.models import Project
from annotator.videos.models import Video


def annotations(release: Release) -> Iterator[tuple[Video, Annotation]]:
    """Each video with its annotation as it was frozen, one in memory at a time."""
    for row in videos_of(release):
        yield row.video, clip_of(row).annotation


def videos_of(release: Release) -> QuerySet[ReleasedVideo]:
    if not release.checksum:
        raise InputError(f"The release '{release.title}' has not finished freezing.")
    return release.videos.select_related("video").defer("packed")


def clip_of(row: ReleasedVideo) -> Clip:
    packed = ReleasedVideo.objects.values_list("packed", flat=True).get(pk=row.pk)  # not kept on the row
    clip = Clip(annotation=unpack_annotation(zlib.decompress(packed)), **row.clip)
    if checksum.of_clip(clip) != row.checksum:
        raise InputError(f"The copy of {row} no longer matches its checksum. Restore it from a backup.")
    return clip


def with_totals(project: Project) -> QuerySet[Release]:
    return project.releases.annotate(
        video_count=Count("videos"),
        track_count=Sum("videos__track_count"),
        object_count=Sum("videos__object_count"),
    ).order_by("-pk")


def versions_of(project: Project) -> QuerySet[BestGroundTruth]:
    """The versions that can be released: those that rest on somebody's work."""
    return _releasable(BestGroundTruth.objects.all(), project)


def _releasable(versions: QuerySet[BestGroundTruth], project: Project) -> QuerySet[BestGroundTruth]:
    versions = versions.filter(video__project=project, people__gt=0)
    return versions.select_related("video__deployment").order_by("video__name", "video_id", "-version")


def pinned_versions(release: Release) -> QuerySet[BestGroundTruth]:
    return BestGroundTruth.objects.filter(
        video__released__release=release, video__released__version=F("version")
    )


def current_versions(project: Project) -> QuerySet[BestGroundTruth]:
    return _releasable(BestGroundTruth.objects.current(), project)
