"""A clip annotated and submitted without drawing one shape by hand."""

from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from annotator.core.annotation import Origin
from annotator.core.demo import Reef
from annotator.core.geometry.boxes import iou
from annotator.core.video import write_video
from annotator.groundtruth import services, store
from tests.browser.editor import EditorPage
from tests.browser.test_journey import REAL_CLIP
from tests.factories import ingest_file
from tests.paths import SAMPLES

pytestmark = pytest.mark.browser

START, LATER = 9, 14


@pytest.fixture
def footage(tmp_path):
    """A clip and one fish's true boxes on two frames: LifeCLEF's where that is at hand, else generated."""
    if SAMPLES.is_dir():
        truth = ElementTree.parse(SAMPLES / "lifeclef" / "train" / "truth" / f"{REAL_CLIP}.xml")
        fish = [truth.find(f"frame[@id='{frame}']/object") for frame in (START, LATER)]
        boxes = np.array([[float(each.get(side)) for side in "xywh"] for each in fish])
        return SAMPLES / "lifeclef" / "train" / "videos" / f"{REAL_CLIP}.flv", boxes
    reef = Reef(11, frame_count=40, width=640, height=360)
    write_video(tmp_path / "generated.mp4", reef.frames(), reef.rate)
    whole = [track for track in reef.truth().tracks if len(track) == reef.frame_count]
    largest = max(whole, key=lambda track: track.boxes[:, 2:].min())
    return tmp_path / "generated.mp4", largest.boxes[[START, LATER]]


def test_a_clip_is_annotated_by_outlining_propagating_and_accepting(
    page_for, annotator, project, footage, worker
):
    clip, (start, later) = footage
    ground_truth = services.start_ground_truth(annotator, ingest_file(project, clip))
    editor = EditorPage(page_for(annotator)).open(ground_truth, START)
    editor.button("Find fish in this video").click()
    editor.outline(start[:2], start[:2] + start[2:])
    editor.press("1")
    editor.propagate()
    expect(editor.proposals).to_contain_text("left")
    editor.press("j", "2", "x", "y")
    expect(editor.fish).to_have_count(3)
    editor.submit(whole_video=True)

    tracks = store.read_submission(ground_truth).tracks
    [followed] = [track for track in tracks if not track.lineage]
    assert iou(followed.boxes[followed.frames == LATER][0], later) > 0.5
    origins = np.concatenate([track.origins for track in tracks])
    assert (origins == Origin.DRAWN).sum() == 1
    assert {Origin.MACHINE, Origin.ACCEPTED} <= set(origins)
    assert sum(track.taxon is not None for track in tracks) == 2
