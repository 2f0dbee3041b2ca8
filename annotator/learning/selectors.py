"""What a project has to learn from: its best ground truth, by recording, and its named crops. Also the videos
that are most worth annotating next, from what the detector found in them.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotator.assist.models import Findings
from annotator.assist.selectors import ready_videos
from annotator.best.models import BestGroundTruth, BestTrack
from annotator.best.selectors import current_annotation
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.core.learning import Example, LabelledCrop
from annotator.core.learning.selection import AnnotatedRecording
from annotator.core.learning.suggestions import AnnotatedSoFar, CandidateVideo, suggest_videos
from annotator.core.proposals import PROPOSAL_LINEAGE
from annotator.core.stills import FootageKind
from annotator.groundtruth.models import GroundTruth, Track
from annotator.projects.models import Project
from annotator.species.crops.store import read_crop_pixels
from annotator.species.models import SUREST_FIRST, Crop
from annotator.species.selectors import project_crops
from annotator.videos.files import open_footage
from annotator.videos.footage_marks import marked_recordings
from annotator.videos.models import Video
from annotator.videos.recordings import recording_numbers

CROPS_PER_SPECIES = 400


def usable_best_truths(project: Project) -> QuerySet[BestGroundTruth]:
    """The current best ground truth of each video that has its footage and was annotated by someone."""
    current = BestGroundTruth.objects.current().filter(video__in=ready_videos(project), people__gt=0)
    return current.exclude(coverage=[])


def project_recordings(project: Project) -> list[AnnotatedRecording]:
    """All the project's recordings. A video with no ground truth may still have given crops."""
    return marked_recordings(project, dict(usable_best_truths(project).values_list("video", "object_count")))


def assisted_video_ids(project: Project) -> set[int]:
    """The videos on which somebody has submitted a track that began as a proposal."""
    submitted = GroundTruth.objects.filter(video__project=project, submitted_revision__isnull=False)
    accepted = Track.objects.filter(ground_truth=OuterRef("pk"), lineage__startswith=PROPOSAL_LINEAGE)
    return set(submitted.filter(Exists(accepted)).values_list("video", flat=True))


def annotated_sets(project: Project) -> list[Video]:
    annotated = usable_best_truths(project).values("video")
    return list(project.videos.filter(kind=FootageKind.SET, pk__in=annotated).order_by("pk"))


def annotated_videos(project: Project, among: Iterable[AnnotatedRecording]) -> list[Video]:
    """The videos of these recordings that have a best ground truth, in the order of the recordings."""
    videos = {
        video.pk: video for video in project.videos.filter(pk__in=usable_best_truths(project).values("video"))
    }
    return [videos[pk] for recording in among for pk in recording.videos if pk in videos]


def training_examples(videos: Iterable[Video], notes: list[str]) -> Iterator[tuple[Video, Example]]:
    """Yield a training example for each video.

    A video whose file is missing is skipped, and added to `notes`.
    """
    for video in videos:
        try:
            footage = open_footage(video)
        except InputError as error:
            notes.append(f"Left out {error}")
            continue
        if annotation := current_annotation(video):
            yield video, Example(video.name, footage, annotation)


def named_crops(project: Project) -> QuerySet[Crop]:
    """The crops whose consensus is one taxon, and not "A or B"."""
    named = project_crops(project).filter(label__taxon__isnull=False, alternative=None)
    return named.filter(bad=False, doubtful=False)


def training_crops(
    project: Project, held: Mapping[int | None, Coverage]
) -> Iterator[tuple[Crop, LabelledCrop]]:
    """Yield the most certain crops of each species, except from the frames that are `held`, by video id."""
    usable = named_crops(project)
    for label, name in usable.values_list("label", "label__taxon__name").distinct().order_by("label"):
        surest = usable.filter(label=label).order_by(*SUREST_FIRST).iterator()
        free = (each for each in surest if not held.get(each.video_id, Coverage()).contains(each.frame or 0))
        for crop in list(islice(free, CROPS_PER_SPECIES)):
            yield crop, LabelledCrop(read_crop_pixels(crop), name)


MAX_SUGGESTIONS = 5
SURVEYED_ENOUGH = 0.5  # the share of its frames surveyed, at which a video has little more to teach


def videos_to_annotate(project: Project) -> list[tuple[Video, list[str]]]:
    """The videos that are most worth annotating, best first, each with the reasons."""
    bests = usable_best_truths(project)
    rows = list(bests.order_by().values_list("video", "video__deployment", "video__frame_count", "coverage"))
    done = {
        video for video, _, frames, coverage in rows if len(Coverage.of(coverage)) >= SURVEYED_ENOUGH * frames
    }
    findings = Findings.objects.filter(
        ground_truth__video__in=ready_videos(project), ground_truth__hidden=False
    ).order_by("ground_truth__video")
    of_video = (f"ground_truth__video__{name}" for name in ("pk", "deployment", "frame_count"))
    columns = findings.values_list(*of_video, "likely", "doubtful", "species")
    left = [row for row in columns if row[0] not in done]
    if not left:
        return []
    recording_of = recording_numbers(project)
    found = {name for *_, species in left for name in species or ()}
    named = BestTrack.objects.filter(listings__best__in=bests, taxon__name__in=found).order_by()
    known = AnnotatedSoFar(
        dict(named.values_list("taxon__name").annotate(Count("pk"))),
        frozenset(recording_of.get(video, -1) for video, *_ in rows),
        frozenset(deployment for _, deployment, *_ in rows),
    )
    candidates = {}
    for video, deployment, frames, likely, doubtful, species in left:
        unknown = Findings(likely=likely, species=species).unknown
        recording = recording_of.get(video, -1)
        candidates[video] = CandidateVideo(
            video, recording, deployment, frames, unknown, doubtful, species or {}
        )
    chosen = dict(suggest_videos(list(candidates.values()), known, MAX_SUGGESTIONS))
    videos = project.videos.in_bulk(chosen)
    return [(videos[pk], reasons) for pk, reasons in chosen.items()]
