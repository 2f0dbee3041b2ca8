from annotator.assist import queueing, selectors
from annotator.projects.models import User
from annotator.videos.models import Video, VideoState
from annotator.videos.signals import ingest_finished


@ingest_finished.connect
def preannotate_new_video(video: Video, user: User | None) -> None:
    if (
        video.state == VideoState.READY
        and queueing.is_automatic(video.project)
        and not selectors.latest_run(video)
    ):
        queueing.queue(video, user, priority=queueing.BACKGROUND)
