import cv2
import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.clicks import consolidate_clicks, shape_tracks
from annotator.core.demo.annotators import PLAYER_PROFILES, simulate_play
from annotator.core.geometry.boxes import bounding_box, iou
from annotator.core.video import Footage
from annotator.core.vision.outline import ClassicalOutliner
from tests.box_matches import count_box_matches
from tests.core.video.clips import make_clip
from tests.core.vision.test_detection import fish_box, scene

FRAMES = np.arange(60)
HOVERING = [150, 20, 41, 23]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """One fish swims past, and another never moves, so that it is part of the background."""
    pictures = [cv2.ellipse(scene(n), (170, 31), (20, 11), 0, 0, 360, (220, 200, 40), -1) for n in range(60)]
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return Footage.of(make_clip(path, pictures, options={"preset": "ultrafast", "crf": "15"}))


def points(x, y, frames=FRAMES):
    return Annotation((Track.of(frames, [(x, y, 0, 0)] * len(frames), key="one"),), Coverage.whole(60))


def test_play_alone_gives_boxes_and_contours_to_a_moving_fish_and_a_still_one(footage):
    truth = Annotation((Track.of(FRAMES, [fish_box(n) for n in FRAMES]), Track.of(FRAMES, [HOVERING] * 60)))
    plays = [simulate_play(truth, FRAMES, 6, footage.size, PLAYER_PROFILES["average"], n) for n in range(10)]
    clicked = consolidate_clicks(plays, footage.size).annotation
    shaped = shape_tracks(clicked, footage, ClassicalOutliner())
    assert count_box_matches(truth, shaped).f1 > 0.9
    for track in shaped.tracks:
        assert iou(np.array([bounding_box(ring) for ring in track.contours]), track.boxes).min() > 0.99


def test_a_fish_that_nobody_clicked_is_not_added(footage):
    (track,) = shape_tracks(points(170, 31), footage, ClassicalOutliner()).tracks
    assert track.key == "one"
    assert iou(track.boxes, np.array(HOVERING)).min() > 0.5


def test_a_fish_of_which_nothing_can_be_made_out_is_kept_within_the_picture_and_the_video(footage):
    class Blind:
        def outline(self, picture, prompt, key=None):
            return None

    (track,) = shape_tracks(points(0, 160, np.arange(50, 70)), footage, Blind()).tracks
    assert track.frames.tolist() == list(range(50, 60))
    assert track.boxes == pytest.approx(np.tile([0, 152, 8, 8], (10, 1)), abs=1)
