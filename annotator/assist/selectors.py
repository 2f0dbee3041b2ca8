from django.db.models import Avg, QuerySet
from django.template.defaultfilters import pluralize

from annotator.core.coverage import Coverage
from annotator.core.vision.detection import DEFAULT_CERTAINTY
from annotator.groundtruth.models import GroundTruth, Kind
from annotator.projects.models import Project
from annotator.videos.models import Video, VideoState


def latest_run(video: Video) -> GroundTruth | None:
    """The detector's own ground truth."""
    return video.ground_truths.filter(kind=Kind.DETECTED).last()


def warnings_of(run: GroundTruth) -> list[str]:
    return list(dict.fromkeys(run.cautions.values_list("text", flat=True)))


def proposal_counts(run: GroundTruth) -> tuple[int, int]:
    """How many tracks reach the default certainty, and how many do not."""
    likely = run.keyframes.values("track").annotate(mean=Avg("certainty")).filter(mean__gte=DEFAULT_CERTAINTY)
    count = likely.count()
    return count, run.tracks.count() - count


def summary_of(run: GroundTruth) -> str:
    likely, doubtful = proposal_counts(run)
    found = f"{likely:,} likely track{pluralize(likely)}, and {doubtful:,} less certain."
    return " ".join([found, *warnings_of(run)])


def ready_videos(project: Project) -> QuerySet[Video]:
    return project.videos.filter(state=VideoState.READY)


def analysed_in_full(project: Project) -> set[int]:
    """Ids of videos."""
    runs = GroundTruth.objects.filter(video__project=project, kind=Kind.DETECTED)
    rows = runs.values_list("video", "video__frame_count", "coverage")
    return {video for video, frame_count, coverage in rows if len(Coverage.of(coverage)) >= frame_count}
