"""The detector on small generated scenes, each with one difficulty."""

import cv2
import numpy as np
import pytest

from annotator.core.annotation import Annotation, Coverage, Origin, Track
from annotator.core.geometry.boxes import bounding_box, iou
from annotator.core.progress import no_progress
from annotator.core.video import Footage
from annotator.core.vision.detection import DetectorResult, at_least, camera, detect, detector, stitch
from annotator.core.vision.detection.background import _pixel_quantile, working_size
from annotator.core.vision.detection.streaming import detect_stretches
from tests.box_matches import count_box_matches
from tests.core.video.clips import make_clip

WIDTH, HEIGHT, FRAMES = 240, 160, 60
_NOISE = np.random.default_rng(0).normal(0, 90, (HEIGHT, 2 * WIDTH, 1))
SEABED = (cv2.GaussianBlur(_NOISE, (0, 0), 2)[..., None] + [70, 140, 150]).astype(np.uint8)


def fish_box(frame, speed=3):
    return [10 + speed * frame, 80, 41, 23]


def scene(frame, speed=3, shift=0):
    picture = SEABED[:, shift : shift + WIDTH].copy()
    if speed is not None:
        x, y, w, h = fish_box(frame, speed)
        cv2.ellipse(picture, (x + w // 2, y + h // 2), (w // 2, h // 2), 0, 0, 360, (70, 40, 20), -1)
    return picture


def flickering(frame):
    light = 1 + 0.25 * np.sin(frame * 2 + np.linspace(0, 1, WIDTH))
    return np.clip(scene(frame) * light[:, None], 0, 255).astype(np.uint8)


def with_clock(frame):
    text = f"2011-02-03 10:{frame // 45 * 58:02}:{frame // 5:02}"
    return cv2.putText(scene(frame), text, (20, 135), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 2)


def with_coral(frame):
    picture = scene(frame)
    for x in range(90, 140, 10):
        cv2.line(picture, (x, HEIGHT), (x + round(6 * np.sin(frame / 3)), 120), (200, 80, 90), 4)
    return picture


@pytest.fixture
def film(tmp_path):
    def make(draw, count=FRAMES, rate=25):
        pictures = [draw(frame) for frame in range(count)]
        options = {"preset": "ultrafast", "crf": "15"}
        return Footage.of(make_clip(tmp_path / "clip.mp4", pictures, rate=rate, options=options))

    return make


def assert_one_fish(annotation, count=FRAMES, speed=3, fit=0.5):
    (track,) = at_least(annotation).tracks
    assert track.frames.tolist() == list(range(count))
    assert iou(track.boxes, np.array([fish_box(frame, speed) for frame in range(count)])).min() > fit


@pytest.mark.parametrize("draw", [scene, flickering, with_clock, with_coral])
def test_one_fish_gives_one_unbroken_track(film, draw):
    found = detect(film(draw))
    assert_one_fish(found.annotation)
    assert found.warnings == []


@pytest.mark.parametrize(("rate", "speed", "count"), [(5, 18, 11), (60, 1, 151)])
def test_slow_and_fast_footage(film, rate, speed, count):
    assert_one_fish(detect(film(lambda frame: scene(frame, speed), count, rate)).annotation, count, speed)


def test_rows_are_in_full_size_pixels_with_a_contour_and_a_certainty(film):
    footage = film(lambda frame: cv2.resize(scene(frame, 9), None, fx=4, fy=4), 20)
    (track,) = at_least(detect(footage).annotation).tracks
    truth = 4 * np.array([fish_box(frame, 9) for frame in track.frames])
    assert iou(np.array([bounding_box(ring) for ring in track.contours]), truth).mean() > 0.75
    assert all(3 <= len(ring) <= 30 for ring in track.contours)
    assert set(track.origins) == {Origin.MACHINE}
    assert ((track.certainty > 0) & (track.certainty < 1)).all()


def test_corrupt_pictures_are_named_and_bridged(film):
    garbage = cv2.resize(np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8), (WIDTH, HEIGHT))
    found = detect(film(lambda frame: garbage if frame in (30, 31) else scene(frame)))
    assert_one_fish(found.annotation)
    assert found.warnings == [detector.SPOILT_WARNING.format("30 to 31")]


def test_a_knock_is_named_and_the_fish_is_found_on_both_sides(film):
    found = detect(film(lambda frame: scene(frame, shift=0 if frame < 34 else 9)))
    assert found.warnings == [detector.CAMERA_WARNING.format("24 to 36")]
    assert_one_fish(found.annotation)


def filmed_from(frame, x=0.0, y=0.0, roll=0.0, zoom=1.0):
    """The fish keeps its course in the picture while the seabed moves behind it, and a clock stays put."""
    matrix = cv2.getRotationMatrix2D((WIDTH / 2 + x, HEIGHT / 2 + y), roll, zoom) - [[0, 0, x], [0, 0, y]]
    picture = cv2.warpAffine(SEABED, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    left, top, w, h = fish_box(frame)
    cv2.ellipse(picture, (left + w // 2, top + h // 2), (w // 2, h // 2), 0, 0, 360, (70, 40, 20), -1)
    text = f"2011-02-03 10:00:{frame // 5:02}"
    return cv2.putText(picture, text, (20, 135), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 2)


CAMERA_MOVES = {
    "pan": lambda frame: {"x": 30 + 12 * np.sin(frame / 8), "y": 5 * np.sin(frame / 5)},
    "drift": lambda frame: {"x": 4.3 * frame},  # further than the picture is wide
    "creep": lambda frame: {"x": 0.2 * frame},  # too slow to show between neighbouring samples
    "shake": lambda frame: dict(zip("xy", np.random.default_rng(frame).normal(0, 3, 2), strict=True)),
    "roll and zoom": lambda frame: {"roll": frame / 8, "zoom": 1 + frame / 200},
}


@pytest.mark.parametrize("move", CAMERA_MOVES)
def test_a_moving_camera_gives_the_one_fish_and_neither_seabed_nor_clock(film, move):
    assert_one_fish(detect(film(lambda frame: filmed_from(frame, **CAMERA_MOVES[move](frame)))).annotation)


def test_a_moving_cameras_frame_gives_the_same_however_it_is_reached(film):
    footage = film(lambda frame: filmed_from(frame, x=4.3 * frame))
    (streamed,), read = detect_stretches(footage, [(45, 60)], no_progress), detect(footage)
    assert count_box_matches(read.annotation.clip(Coverage.span(45, 60)), streamed.annotation, 0.95).f1 == 1
    assert at_least(streamed.annotation).tracks


@pytest.mark.parametrize("shift", [0, 7, 70])
def test_the_cameras_shift_is_measured_past_a_fish_however_far_it_is(shift):
    before, after = (camera.scene_texture(each[..., 1].copy()) for each in (scene(0), scene(20, shift=shift)))
    assert np.allclose(camera.find_far_motion(before, after), camera.translation(-shift, 0), atol=0.2)


def test_open_water_tells_nothing_of_the_camera():
    water = np.full((HEIGHT, WIDTH), 128, np.uint8)
    assert camera.find_far_motion(water, water) is None


def test_a_pan_is_one_warning_however_it_is_divided(film):
    footage = film(lambda frame: scene(frame, shift=2 * frame), 61)
    parts = [detect(footage, 0, 30), detect(footage, 30)]
    assert stitch(parts).warnings == [detector.CAMERA_WARNING.format("0 to 60")]


def test_stretches_stitch_into_the_whole(film):
    footage = film(scene)
    parts = [detect(footage, *stretch) for stretch in [(26, 999), (0, 25), (25, 26)]]
    assert parts[2].annotation.coverage == Coverage.of([(25, 26)])
    whole = stitch(parts).annotation
    assert whole.coverage == Coverage.whole(FRAMES)
    assert_one_fish(whole)
    assert count_box_matches(at_least(detect(footage).annotation), at_least(whole), 0.9).f1 == 1


def test_stitching_keeps_apart_fish_that_are_far_apart_in_place_or_time():
    def part(start, x):
        track = Track.of([start, start + 1], [[x, 0, 20, 10]] * 2, certainty=1)
        return DetectorResult(Annotation((track,), Coverage.of([(start, start + 2)])), [])

    tracks = stitch([part(0, 0), part(2, 2), part(4, 100), part(7, 100)]).annotation.tracks
    assert [track.frames.tolist() for track in tracks] == [[0, 1, 2, 3], [4, 5], [7, 8]]
    assert stitch([]).annotation.tracks == ()


def test_the_background_follows_a_lasting_change(film):
    def draw(frame):
        return scene(0, speed=None if frame < 100 else 0)  # a stone lands, and stays

    footage = film(draw, 260, rate=2)
    assert detect(footage, 0, 40).annotation.tracks == detect(footage, 200).annotation.tracks == ()


@pytest.mark.parametrize(("count", "size"), [(1, (WIDTH, HEIGHT)), (2, (WIDTH, HEIGHT)), (8, (16, 16))])
def test_tiny_blank_clips_give_nothing(film, count, size):
    footage = film(lambda frame: np.zeros((size[1], size[0], 3), np.uint8), count)
    told = []
    found = detect(footage, progress=told.append)
    assert (found.annotation.tracks, found.warnings, told[-1]) == ((), [], 1)
    assert not detect(footage, count).annotation.coverage


def test_many_ranges_make_one_short_warning():
    (warning,) = detector.format_warning(detector.SPOILT_WARNING, [(n * n, n * n + 1) for n in range(500)])
    assert warning.count(",") < 12
    assert detector.merge_warnings([warning, warning, "Other"]) == [warning, "Other"]


def test_at_least_keeps_or_drops_whole_tracks():
    tracks = tuple(Track.of([0, 1], np.ones((2, 4)), certainty=each) for each in ([0.25, 0.75], [0.1, 0.8]))
    assert at_least(Annotation(tracks), 0.5).tracks == tracks[:1]


@pytest.mark.parametrize(
    ("size", "expected"), [((64, 48), (64, 48)), ((640, 480), (320, 240)), ((1080, 1920), (360, 640))]
)
def test_working_size(size, expected):
    assert working_size(size) == expected


@pytest.mark.parametrize("count", [1, 2, 7, 79])
def test_the_quick_quantile_agrees_with_sorting(count):
    stack = np.random.default_rng(count).integers(0, 256, (count, 9, 9), np.uint8)
    assert (_pixel_quantile(stack, 0.7) == np.sort(stack, axis=0)[int(0.7 * count)]).all()


@pytest.mark.parametrize(
    ("count", "rate", "stretches"),
    [
        (60, 25, [(0, 60)]),
        (60, 60, [(0, 25), (25, 26), (26, 60)]),
        (260, 4, [(0, 100), (100, 130), (230, 260)]),  # long enough for the background to be renewed
        (1, 25, [(0, 1)]),
    ],
)
def test_frames_that_are_handed_over_give_what_reading_them_gives(film, count, rate, stretches):
    footage = film(lambda frame: scene(frame % 60), count, rate)
    streamed = list(detect_stretches(footage, stretches, no_progress))
    for found, stretch in zip(streamed, stretches, strict=True):
        read = detect(footage, *stretch)
        assert (found.annotation.coverage, found.warnings) == (read.annotation.coverage, read.warnings)
        assert [each.boxes.tolist() for each in found.annotation.tracks] == [
            each.boxes.tolist() for each in read.annotation.tracks
        ]
        assert found.annotation.tracks or count == 1


def test_a_stretch_is_finished_long_before_the_footage_ends(film):
    footage = film(lambda frame: scene(frame % 60), 400, 4)
    told = []
    next(detect_stretches(footage, [(0, 100), (100, 400)], told.append))
    assert told[-1] < 0.55
