from annotator.assist import selectors, services
from annotator.projects.models import User
from annotator.videos.models import Video, VideoState
from annotator.videos.signals import ingest_finished


@ingest_finished.connect
def preannotate_new_video(video: Video, user: User | None) -> None:
    if (
        video.state == VideoState.READY
        and services.preannotates_new_videos(video.project)
        and not selectors.latest_detector_run(video)
    ):
        services.queue_preannotation(video, user, priority=services.BACKGROUND_PRIORITY)
