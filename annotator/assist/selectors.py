from django.db.models import QuerySet

from annotator.assist.models import Findings
from annotator.core.annotation import Coverage
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.models import COUNTED, Video, VideoState


def latest_detector_run(video: Video) -> GroundTruth | None:
    """The ground truth that holds the detector's latest tracks for this video."""
    return video.ground_truths.filter(kind=GroundTruthKind.DETECTED).last()


def lacks_proposals(video: Video) -> bool:
    """A video of a camera that is not counted needs none."""
    return video.camera.counted and not latest_detector_run(video)


def run_findings(run: GroundTruth) -> Findings:
    return Findings.objects.filter(ground_truth=run).first() or Findings()


def ready_videos(project: Project) -> QuerySet[Video]:
    """Those that "every video" means: ready, and of a counted camera."""
    return project.videos.filter(COUNTED, state=VideoState.READY)


def fully_analysed_ids(project: Project, by: str = "") -> set[int]:
    """The ids of the videos analysed on every frame. With `by`, only the detector of that name counts."""
    runs = GroundTruth.objects.filter(video__in=ready_videos(project), kind=GroundTruthKind.DETECTED)
    runs = runs.filter(name=by) if by else runs
    rows = runs.values_list("video", "video__frame_count", "coverage")
    return {video for video, frame_count, coverage in rows if len(Coverage.of(coverage)) >= frame_count}


def finished_runs(detector_key: str) -> QuerySet[GroundTruth]:
    """The runs in which this very detector, by name and version, has analysed a whole video."""
    finished = Findings.objects.filter(finished_by=detector_key).values("ground_truth")
    return GroundTruth.objects.filter(kind=GroundTruthKind.DETECTED, pk__in=finished)
