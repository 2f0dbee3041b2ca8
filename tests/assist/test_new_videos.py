"""The detector as a consumer of a new video's one decode."""

from contextlib import closing

import pytest

from annotator.assist import preannotation, services
from annotator.assist.models import Chunk
from annotator.assist.new_videos import detector_feed
from annotator.assist.preannotation import preannotate, write_imported_run
from annotator.assist.selectors import latest_detector_run, run_findings
from annotator.core.annotation import Annotation
from annotator.core.progress import no_progress
from annotator.core.video import FrameReader
from annotator.core.video.decoder import VideoDecoder
from annotator.core.vision.detection.streaming import StreamingDetector
from annotator.groundtruth.services import start_ground_truth
from annotator.videos.files import open_footage
from annotator.videos.ingest import queue_scan
from tests.assist.footage import FRAMES


@pytest.fixture
def frames(clip):
    """The clip's frames. After this, decoding more than the first frame of any file fails the test."""
    Chunk.objects.all().delete()
    footage = open_footage(clip)
    with FrameReader(footage.path, footage.index) as reader:
        decoded = [reader.decoded(number) for number in range(FRAMES)]
    decode = VideoDecoder.decode

    def only_probes(self):
        yield next(decode(self))
        pytest.fail("The video was decoded again")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(VideoDecoder, "decode", only_probes)
        yield decoded


def feed_all(video, frames, asked=None, before_finishing=lambda: None):
    with closing(detector_feed(video, open_footage(video), asked)) as consumer:
        for number in range(consumer.start, len(frames)):
            consumer.feed(number, frames[number], False)
        before_finishing()
        consumer.finish()


@pytest.mark.parametrize("asked", [None, True])
def test_the_fish_is_found_with_no_decode_of_its_own(clip, frames, asked, monkeypatch):
    monkeypatch.setattr(preannotation, "CHUNK_FRAMES", 25)
    feed_all(clip, frames, asked)
    run = latest_detector_run(clip)
    assert (run_findings(run).likely, run.coverage) == (1, [[0, FRAMES]])
    assert not Chunk.objects.exists()


def test_a_plain_ingest_stores_no_proposals_and_spares_preannotate_its_decode(clip, frames):
    feed_all(clip, frames, asked=False)
    assert latest_detector_run(clip) is None
    assert detector_feed(clip, open_footage(clip), False).start == FRAMES
    assert run_findings(preannotate(clip)).likely == 1


def test_a_project_that_skips_new_videos_is_analysed_only_when_asked(project, clip):
    services.set_auto_preannotation(project, False)
    offers = [detector_feed(clip, open_footage(clip), asked) for asked in (None, False, True)]
    assert [offer is not None for offer in offers] == [False, False, True]


def test_proposals_that_were_imported_meanwhile_are_kept(clip, frames):
    def import_some():
        preannotation.publish_detector_run(write_imported_run(clip, Annotation(), "theirs", no_progress))

    feed_all(clip, frames, before_finishing=import_some)
    assert latest_detector_run(clip).name == "theirs"
    assert not Chunk.objects.exists()


def test_a_fault_in_the_detector_does_not_stop_the_decode(clip, frames, monkeypatch, caplog):
    monkeypatch.setattr(StreamingDetector, "feed", lambda *arguments: 1 / 0)
    feed_all(clip, frames)
    assert latest_detector_run(clip) is None
    assert caplog.text.count("The detector failed") == 1


def test_people_see_that_a_new_video_is_about_to_be_analysed(client, admin, project, clip, run_jobs):
    scan, work = queue_scan(clip, admin), start_ground_truth(admin, clip)
    assert services.offer_proposals(admin, work).job == scan
    assert services.queue_all_videos(project, admin) == 0
    client.force_login(admin)
    assert "1 to go" in client.get(f"/projects/{project.pk}/videos/").content.decode()
    run_jobs()
    offer = services.offer_proposals(admin, work)
    assert (offer.job, offer.ground_truth) == (None, latest_detector_run(clip).pk)
