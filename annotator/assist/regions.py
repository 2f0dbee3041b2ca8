"""The regions in which no detector proposes fish, and the tracks that they keep out of a run.

A camera's videos share their regions. Each video has its own copy, which goes with it if it is moved.
Unsorted videos come from anywhere, so they share none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Q, QuerySet

from annotator.assist.models import IgnoredRegions, SetAside
from annotator.core.annotation import Annotation, Track
from annotator.core.camera_files import natural_key
from annotator.core.errors import InputError
from annotator.core.ignored_regions import Region, restore_tracks
from annotator.core.renumbering import Renumbering
from annotator.core.serialization import pack_annotation, unpack_annotation
from annotator.groundtruth import store
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.projects.taxa import get_or_create_taxa, taxon_names
from annotator.videos.models import FIRST_CAMERA, UNSORTED, Deployment, Video

APPLY_REGIONS_JOB = "assist.regions"
APPLY_PRIORITY = 1  # it is quick, and someone is waiting
BATCH = 500


def videos_sharing_regions(videos: Sequence[Video]) -> QuerySet[Video]:
    alone = [video.pk for video in videos if video.deployment.is_unsorted]
    cameras = [video.recording.camera_id for video in videos if not video.deployment.is_unsorted]
    return Video.objects.filter(Q(pk__in=alone) | Q(recording__camera__in=cameras))


def regions_of(video: Video) -> list[Region]:
    """Its own, or for a video that has joined its camera since, those that were last saved for another."""
    own = IgnoredRegions.objects.filter(video=video)
    shared = IgnoredRegions.objects.filter(video__in=videos_sharing_regions([video])).order_by("saved_at")
    row = own.first() or shared.last()
    return row.regions if row else []


@transaction.atomic
def save_regions(
    video: Video,
    user: User,
    regions: list[Region],
    also: Sequence[int] = (),
    before: list[Region] | None = None,
) -> Job | None:
    """Give the regions to the video's camera, and to the cameras of the videos whose ids are in `also`.

    `before` is what the caller last saw. The job brings existing proposals up to date, if there are any.
    """
    Project.objects.select_for_update().get(pk=video.project_id)
    if before is not None and regions_of(video) not in (before, regions):
        raise InputError("These regions have been changed elsewhere meanwhile. Reload the page to see them.")
    others = list(video.project.videos.filter(pk__in=also).select_related("deployment", "recording"))
    if len(others) < len(set(also)):
        raise InputError("One of the chosen videos is not in this project. Reload the page.")
    videos = videos_sharing_regions([video, *others])
    IgnoredRegions.objects.filter(video__in=videos).delete()
    rows = [IgnoredRegions(video_id=pk, regions=regions) for pk in videos.values_list("pk", flat=True)]
    IgnoredRegions.objects.bulk_create(rows, BATCH)
    return _queue_applying(video.project, videos, user)


def apply_to_newcomers(deployment: Deployment) -> None:
    """Videos that were moved into a camera with regions may have come with proposals."""
    rows = IgnoredRegions.objects.filter(video__deployment=deployment)
    if not deployment.is_unsorted and rows.exists():
        videos = deployment.videos.filter(recording__camera__in=rows.values("video__recording__camera"))
        _queue_applying(deployment.project, videos.exclude(pk__in=rows.values("video")), None)


def keep_own_copy(video: Video, regions: list[Region]) -> None:
    """Record the regions that the video has taken from its camera."""
    if regions:
        IgnoredRegions.objects.get_or_create(video=video, defaults={"regions": regions})


def _queue_applying(project: Project, videos: QuerySet[Video], user: User | None) -> Job | None:
    runs = GroundTruth.objects.filter(video__in=videos, kind=GroundTruthKind.DETECTED)
    if not (analysed := sorted(set(runs.values_list("video", flat=True)))):
        return None
    return enqueue_job(
        APPLY_REGIONS_JOB,
        project,
        title="Apply the regions to ignore",
        input={"videos": analysed},
        user=user,
        key=APPLY_REGIONS_JOB,
        priority=APPLY_PRIORITY,
    )


def applying_job(video: Video) -> Job | None:
    jobs = video.project.jobs.filter(kind=APPLY_REGIONS_JOB, state__in=UNFINISHED)
    return next((job for job in jobs if video.pk in job.input["videos"]), None)


@dataclass
class RegionSharer:
    """A camera, or an unsorted video."""

    video: int  # one of its videos, which stands for it
    name: str
    videos: int = 0
    has_regions: bool = False


def list_sharers(video: Video) -> tuple[RegionSharer, list[RegionSharer]]:
    """The one that this video belongs to, and the project's others in order of name."""
    rows = IgnoredRegions.objects.filter(video__project=video.project_id).values_list("video", "regions")
    with_regions = {pk for pk, regions in rows if regions}
    fields = ("pk", "name", "deployment__name", "recording__camera", "recording__camera__name")
    sharers: dict[tuple[bool, int], RegionSharer] = {}
    own = RegionSharer(video.pk, video.name)
    for pk, name, deployment, camera, camera_name in video.project.videos.values_list(*fields):
        place = deployment if camera_name == FIRST_CAMERA else f"{deployment}, {camera_name}"
        alone = deployment == UNSORTED
        sharer = sharers.setdefault(
            (alone, pk if alone else camera), RegionSharer(pk, name if alone else place)
        )
        sharer.videos += 1
        sharer.has_regions |= pk in with_regions
        own = sharer if pk == video.pk else own
    others = (each for each in sharers.values() if each is not own)
    return own, sorted(others, key=lambda each: natural_key(each.name))


def store_set_aside(run: GroundTruth, regions: list[Region], tracks: Iterable[Track], left_out: int) -> None:
    aside = Annotation(tuple(tracks))
    taxa = get_or_create_taxa(run.video.project, sorted({each.taxon for each in aside.tracks if each.taxon}))
    packed = pack_annotation(aside, lambda name: str(taxa[name].pk))
    SetAside.objects.create(ground_truth=run, regions=regions, packed=packed, left_out=left_out)


def regions_applied_to(run: GroundTruth) -> list[Region]:
    return SetAside.objects.filter(ground_truth=run).values_list("regions", flat=True).first() or []


def count_left_out(run: GroundTruth) -> int:
    return SetAside.objects.filter(ground_truth=run).values_list("left_out", flat=True).first() or 0


def read_whole_run(run: GroundTruth | None) -> Annotation:
    """All that the detector found, in the regions too."""
    if run is None:
        return Annotation()
    shown = store.read_ground_truth(run)
    if not (row := SetAside.objects.filter(ground_truth=run).first()):
        return shown
    names = taxon_names(run.video.project_id)
    aside = unpack_annotation(row.packed, lambda pk: names.get(int(pk)))
    return replace(shown, tracks=restore_tracks(shown.tracks, aside.tracks))


def renumber_set_aside(video: Video, renumbering: Renumbering) -> None:
    for row in SetAside.objects.filter(ground_truth__video=video):
        row.packed = pack_annotation(renumbering.annotation(unpack_annotation(row.packed)))
        row.save(update_fields=["packed"])
