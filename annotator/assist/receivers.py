from annotator.assist import services
from annotator.assist.new_videos import detector_feed, is_due_for_proposals
from annotator.assist.preannotation import discard_chunks
from annotator.core.video.renumbering import Renumbering
from annotator.projects.models import User
from annotator.videos.models import Video, VideoState
from annotator.videos.signals import frames_renumbered, frames_wanted, ingest_finished

frames_wanted.connect(detector_feed)


@frames_renumbered.connect
def discard_renumbered_chunks(video: Video, renumbering: Renumbering) -> None:
    discard_chunks(video)


@ingest_finished.connect
def preannotate_new_video(video: Video, user: User | None) -> None:
    """For a video that got no proposals while it was checked, as with a learned model."""
    if video.state == VideoState.READY and is_due_for_proposals(video):
        services.queue_preannotation(video, user, priority=services.BACKGROUND_PRIORITY)
