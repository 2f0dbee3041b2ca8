from django.db.models import QuerySet

from annotator.assist.models import Findings
from annotator.core.annotation import Coverage
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoState


def latest_detector_run(video: Video) -> GroundTruth | None:
    """The ground truth that holds the detector's latest tracks for this video."""
    return video.ground_truths.filter(kind=GroundTruthKind.DETECTED).last()


def run_findings(run: GroundTruth) -> Findings:
    return Findings.objects.filter(ground_truth=run).first() or Findings()


def ready_videos(project: Project) -> QuerySet[Video]:
    return project.videos.filter(state=VideoState.READY)


def fully_analysed_ids(project: Project, by: str = "") -> set[int]:
    """The ids of the videos analysed on every frame. With `by`, only the detector of that name counts."""
    runs = GroundTruth.objects.filter(video__project=project, kind=GroundTruthKind.DETECTED)
    runs = runs.filter(name=by) if by else runs
    rows = runs.values_list("video", "video__frame_count", "coverage")
    return {video for video, frame_count, coverage in rows if len(Coverage.of(coverage)) >= frame_count}
