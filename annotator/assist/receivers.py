from annotator.assist import regions, selectors, services
from annotator.assist.models import DetectorPass, Findings
from annotator.assist.new_videos import detector_feed
from annotator.assist.preannotation import discard_chunks, preannotate
from annotator.core.annotation import Coverage
from annotator.core.progress import Progress
from annotator.core.renumbering import Renumbering
from annotator.groundtruth.access import blind_tasks
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.groundtruth.rows import Json
from annotator.groundtruth.signals import edit_applied
from annotator.projects.models import User
from annotator.videos.figures import FiguresRequest
from annotator.videos.models import Video, VideoState
from annotator.videos.signals import (
    figures_wanted,
    frames_renumbered,
    frames_wanted,
    ingest_finished,
    stills_proposals_wanted,
    timeline_changed,
)

frames_wanted.connect(detector_feed)
frames_renumbered.connect(regions.renumber_set_aside)
timeline_changed.connect(regions.apply_to_newcomers)


@edit_applied.connect
def store_verdicts(ground_truth: GroundTruth, client: str, edit: Json) -> None:
    if edit.get("reject") or edit.get("restore"):
        services.update_rejections(ground_truth, edit.get("reject", ()), edit.get("restore", ()))


@stills_proposals_wanted.connect
def preannotate_stills(video: Video, progress: Progress) -> None:
    if selectors.lacks_proposals(video):
        preannotate(video, progress)


@frames_renumbered.connect
def discard_renumbered_chunks(video: Video, renumbering: Renumbering) -> None:
    discard_chunks(video)


@frames_renumbered.connect
def renumber_passes(video: Video, renumbering: Renumbering) -> None:
    for each in DetectorPass.objects.filter(video=video, replaced_at=None):
        each.frames = renumbering.ranges(each.frames).as_lists()
        each.save(update_fields=["frames"])


@ingest_finished.connect
def preannotate_new_video(video: Video, user: User | None) -> None:
    """For a video that got no proposals while it was checked, as with stills or a learned model."""
    if video.state == VideoState.READY and services.is_due_for_proposals(video):
        services.queue_preannotation(video, user, priority=services.BACKGROUND_PRIORITY)


@figures_wanted.connect
def report_proposed_fish(request: FiguresRequest) -> None:
    """A run that has found nothing so far says nothing until it has seen every frame."""
    runs = GroundTruth.objects.filter(video__in=request.videos, kind=GroundTruthKind.DETECTED)
    runs = runs.exclude(video__in=blind_tasks(request.user).values("video"))
    likely = dict(Findings.objects.filter(ground_truth__in=runs).values_list("ground_truth", "likely"))
    for run, video, frames, coverage in runs.values_list("pk", "video", "video__frame_count", "coverage"):
        is_known = likely.get(run) or len(Coverage.of(coverage)) >= frames
        request.figures[video].proposed_fish = likely.get(run) if is_known else None
