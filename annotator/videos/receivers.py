from annotator.core.renumbering import Renumbering
from annotator.core.video import VideoFootage
from annotator.core.video.consumer import FrameConsumer
from annotator.videos import playback
from annotator.videos.models import Video
from annotator.videos.signals import frames_renumbered, frames_wanted


@frames_wanted.connect
def make_playback_copy(video: Video, footage: VideoFootage, preannotate: bool | None) -> FrameConsumer | None:
    return playback.copy_writer(video, footage)


@frames_renumbered.connect
def discard_stale_pieces(video: Video, renumbering: Renumbering) -> None:
    playback.discard_pieces(video)
