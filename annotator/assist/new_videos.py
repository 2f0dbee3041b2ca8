"""Pre-annotates a new video from the one decode that checks it, so that the detector needs no other."""

import logging

from av.video import VideoFrame

from annotator.assist import selectors, services
from annotator.assist.detectors import UNTRAINED_DETECTOR, Stretch
from annotator.assist.preannotation import (
    chunk_stretches,
    discard_chunks,
    preannotate,
    project_detector,
    store_chunk,
    stored_chunks,
)
from annotator.assist.signals import detection_job_finished
from annotator.core.video import VideoFootage, probe_video
from annotator.core.vision.detection.streaming import StreamingDetector
from annotator.videos.models import Video

logger = logging.getLogger(__name__)


def detector_feed(video: Video, footage: VideoFootage, asked: bool | None) -> "DetectorFeed | None":
    """What takes a new video's frames, if anything. `asked` is None in a job, and a command's own choice.

    A command that was not asked to pre-annotate stores no proposals. It still keeps what the detector saw, so
    that `preannotate` after it does not have to decode everything again.
    """
    if not _is_wanted(video, asked):
        return None
    if project_detector(video.project) == UNTRAINED_DETECTOR:
        done = stored_chunks(video, UNTRAINED_DETECTOR)
        missing = [stretch for stretch in chunk_stretches(0, len(footage)) if stretch not in done]
        return DetectorFeed(video, footage, missing, asked)
    # A learned model reads the frames itself: in a job of its own, or else when the decode has finished.
    return DetectorFeed(video, footage, [], asked) if asked else None


def _is_wanted(video: Video, asked: bool | None) -> bool:
    return selectors.lacks_proposals(video) if asked else services.is_due_for_proposals(video)


class DetectorFeed:
    """A `FrameConsumer` that stores the motion detector's chunks, and at the end the video's proposals."""

    def __init__(
        self, video: Video, footage: VideoFootage, stretches: list[Stretch], asked: bool | None
    ) -> None:
        self._video, self._asked = video, asked
        detector = StreamingDetector(footage, probe_video(footage.path).picture.colour, stretches)
        self.start = detector.wanted[0] if stretches else len(footage)
        self._detector: StreamingDetector | None = detector

    def feed(self, number: int, picture: VideoFrame, damaged: bool) -> None:
        if self._detector is None:
            return
        try:
            results = self._detector.feed(number, picture, damaged)
        except Exception:  # The video must still be checked. Pre-annotating it later tells people the fault.
            logger.exception("The detector failed on frame %s of video %s", number, self._video.pk)
            self.close()
            return
        for found in results:
            store_chunk(self._video, UNTRAINED_DETECTOR, found)
        if results and not _is_wanted(self._video, self._asked):
            self.close()  # an admin has turned it off, or the video has got other proposals

    def finish(self) -> None:
        if self._detector is None or self._asked is False:
            return
        self._video.refresh_from_db()
        if not _is_wanted(self._video, self._asked):
            discard_chunks(self._video)
            return
        preannotate(self._video)
        if self._asked is None:
            detection_job_finished.send(self._video.project, self._video.pk)

    def close(self) -> None:
        self._detector = None
