from django.db.models import QuerySet

from annotator.assist.models import Findings
from annotator.assist.signals import promoted_detector_searches_sets
from annotator.core.annotation import Coverage
from annotator.core.stills import FootageKind
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.models import Project
from annotator.videos.models import COUNTED, Video, VideoState


def latest_detector_run(video: Video) -> GroundTruth | None:
    """The ground truth that holds the detector's latest tracks for this video."""
    return video.ground_truths.filter(kind=GroundTruthKind.DETECTED).last()


def lacks_proposals(video: Video) -> bool:
    """A video of a camera that is not counted needs none, nor does one that the detector cannot search."""
    return video.camera.counted and is_searchable(video) and not latest_detector_run(video)


def run_findings(run: GroundTruth) -> Findings:
    return Findings.objects.filter(ground_truth=run).first() or Findings()


def ready_videos(project: Project) -> QuerySet[Video]:
    """Those that "every video" means: ready, and of a counted camera."""
    return project.videos.filter(COUNTED, state=VideoState.READY)


def searches_sets(project: Project) -> bool:
    """Whether the project's detector can find fish in an image set. One that goes by motion cannot."""
    return any(promoted_detector_searches_sets.send(project))


def is_searchable(video: Video) -> bool:
    return video.frames_are_linked or searches_sets(video.project)


def searchable_videos(project: Project) -> QuerySet[Video]:
    """The ready videos in which the project's detector can find fish."""
    ready = ready_videos(project)
    return ready if searches_sets(project) else ready.exclude(kind=FootageKind.SET)


def fully_analysed_ids(project: Project, by: str = "") -> set[int]:
    """The ids of the videos analysed on every frame. With `by`, only the detector of that name counts."""
    runs = GroundTruth.objects.filter(video__in=searchable_videos(project), kind=GroundTruthKind.DETECTED)
    return videos_covered_by(runs.filter(name=by) if by else runs)


def videos_covered_by(runs: QuerySet[GroundTruth]) -> set[int]:
    """The ids of the videos whose run has every frame. Stills may have gained some since it finished."""
    rows = runs.values_list("video", "video__frame_count", "coverage")
    return {video for video, frame_count, coverage in rows if len(Coverage.of(coverage)) >= frame_count}


def finished_runs(detector_key: str) -> QuerySet[GroundTruth]:
    """The runs in which this very detector, by name and version, has analysed a whole video."""
    finished = Findings.objects.filter(finished_by=detector_key).values("ground_truth")
    return GroundTruth.objects.filter(kind=GroundTruthKind.DETECTED, pk__in=finished)
